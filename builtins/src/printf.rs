//! Formats the output of `printf`.

use serde::{Deserialize, Serialize};

use crate::types::Arithmetic;

/// The type of one argument after the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PrintfType {
    /// A scalar when `count` is 1, else a vector.
    Numbers {
        element: Arithmetic,
        count: u8,
    },
    Pointer,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrintfError {
    #[error("too few arguments")]
    MissingArgument,
}

/// Appends the output of one call. `components` holds the bits of every argument's components.
pub fn format(
    _format: &[u8],
    _types: &[PrintfType],
    _components: &[u64],
    _read_string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
    _out: &mut Vec<u8>,
) -> Result<(), PrintfError> {
    todo!()
}
