//! Where the numbers lie in one element of a buffer. Whatever lies between them is padding, which
//! is neither filled nor compared.

use refcl_builtins::image::{ChannelType, ImageLayout};
use refcl_builtins::types::Arithmetic;
use refcl_ir::{SourceInfo, SourceTypeId, TypeShape};
use serde::{Deserialize, Serialize};

use crate::Number;

/// A type with more parts than this is treated as bytes.
const MAX_PARTS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    size: usize,
    /// Never empty.
    fields: Vec<Field>,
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

fn components(ty: Arithmetic, count: usize, offset: usize, path: &str) -> Vec<Field> {
    let field = |index: usize| {
        let path = match count {
            1 => path.to_owned(),
            2..=4 => format!("{path}.{}", &"xyzw"[index..=index]),
            _ => format!("{path}.s{index:x}"),
        };
        Field { offset: offset + index * ty.scalar_type().bytes(), ty, path }
    };
    (0..count).map(field).collect()
}

impl Element {
    pub const BYTE: Arithmetic = Arithmetic::UChar;

    pub fn scalar(ty: Arithmetic) -> Self {
        Self { size: ty.scalar_type().bytes(), fields: components(ty, 1, 0, "") }
    }

    pub fn of_pixel(image: &ImageLayout) -> Self {
        use ChannelType::*;
        let ty = match image.format.channel_type {
            SnormInt8 | SignedInt8 => Arithmetic::Char,
            UnormInt8 | UnsignedInt8 => Arithmetic::UChar,
            SnormInt16 | SignedInt16 => Arithmetic::Short,
            UnormInt16 | UnsignedInt16 | UnormShort565 | UnormShort555 => Arithmetic::UShort,
            SignedInt32 => Arithmetic::Int,
            UnsignedInt32 | UnormInt101010 | UnormInt101010_2 => Arithmetic::UInt,
            HalfFloat => Arithmetic::Half,
            Float => Arithmetic::Float,
        };
        let size = image.pitch[0];
        Self { size, fields: components(ty, size / ty.scalar_type().bytes(), 0, "") }
    }

    /// The element of what a pointer points to or an array holds, or else the type itself.
    pub fn of(source: &SourceInfo, ty: SourceTypeId) -> Self {
        let ty = match source.types[ty].shape {
            TypeShape::Pointer { pointee: inner, .. } | TypeShape::Array { element: inner, .. } => {
                inner
            }
            _ => ty,
        };
        match fields_of(source, ty) {
            Some(fields) => Self { size: source.types[ty].size as usize, fields },
            None => Self::scalar(Self::BYTE),
        }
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
fn fields_of(source: &SourceInfo, root: SourceTypeId) -> Option<Vec<Field>> {
    let (mut fields, mut pending) = (Vec::new(), vec![(root, 0, String::new())]);
    let mut parts = 0;
    while let Some((ty, offset, path)) = pending.pop() {
        match &source.types[ty].shape {
            TypeShape::Numbers { element, count } => {
                fields.extend(components(*element, usize::from(*count), offset, &path));
            }
            TypeShape::Array { element, length } => {
                let stride = source.types[*element].size as usize;
                let items = (0..MAX_PARTS.min(*length as usize)).rev();
                pending
                    .extend(items.map(|i| (*element, offset + i * stride, format!("{path}[{i}]"))));
            }
            TypeShape::Record(members) => {
                let mut members: Vec<_> = members.iter().rev().collect();
                if members.iter().all(|member| member.offset == 0) {
                    let largest = members.iter().max_by_key(|it| source.types[it.ty].size);
                    members = largest.copied().into_iter().collect();
                }
                pending.extend(members.iter().map(|member| {
                    (member.ty, offset + member.offset as usize, format!("{path}.{}", member.name))
                }));
            }
            TypeShape::Pointer { .. } | TypeShape::Opaque => {}
        }
        parts += 1;
        if parts + pending.len() > MAX_PARTS {
            return None;
        }
    }
    (!fields.is_empty() && source.types[root].size > 0).then_some(fields)
}
