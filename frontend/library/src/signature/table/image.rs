//! Reading, writing and querying images.

use super::*;
use crate::ImageFn;
use refcl_builtins::image::ImageKind::{self, *};
use refcl_builtins::image::{ImageQuery, PixelType};
use refcl_builtins::types::Permission::{ReadOnly, ReadWrite, WriteOnly};

pub(super) fn declare(table: &mut Table) {
    for kind in [D1, D1Buffer, D1Array, D2, D2Array, D3] {
        let needs = Capability::FeatureImages;
        access(table, kind, false, ("f", &[Float], PixelType::Float), needs);
        access(table, kind, false, ("i", &[Int], PixelType::Int), needs);
        access(table, kind, false, ("ui", &[UInt], PixelType::UInt), needs);
        access(table, kind, false, ("h", &[Half], PixelType::Float), Capability::Fp16);
        queries(&mut table.plain().needs(needs), kind, false);
        if kind != D1Buffer {
            levels(table, kind, false);
        }
    }
    for kind in [D2, D2Array] {
        access(table, kind, true, ("f", &[Float], PixelType::Float), Capability::DepthImages);
        queries(&mut table.plain().needs(Capability::DepthImages), kind, true);
        levels(table, kind, true);
    }
}

/// Three coordinates travel in a vector of four.
fn position(element: Arithmetic, coordinates: usize) -> Shape {
    vector(element, coordinates.next_power_of_two() as u8)
}

fn access(
    table: &mut Table,
    kind: ImageKind,
    depth: bool,
    (suffix, channel, pixel): (&str, &'static [Arithmetic], PixelType),
    needs: Capability,
) {
    let image = |permissions| Shape::Image { kind, depth, permissions };
    let [ints, floats] = [Int, Float].map(|element| position(element, kind.coordinates()));
    let mut pixels = table.family(channel, if depth { SCALAR } else { &[4] }).needs(needs);

    let (name, read) = (format!("read_image{suffix}"), Builtin::Image(ImageFn::Read(pixel)));
    if kind != D1Buffer {
        pixels.add(name.clone(), read, T, &[image(&[ReadOnly]), Shape::Sampler, ints]);
        pixels.add(name.clone(), read, T, &[image(&[ReadOnly]), Shape::Sampler, floats]);
    }
    pixels.add(name, read, T, &[image(&[ReadOnly, ReadWrite]), ints]);

    if kind == D3 {
        pixels = pixels.needs(Capability::Image3dWrites);
    }
    let (name, write) = (format!("write_image{suffix}"), Builtin::Image(ImageFn::Write(pixel)));
    pixels.add(name, write, VOID, &[image(&[WriteOnly, ReadWrite]), ints, T]);
}

/// The functions of the two extensions for mipmapped images.
fn levels(table: &mut Table, kind: ImageKind, depth: bool) {
    let image = |permissions| Shape::Image { kind, depth, permissions };
    let [ints, floats] = [Int, Float].map(|element| position(element, kind.coordinates()));
    let (detail, gradient) = (vector(Float, 1), position(Float, kind.dimensions()));
    let types = [("f", PixelType::Float), ("i", PixelType::Int), ("ui", PixelType::UInt)];
    for &(suffix, pixel) in &types[..if depth { 1 } else { types.len() }] {
        let colour = vector(pixel.channel(), if depth { 1 } else { 4 });
        let mut reads = table.plain().needs(Capability::MipmapImage);
        let (name, read) = (format!("read_image{suffix}"), Builtin::Image(ImageFn::Read(pixel)));
        let sampled = [image(&[ReadOnly]), Shape::Sampler, floats];
        reads.add(name.clone(), read, colour, &[&sampled[..], &[detail]].concat());
        reads.add(name, read, colour, &[&sampled[..], &[gradient; 2]].concat());
        // Only SPIR-V can read a level with no sampler.
        let unsampled = [image(&[ReadOnly, ReadWrite]), ints, INT];
        reads.add(format!("__read_level{suffix}"), read, colour, &unsampled);

        let (name, write) = (format!("write_image{suffix}"), Builtin::Image(ImageFn::Write(pixel)));
        let parameters = [image(&[WriteOnly, ReadWrite]), ints, INT, colour];
        table.plain().needs(Capability::MipmapImageWrites).add(name, write, VOID, &parameters);
    }
    let (count, any) =
        (ImageFn::Query(ImageQuery::Levels), image(&[ReadOnly, WriteOnly, ReadWrite]));
    let mut queries = table.plain().needs(Capability::MipmapImage);
    queries.add("get_image_num_mip_levels", Builtin::Image(count), INT, &[any]);
}

fn queries(family: &mut Family, kind: ImageKind, depth: bool) {
    let image = [Shape::Image { kind, depth, permissions: &[ReadOnly, WriteOnly, ReadWrite] }];
    let query = |query| Builtin::Image(ImageFn::Query(query));
    family.add("get_image_channel_order", query(ImageQuery::ChannelOrder), INT, &image);
    family.add("get_image_channel_data_type", query(ImageQuery::ChannelType), INT, &image);

    let dimensions = kind.dimensions();
    let names = ["get_image_width", "get_image_height", "get_image_depth"];
    for (&name, axis) in names[..dimensions].iter().zip(0..) {
        family.add(name, query(ImageQuery::Extent(axis)), INT, &image);
    }
    if dimensions > 1 {
        let extents = Builtin::Image(ImageFn::Extents);
        family.add("get_image_dim", extents, position(Int, dimensions), &image);
    }
    if dimensions < kind.coordinates() {
        let layers = query(ImageQuery::Extent(dimensions as u8));
        family.add("get_image_array_size", layers, SIZE_T, &image);
    }
}
