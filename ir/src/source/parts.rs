//! The one walk over source types: from a value to its elements, members and components.
//!
//! A [`Part`] knows where it lies and how C reaches it from the part around it. Reports go down to
//! the part at some byte, and the debugger and launch files go through all of them, so they agree
//! on every name and offset. Parts are made on demand, so the length of an array costs nothing.

use std::fmt;

use refcl_builtins::types::Arithmetic;
use smallvec::SmallVec;

use super::{SourceInfo, SourceType, SourceTypeId, TypeShape};

/// A value of a source type, or something inside one.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    source: &'a SourceInfo,
    /// A component has no type in the table, and keeps that of its vector.
    pub id: SourceTypeId,
    /// From the start of the whole value.
    pub offset: u64,
    pub size: u64,
    pub step: Step<'a>,
}

/// The way to a part from the one around it. It is shown as C writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    /// Nothing is around it.
    Whole,
    Element(u64),
    Member(&'a str),
    /// One of a vector's `count`.
    Component {
        index: u8,
        count: u8,
    },
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Whole => Ok(()),
            Self::Element(index) => write!(f, "[{index}]"),
            Self::Member(name) => write!(f, ".{name}"),
            Self::Component { index, count: ..=4 } => {
                write!(f, ".{}", b"xyzw"[index as usize] as char)
            }
            Self::Component { index, .. } => write!(f, ".s{index:x}"),
        }
    }
}

impl<'a> Part<'a> {
    pub fn whole(source: &'a SourceInfo, id: SourceTypeId) -> Self {
        Self { source, id, offset: 0, size: source.types[id].size, step: Step::Whole }
    }

    pub fn ty(self) -> &'a SourceType {
        &self.source.types[self.id]
    }

    /// What it points to, as a whole value.
    pub fn pointee(self) -> Option<Self> {
        let TypeShape::Pointer { pointee, .. } = self.ty().shape else { return None };
        Some(Self::whole(self.source, pointee))
    }

    /// The first element, if it is an array of any length.
    pub fn element(self) -> Option<Self> {
        matches!(self.ty().shape, TypeShape::Array { .. }).then(|| self.part(0))
    }

    /// Its type, if it is one number.
    pub fn number(self) -> Option<Arithmetic> {
        let TypeShape::Numbers { element, count } = self.ty().shape else { return None };
        (count == 1 || matches!(self.step, Step::Component { .. })).then_some(element)
    }

    /// Whether its members all start at one place.
    pub fn is_union(self) -> bool {
        matches!(&self.ty().shape, TypeShape::Record(all) if all.iter().all(|it| it.offset == 0))
    }

    /// The part that lies so many places on, if this one is in an array.
    pub fn neighbour(self, index: u64) -> Self {
        let offset = self.offset.wrapping_add(index.wrapping_mul(self.size));
        Self { offset, step: Step::Element(index), ..self }
    }

    /// How many parts are directly inside it.
    pub fn count(self) -> u64 {
        match &self.ty().shape {
            TypeShape::Array { length, .. } => *length,
            TypeShape::Record(members) => members.len() as u64,
            TypeShape::Numbers { count, .. } if self.number().is_none() => (*count).into(),
            _ => 0,
        }
    }

    /// The parts directly inside it, in the order of the source.
    pub fn parts(self) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.count()).map(move |index| self.part(index))
    }

    /// Those of them that hold a byte of the whole value: none for padding, and several in a union.
    pub fn parts_at(self, offset: u64) -> impl Iterator<Item = Self> {
        let index = |first: Self| offset.checked_sub(self.offset)?.checked_div(first.size);
        let candidates = self.element().and_then(index).map_or(0..self.count(), |it| it..it + 1);
        let candidates = candidates.take_while(move |&index| index < self.count());
        let parts = candidates.map(move |index| self.part(index));
        parts.filter(move |part| offset.wrapping_sub(part.offset) < part.size)
    }

    fn part(self, index: u64) -> Self {
        let first = |id| Self { offset: self.offset, ..Self::whole(self.source, id) };
        match self.ty().shape {
            TypeShape::Array { element, .. } => first(element).neighbour(index),
            TypeShape::Record(ref members) => {
                let member = &members[index as usize];
                let offset = self.offset.wrapping_add(member.offset);
                Self { offset, step: Step::Member(&member.name), ..first(member.ty) }
            }
            TypeShape::Numbers { element, count } => {
                let component = Self { size: element.scalar_type().bytes() as u64, ..self };
                let step = Step::Component { index: index as u8, count };
                Self { step, ..component.neighbour(index) }
            }
            TypeShape::Pointer { .. } | TypeShape::Opaque => unreachable!("it has no parts"),
        }
    }
}

