//! Tables that pair the API's constants with what they mean, read in either direction.

use opencl_sys::cl_uint;

/// What `code` stands for, if anything.
pub fn decode<T: Copy>(table: &[(cl_uint, T)], code: u64) -> Option<T> {
    table.iter().find(|&&(known, _)| code == u64::from(known)).map(|&(_, meaning)| meaning)
}

pub fn encode<T: PartialEq>(table: &[(cl_uint, T)], meaning: T) -> cl_uint {
    table.iter().find(|(_, known)| *known == meaning).expect("the table is complete").0
}
