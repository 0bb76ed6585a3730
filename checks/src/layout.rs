//! Looks into source types by byte offset: what C calls a byte, and whether it is padding.

use std::fmt::Write;

use refcl_ir::{Member, SourceInfo, SourceType, SourceTypeId, TypeShape};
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
pub struct Layout<'a> {
    source: &'a SourceInfo,
    ty: &'a SourceType,
    /// Whether it is an array of `ty`, rather than one.
    repeated: bool,
}

impl<'a> Layout<'a> {
    pub fn of_variable(source: &'a SourceInfo, ty: SourceTypeId) -> Self {
        match source.types[ty].shape {
            TypeShape::Array { element, .. } => Self::of_array(source, element),
            _ => Self { source, ty: &source.types[ty], repeated: false },
        }
    }

    /// The layout of the memory that a kernel's argument brings.
    pub fn of_parameter(source: &'a SourceInfo, ty: SourceTypeId) -> Self {
        match source.types[ty].shape {
            TypeShape::Pointer { pointee, .. } => Self::of_array(source, pointee),
            _ => Self::of_variable(source, ty),
        }
    }

    fn of_array(source: &'a SourceInfo, element: SourceTypeId) -> Self {
        Self { source, ty: &source.types[element], repeated: true }
    }

    /// The type of its elements, if it is an array of something that has a size.
    pub fn element(&self) -> Option<&'a SourceType> {
        let sized = self.ty.size > 0 && self.ty.shape != TypeShape::Opaque;
        (self.repeated && sized).then_some(self.ty)
    }

    /// The subscripts and members that lead to an access, such as `[3].position.x`. None if C has
    /// no name for it. Only the first subscript may be out of range.
    pub fn path(&self, offset: i64, bytes: u64) -> Option<String> {
        let mut path = String::new();
        let mut offset = match self.element() {
            Some(element) => {
                let size = i64::try_from(element.size).ok()?;
                write!(path, "[{}]", offset.div_euclid(size)).ok()?;
                offset.rem_euclid(size) as u64
            }
            None if self.repeated => return None,
            None => u64::try_from(offset).ok().filter(|&offset| offset < self.ty.size)?,
        };
        let mut ty = self.ty;
        while bytes < ty.size {
            match &ty.shape {
                TypeShape::Array { element, .. } => {
                    ty = &self.source.types[*element];
                    write!(path, "[{}]", offset.checked_div(ty.size)?).ok()?;
                    offset %= ty.size;
                }
                TypeShape::Record(members) => {
                    let holds = |member: &&Member| self.holds(member, offset, bytes);
                    let Some(member) = members.iter().find(holds) else { break };
                    if !member.name.is_empty() {
                        write!(path, ".{}", member.name).ok()?;
                    }
                    ty = &self.source.types[member.ty];
                    offset -= member.offset;
                }
                TypeShape::Numbers { element, count: 2.. }
                    if bytes == element.scalar_type().bytes() as u64 =>
                {
                    write!(path, ".s{:x}", offset / bytes).ok()?;
                    break;
                }
                _ => break,
            }
        }
        Some(path)
    }

    /// The size of the element that it repeats, through any number of dimensions.
    pub fn period(&self) -> u64 {
        let mut ty = self.ty;
        while let TypeShape::Array { element, .. } = ty.shape {
            ty = &self.source.types[element];
        }
        ty.size
    }

    pub fn coverage(&self, offset: u64) -> Coverage {
        let mut pending: SmallVec<[_; 4]> = smallvec![(self.ty, offset)];
        let (mut data, mut padding) = (false, false);
        while let Some((ty, offset)) = pending.pop() {
            let offset = offset.checked_rem(ty.size).unwrap_or(0);
            match &ty.shape {
                TypeShape::Array { element, .. } => {
                    pending.push((&self.source.types[*element], offset))
                }
                TypeShape::Record(members) if !members.is_empty() => {
                    let before = pending.len();
                    let holding = members.iter().filter(|member| self.holds(member, offset, 1));
                    pending.extend(
                        holding
                            .map(|member| (&self.source.types[member.ty], offset - member.offset)),
                    );
                    let is_union = members.iter().all(|member| member.offset == 0);
                    padding |= pending.len() - before < if is_union { members.len() } else { 1 };
                }
                TypeShape::Numbers { element, count }
                    if offset >= element.scalar_type().bytes() as u64 * u64::from(*count) =>
                {
                    padding = true;
                }
                _ => data = true,
            }
        }
        match (data, padding) {
            (false, _) => Coverage::Padding,
            (true, true) => Coverage::Depends,
            (true, false) => Coverage::Data,
        }
    }

    fn holds(&self, member: &Member, offset: u64, bytes: u64) -> bool {
        let size = self.source.types[member.ty].size;
        offset >= member.offset && offset - member.offset + bytes <= size
    }
}
