//! The types in the table's rows, written in terms of the type `T` that a row is generic over.

use crate::{CType, EnqueueType, ImageType};
use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Void,
    Numbers(Element, Width),
    Pointer {
        pointee: Pointee,
        spaces: &'static [AddressSpace],
        is_const: bool,
    },
    Image {
        kind: ImageKind,
        depth: bool,
        permissions: &'static [Permission],
    },
    Sampler,
    Event,
    /// Of any packets.
    Pipe(&'static [Permission]),
    ReserveId,
    Enqueue(EnqueueType),
    /// An integer that keeps its own type.
    AnyInteger,
    /// A scalar, a vector or a pointer of this many bytes, which keeps its own type.
    AnyOfSize(usize),
    /// The rest of `printf`'s arguments.
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pointee {
    Numbers(Element, Width),
    Atomic(Element),
    AtomicFlag,
    Event,
    DeviceEvent,
    /// In a result, whatever the first argument points to.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Fixed(Arithmetic),
    OfT,
    /// The signed integer of the size of `T`'s element.
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Fixed(u8),
    OfT,
}

/// One of the types that `T` stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub element: Arithmetic,
    pub count: u8,
}

impl Binding {
    pub fn element(self, element: Element) -> Arithmetic {
        use Arithmetic::*;
        let by_size = self.element.scalar_type().bytes().ilog2() as usize;
        match element {
            Element::Fixed(element) => element,
            Element::OfT => self.element,
            Element::Signed => [Char, Short, Int, Long][by_size],
            Element::Unsigned => [UChar, UShort, UInt, ULong][by_size],
        }
    }

    pub fn count(self, width: Width) -> u8 {
        match width {
            Width::Fixed(count) => count,
            Width::OfT => self.count,
        }
    }

    fn numbers(self, element: Element, width: Width) -> CType {
        CType::Numbers { element: self.element(element), count: self.count(width) }
    }

    /// `void` stands for any pointee.
    pub fn pointee(self, pointee: Pointee) -> CType {
        match pointee {
            Pointee::Numbers(element, width) => self.numbers(element, width),
            Pointee::Atomic(element) => CType::Atomic(self.element(element)),
            Pointee::AtomicFlag => CType::AtomicFlag,
            Pointee::Event => CType::Event,
            Pointee::DeviceEvent => CType::Enqueue(EnqueueType::Event),
            Pointee::Any => CType::Void,
        }
    }

    /// The type that `shape` has. Where that leaves a choice, `argument` makes it.
    pub fn apply(self, shape: Shape, argument: Option<&CType>) -> CType {
        match (shape, argument) {
            (Shape::Void, _) => CType::Void,
            (Shape::Sampler, _) => CType::Sampler,
            (Shape::Event, _) => CType::Event,
            (Shape::Enqueue(ty), _) => CType::Enqueue(ty),
            (Shape::ReserveId, _) => CType::ReserveId,
            (Shape::Pipe(permissions), None) => {
                CType::Pipe { permission: permissions[0], packet_bytes: 1 }
            }
            (Shape::Numbers(element, width), _) => self.numbers(element, width),
            (
                Shape::Pointer { pointee: Pointee::Any, spaces, .. },
                Some(CType::Pointer { space, is_const, pointee }),
            ) => {
                let space = if spaces.contains(space) { *space } else { spaces[0] };
                CType::Pointer { space, is_const: *is_const, pointee: pointee.clone() }
            }
            (Shape::Pointer { pointee, spaces, is_const }, _) => {
                let space = match argument {
                    Some(CType::Pointer { space, .. }) => *space,
                    _ => spaces[0],
                };
                CType::Pointer { space, is_const, pointee: Box::new(self.pointee(pointee)) }
            }
            (Shape::Image { kind, depth, permissions }, None) => {
                CType::Image(ImageType { kind, depth, permission: permissions[0] })
            }
            (Shape::AnyOfSize(bytes), None) => {
                let element = if bytes > 16 { Arithmetic::Long } else { Arithmetic::Char };
                CType::Numbers { element, count: (bytes / element.scalar_type().bytes()) as u8 }
            }
            (_, None | Some(CType::NullConstant)) => CType::scalar(Arithmetic::Int),
            (Shape::Rest, Some(&CType::Numbers { element, count: 1 })) => {
                CType::scalar(match element {
                    Arithmetic::Half => Arithmetic::Float,
                    narrow if narrow < Arithmetic::Int => Arithmetic::Int,
                    wide => wide,
                })
            }
            (_, Some(argument)) => argument.clone(),
        }
    }
}

/// The bytes that a scalar or a vector takes in memory.
pub(super) fn size_of(element: Arithmetic, count: u8) -> usize {
    element.scalar_type().bytes() * usize::from(count).next_power_of_two()
}
