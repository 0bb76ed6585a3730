//! Lists of names and values that end with a zero.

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
}

impl Properties {
    /// Fails with `invalid` if a name is not one of `known` or comes twice.
    pub fn read(
        PropertyList(pointer): PropertyList,
        known: &[u32],
        invalid: Status,
    ) -> Result<Self> {
        let mut properties = Self { list: Vec::new() };
        // SAFETY: the list ends with a zero, and nothing after it is read.
        while let Some(word) = unsafe { pointer.at(properties.list.len()) } {
            if word == 0 {
                properties.list.push(0);
                break;
            }
            let name = u32::try_from(word).ok().filter(|name| known.contains(name));
            let name =
                name.ok_or_else(|| invalid.because(format!("unknown property {word:#x}")))?;
            if properties.get(name).is_some() {
                return Err(invalid.because(format!("the property {name:#x} is given twice")));
            }
            // SAFETY: a value follows each name.
            let value = unsafe { pointer.at(properties.list.len() + 1) };
            properties.list.extend([word].into_iter().chain(value));
        }
        Ok(properties)
    }

    pub fn get(&self, name: u32) -> Option<u64> {
        self.list.chunks_exact(2).find(|pair| pair[0] == u64::from(name)).map(|pair| pair[1])
    }

    pub fn into_list(self) -> Vec<u64> {
        self.list
    }
}
