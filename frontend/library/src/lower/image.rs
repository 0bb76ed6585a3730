//! Reading, writing and querying images.

use refcl_builtins::image::{ImageKind, ImageQuery, PixelType};
use refcl_builtins::types::Sign;
use refcl_ir::{Builder, Op, Type, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::convert::convert;
use super::emit::Emit;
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
    let ask = |builder: &mut Builder, query| {
        builder.emit_one(Op::ImageQuery(query), &[call.scalar(0)], Type::I32)
    };
    match function {
        ImageFn::Read(pixel) => {
            let last = call.arguments.len() - 1;
            let mut operands = call.flattened(..last);
            operands.extend(coordinates(builder, &call.arguments[last], image.kind));
            let (from, to) = (pixel.channel(), call.result());
            let read = Op::ImageRead { pixel, sampled: last == 2 };
            let channels = builder.emit(read, &operands, &[from.scalar_type().into(); 4]);
            builder.each(&channels[..to.count.into()], |builder, channel| {
                convert(builder, channel, from, to.element)
            })
        }
        ImageFn::Write(pixel) => {
            let (from, to) = (call.parameter(2).element, pixel.channel());
            let channels = builder
                .each(&call.arguments[2], |builder, value| convert(builder, value, from, to));
            let mut operands = call.flattened(..1);
            operands.extend(coordinates(builder, &call.arguments[1], image.kind));
            operands.extend(padded(builder, &channels, 4));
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

fn coordinates(builder: &mut Builder, position: &[Value], kind: ImageKind) -> Values {
    padded(builder, &position[..kind.coordinates()], 3)
}

fn padded(builder: &mut Builder, values: &[Value], count: usize) -> Values {
    let mut padded = Values::from(values);
    padded.resize(count, builder.constant(builder.scalar_type(values[0]), 0));
    padded
}
