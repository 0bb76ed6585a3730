//! Where the numbers lie in one element of a buffer. Whatever lies between them is padding, which
//! is neither filled nor compared.

use refcl_builtins::image::{ChannelType, ImageLayout};
use refcl_builtins::types::{Arithmetic, Sign};
use refcl_ir::{Part, SourceInfo, SourceTypeId, Step};
use serde::{Deserialize, Serialize};

use crate::Number;

/// A type with more parts than this, the components of vectors aside, is treated as bytes.
const MAX_PARTS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    size: usize,
    /// Never empty.
    fields: Vec<Field>,
    /// In a normalised pixel, the bits of each channel in one number, from the lowest up.
    channel_bits: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Field {
    offset: usize,
    ty: Arithmetic,
    /// What follows the element in C, such as `.position.x`.
    path: String,
}

/// The place of one number in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    pub offset: usize,
    pub ty: Arithmetic,
    index: usize,
    pub(crate) path: &'a str,
}

impl Slot<'_> {
    pub fn read(&self, buffer: &[u8]) -> Number {
        Number::read(self.ty, &buffer[self.offset..])
    }

    /// What follows the buffer's name in C, such as `[3].x`.
    pub fn subscript(&self) -> String {
        format!("[{}]{}", self.index, self.path)
    }
}

impl Element {
    pub const BYTE: Arithmetic = Arithmetic::UChar;

    pub fn scalar(ty: Arithmetic) -> Self {
        let field = Field { offset: 0, ty, path: String::new() };
        Self { size: ty.scalar_type().bytes(), fields: vec![field], channel_bits: Vec::new() }
    }

    pub fn of_pixel(image: &ImageLayout) -> Self {
        use ChannelType::*;
        let ty = match image.format.channel_type {
            SnormInt8 | SignedInt8 => Arithmetic::Char,
            UnormInt8 | UnsignedInt8 | UnsignedIntRaw10 | UnsignedIntRaw12 => Arithmetic::UChar,
            SnormInt16 | SignedInt16 => Arithmetic::Short,
            UnormInt16 | UnsignedInt16 | UnormShort565 | UnormShort555 => Arithmetic::UShort,
            SignedInt32 => Arithmetic::Int,
            UnsignedInt32 | UnormInt101010 | UnormInt101010_2 => Arithmetic::UInt,
            HalfFloat => Arithmetic::Half,
            Float => Arithmetic::Float,
        };
        let (size, bytes) = (image.pitch[0], ty.scalar_type().bytes());
        let count = (size / bytes) as u8;
        let step = |index| if count == 1 { Step::Whole } else { Step::Component { index, count } };
        let field =
            |index| Field { offset: index as usize * bytes, ty, path: step(index).to_string() };
        let channel_bits = match image.format.channel_type {
            SnormInt8 | UnormInt8 => vec![8],
            SnormInt16 | UnormInt16 => vec![16],
            UnormShort565 => vec![5, 6, 5],
            UnormShort555 => vec![5, 5, 5],
            UnormInt101010 => vec![10, 10, 10],
            UnormInt101010_2 => vec![2, 10, 10, 10],
            _ => Vec::new(),
        };
        Self { size, fields: (0..count).map(field).collect(), channel_bits }
    }

    /// Whether one number holds several channels of a pixel.
    pub fn is_packed(&self) -> bool {
        self.channel_bits.len() > 1
    }

    /// The normalised channels in one of its numbers: each as stored, with what stands for 1.
    pub(crate) fn channels(&self, number: Number) -> impl Iterator<Item = (i128, f64)> {
        self.channel_bits.iter().scan(number.to_integer(), move |rest, &bits| {
            let is_signed = number.ty.sign() == Sign::Signed;
            let one = (1 << (bits - u8::from(is_signed))) - 1;
            let channel = if is_signed { *rest } else { *rest & one };
            *rest >>= bits;
            Some((channel, one as f64))
        })
    }

    /// The element of what a pointer points to or an array holds, or else the type itself.
    pub fn of(source: &SourceInfo, ty: SourceTypeId) -> Self {
        let whole = Part::whole(source, ty);
        let element = whole.pointee().or(whole.element()).unwrap_or(whole);
        let size = element.size as usize;
        fields_of(element).map_or(Self::scalar(Self::BYTE), |fields| Self {
            size,
            fields,
            channel_bits: Vec::new(),
        })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// How many numbers it has.
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// The type of all its numbers, if they have one type.
    pub fn component(&self) -> Option<Arithmetic> {
        let ty = self.fields[0].ty;
        self.fields.iter().all(|field| field.ty == ty).then_some(ty)
    }

    /// The places of the numbers in a buffer of this size, whose last element may be cut short.
    pub fn slots(&self, bytes: usize) -> impl Iterator<Item = Slot<'_>> {
        let slots = (0..).flat_map(move |index| {
            self.fields.iter().map(move |Field { offset, ty, path }| Slot {
                offset: index * self.size + offset,
                ty: *ty,
                index,
                path,
            })
        });
        slots.take_while(move |slot| slot.offset + slot.ty.scalar_type().bytes() <= bytes)
    }
}

/// In the order of their offsets. A union stands for its first largest member, and pointers for
/// nothing, as their bits differ from one device to the next.
fn fields_of(element: Part) -> Option<Vec<Field>> {
    let (mut fields, mut pending, mut parts) = (Vec::new(), vec![(element, String::new())], 1);
    while let Some((part, path)) = pending.pop() {
        let mut inner: Vec<_> = part.parts().take(MAX_PARTS).collect();
        if part.is_union() {
            inner = Vec::from_iter(inner.into_iter().rev().max_by_key(|it| it.size));
        }
        parts += inner.iter().filter(|it| !matches!(it.step, Step::Component { .. })).count();
        if parts > MAX_PARTS {
            return None;
        }
        pending.extend(inner.into_iter().rev().map(|it| (it, format!("{path}{}", it.step))));
        fields.extend(part.number().map(|ty| Field { offset: part.offset as usize, ty, path }));
    }
    (!fields.is_empty() && element.size > 0).then_some(fields)
}
