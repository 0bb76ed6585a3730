//! Looks into an allocation by byte offset: what C calls a byte, and whether it is padding.

use refcl_ir::{Part, Step, TypeShape};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Data,
    /// Between members, or the fourth component of a 3-vector.
    Padding,
    /// Data in some members of a union, and not in others.
    Depends,
}

/// What an allocation holds, as the source declares it.
#[derive(Clone, Copy)]
pub enum Layout<'a> {
    One(Part<'a>),
    /// An array, or the memory that a kernel's pointer argument brings.
    ArrayOf(Part<'a>),
}

impl<'a> Layout<'a> {
    /// Its first element, if it is an array of something that has a size.
    pub fn element(self) -> Option<Part<'a>> {
        let Self::ArrayOf(element) = self else { return None };
        (element.size > 0 && element.ty().shape != TypeShape::Opaque).then_some(element)
    }

    /// The subscripts and members that lead to an access, such as `[3].position.x`. None if C has
    /// no name for it. Only the first subscript may be out of range.
    pub fn path(self, offset: i64, bytes: u64) -> Option<String> {
        let (mut part, offset, mut path) = match self {
            Self::One(whole) => {
                (whole, u64::try_from(offset).ok().filter(|&it| it < whole.size)?, String::new())
            }
            Self::ArrayOf(element) => {
                let size = i64::try_from(self.element()?.size).ok()?;
                (element, offset.rem_euclid(size) as u64, format!("[{}]", offset.div_euclid(size)))
            }
        };
        // An access to several elements goes by the name of the first.
        let names_it = |inner: &Part| match inner.step {
            Step::Member(_) => offset - inner.offset + bytes <= inner.size,
            Step::Component { .. } => bytes == inner.size,
            Step::Element(_) | Step::Whole => true,
        };
        while let Some(inner) = part.parts_at(offset).find(names_it).filter(|_| bytes < part.size) {
            path += &inner.step.to_string();
            part = inner;
        }
        Some(path)
    }

    /// The size of the element that it repeats, through any number of dimensions.
    pub fn period(self) -> u64 {
        let (Self::One(part) | Self::ArrayOf(part)) = self;
        std::iter::successors(Some(part), |it| it.element()).last().unwrap_or(part).size
    }

    pub fn coverage(self, offset: u64) -> Coverage {
        let (Self::One(whole) | Self::ArrayOf(whole)) = self;
        let offset = offset.checked_rem(whole.size).unwrap_or(0);
        let mut pending: SmallVec<[_; 4]> = smallvec![whole];
        let (mut data, mut padding) = (false, false);
        while let Some(part) = pending.pop() {
            let before = pending.len();
            pending.extend(part.parts_at(offset));
            // The byte is sure to be data if one part holds it, or in a union if they all do.
            let needed = if part.is_union() { part.count() } else { part.count().min(1) };
            // A class of C++ may have nothing in it, or only bit fields, which are not listed.
            let needed = needed.max(matches!(part.ty().shape, TypeShape::Record(_)).into());
            data |= needed == 0;
            padding |= ((pending.len() - before) as u64) < needed;
        }
        match (data, padding) {
            (false, _) => Coverage::Padding,
            (true, true) => Coverage::Depends,
            (true, false) => Coverage::Data,
        }
    }
}
