//! Reading, writing and querying images.

use refcl_builtins::image::{ImageKind, ImageQuery, PixelType};
use refcl_builtins::types::Sign;
use refcl_ir::{Builder, Op, Type, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::convert::convert;
use super::emit::Emit;
use super::levels;
use crate::CType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageFn {
    Read(PixelType),
    Write(PixelType),
    Query(ImageQuery),
    /// `get_image_dim`
    Extents,
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: ImageFn) -> Values {
    let CType::Image(image) = call.overload.parameters[0] else {
        unreachable!("the signature table puts the image first")
    };
    let ask = |builder: &mut Builder, query| ask(builder, call.scalar(0), query);
    match function {
        ImageFn::Read(pixel) => {
            let (from, to) = (pixel.channel(), call.result());
            let channels = read(builder, call, image.kind, pixel);
            builder.each(&channels[..to.count.into()], |builder, channel| {
                convert(builder, channel, from, to.element)
            })
        }
        ImageFn::Write(pixel) => {
            let last = call.arguments.len() - 1;
            let (from, to) = (call.parameter(last).element, pixel.channel());
            let channels = builder
                .each(&call.arguments[last], |builder, value| convert(builder, value, from, to));
            let mut operands = call.flattened(..1);
            operands.extend(coordinates(builder, &call.arguments[1], image.kind));
            let level = call.flattened(2..last);
            operands.extend(level.into_iter().chain(padded(builder, &channels, 4)));
            builder.emit(Op::ImageWrite(pixel), &operands, &[])
        }
        ImageFn::Query(query) => {
            let answer = ask(builder, query);
            smallvec![builder.resize(answer, Sign::Unsigned, call.result().element.scalar_type())]
        }
        ImageFn::Extents => {
            let axes = 0..image.kind.dimensions() as u8;
            let extents: Values = axes.map(|axis| ask(builder, ImageQuery::Extent(axis))).collect();
            padded(builder, &extents, call.result().count.into())
        }
    }
}

pub(super) fn ask(builder: &mut Builder, image: Value, query: ImageQuery) -> Value {
    builder.emit_one(Op::ImageQuery(query), &[image], Type::I32)
}

/// What follows the coordinates says which level to read.
fn read(builder: &mut Builder, call: Call, kind: ImageKind, pixel: PixelType) -> Values {
    let sampled = call.overload.parameters[1] == CType::Sampler;
    let position = 1 + usize::from(sampled);
    let mut operands = call.flattened(..position);
    operands.extend(coordinates(builder, &call.arguments[position], kind));
    let at_level = |builder: &mut Builder, level: Option<Value>| {
        let operands: Values = operands.iter().copied().chain(level).collect();
        let channels = [pixel.channel().scalar_type().into(); 4];
        builder.emit(Op::ImageRead { pixel, sampled }, &operands, &channels)
    };
    let detail = match &call.arguments[position + 1..] {
        [detail] if sampled => detail[0],
        [x, y] => {
            let gradients = [x, y].map(|gradient| &gradient[..kind.dimensions()]);
            levels::detail_of_gradients(builder, call.scalar(0), gradients)
        }
        _ => return at_level(builder, call.optional(position + 1)),
    };
    let operands = [call.scalar(0), call.scalar(1), detail];
    levels::read_at_detail(builder, operands, pixel == PixelType::Float, |builder, level| {
        at_level(builder, Some(level))
    })
}

fn coordinates(builder: &mut Builder, position: &[Value], kind: ImageKind) -> Values {
    padded(builder, &position[..kind.coordinates()], 3)
}

fn padded(builder: &mut Builder, values: &[Value], count: usize) -> Values {
    let mut padded = Values::from(values);
    padded.resize(count, builder.constant(builder.scalar_type(values[0]), 0));
    padded
}