/// The components of a vector of `count` that a name such as `xy`, `s01` or `lo` chooses. The
/// halves of a vector of three are those of a vector of four, and so may include its padding.
pub fn components_named(name: &str, count: u8) -> Option<SmallVec<[u8; 16]>> {
    let (padded, half) = (count.next_power_of_two(), count.div_ceil(2));
    let spelled = |text: &str, alphabet: &str| {
        let index = |letter| alphabet.find(letter).map(|it| it as u8).filter(|&it| it < count);
        text.chars().map(index).collect::<Option<_>>()
    };
    match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => Some((0..half).collect()),
        ("hi", _) => Some((half..padded).collect()),
        ("even", _) => Some((0..padded).step_by(2).collect()),
        ("odd", _) => Some((1..padded).step_by(2).collect()),
        (_, Some(digits)) => spelled(&digits.to_ascii_lowercase(), "0123456789abcdef"),
        (_, None) => spelled(name, "xyzw").or_else(|| spelled(name, "rgba")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Member;

    /// `struct { char tag; float3 corners[2]; union { char a; float3 b; } either; }`
    fn shape(source: &mut SourceInfo) -> SourceTypeId {
        let mut add =
            |size, shape| source.types.push(SourceType { name: String::new(), size, shape });
        let member = |name: &str, offset, ty| Member { name: name.into(), offset, ty };
        let tag = add(1, TypeShape::Numbers { element: Arithmetic::Char, count: 1 });
        let corner = add(16, TypeShape::Numbers { element: Arithmetic::Float, count: 3 });
        let corners = add(32, TypeShape::Array { element: corner, length: 2 });
        let either = add(16, TypeShape::Record(vec![member("a", 0, tag), member("b", 0, corner)]));
        let members =
            [member("tag", 0, tag), member("corners", 16, corners), member("either", 48, either)];
        add(64, TypeShape::Record(members.into()))
    }

    /// The paths of the numbers that hold a byte.
    fn numbers_at(part: Part, offset: u64) -> Vec<String> {
        let inner = part.parts_at(offset).flat_map(|inner| numbers_at(inner, offset));
        let paths = inner.chain(part.number().map(|_| String::new()));
        paths.map(|path| format!("{}{path}", part.step)).collect()
    }

    #[test]
    fn a_byte_leads_to_the_numbers_that_hold_it() {
        let mut source = SourceInfo::default();
        let id = shape(&mut source);
        let at = |offset| numbers_at(Part::whole(&source, id), offset).join(" ");
        assert_eq!(at(0), ".tag");
        assert_eq!(at(39), ".corners[1].y");
        assert_eq!(at(48), ".either.a .either.b.x");
        assert_eq!([1, 28, 64].map(at), ["", "", ""]);
    }

    #[test]
    fn every_component_is_found_by_the_name_that_it_is_shown_with() {
        for count in [2, 3, 4, 8, 16] {
            for index in 0..count {
                let shown = Step::Component { index, count }.to_string();
                for name in [&shown[1..], &format!("S{index:X}")] {
                    assert_eq!(components_named(name, count).as_deref(), Some(&[index][..]));
                }
            }
        }
        assert_eq!(components_named("hi", 3).as_deref(), Some(&[2, 3][..]));
        assert_eq!(["w", "s3", "xg"].map(|name| components_named(name, 3)), [None, None, None]);
    }
}
