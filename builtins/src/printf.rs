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
