//! The builtin functions, for any front end. [`resolve`] finds the overload for a name and the types
//! of its arguments, and [`Marks::call`] emits its IR. It knows no syntax.
//!
//! To add a builtin, add its row to a file in `signature/table/`. If no [`Builtin`] means what it
//! does, add a variant and its arm to the file of its family in `lower/`.

#![forbid(unsafe_code)]

mod lower;
mod signature;
mod types;

pub use lower::*;
pub use signature::{Mismatch, all_overloads, builtin_names, image_name, is_builtin, resolve};
pub use types::*;
