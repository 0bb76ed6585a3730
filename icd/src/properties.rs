//! Lists of names and values that end with a zero.

use std::ops::Range;

use refcl::{Result, Status};

use crate::pointer::In;

/// As the host passes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct PropertyList(In<u64>);

impl PropertyList {
    pub const NULL: Self = Self(In::NULL);
}

pub struct Properties {
    /// With the closing zero. It is empty if the host passed null.
    list: Vec<u64>,
    /// Each name, with the part of `list` that holds its values.
    entries: Vec<(u32, Range<usize>)>,
}

impl Properties {
    /// Fails with `invalid` if a name is not one of `known` or comes twice.
    pub fn read(list: PropertyList, known: &[u32], invalid: Status) -> Result<Self> {
        Self::read_with_lists(list, known, &[], invalid)
    }

    /// As [`Self::read`]. Each name in `lists` has any number of values, and a zero after them.
    pub fn read_with_lists(
        PropertyList(pointer): PropertyList,
        known: &[u32],
        lists: &[u32],
        invalid: Status,
    ) -> Result<Self> {
        let mut properties = Self { list: Vec::new(), entries: Vec::new() };
        let next = |list: &mut Vec<u64>| {
            // SAFETY: the list ends with a zero where a name would be, and nothing after it is read.
            unsafe { pointer.at(list.len()) }.inspect(|&word| list.push(word))
        };
        while let Some(word @ 1..) = next(&mut properties.list) {
            let name =
                u32::try_from(word).ok().filter(|it| known.contains(it) || lists.contains(it));
            let name =
                name.ok_or_else(|| invalid.because(format!("unknown property {word:#x}")))?;
            if properties.values(name).is_some() {
                return Err(invalid.because(format!("the property {name:#x} is given twice")));
            }
            let (start, is_list) = (properties.list.len(), lists.contains(&name));
            while next(&mut properties.list) != Some(0) && is_list {}
            properties.entries.push((name, start..properties.list.len() - usize::from(is_list)));
        }
        Ok(properties)
    }

    pub fn values(&self, name: u32) -> Option<&[u64]> {
        self.entries.iter().find(|it| it.0 == name).map(|(_, range)| &self.list[range.clone()])
    }

    pub fn get(&self, name: u32) -> Option<u64> {
        self.values(name)?.first().copied()
    }

    pub fn into_list(self) -> Vec<u64> {
        self.list
    }
}
