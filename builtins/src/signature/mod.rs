//! The one table of builtin signatures, and overload resolution against it.

mod types;

pub use types::*;

use crate::capability::Dialect;

/// Which builtin a call means, apart from its name in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {}

/// The overload that a call resolved to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload {
    pub builtin: Builtin,
    /// One for each argument, which the caller converts to it implicitly.
    pub parameters: Vec<CType>,
    pub result: CType,
}

/// Why no overload fits. `expected` is a phrase such as "float, double or half, or a vector of them".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    ArgumentCount { expected: String },
    Argument { index: usize, expected: String },
    Ambiguous { candidates: Vec<String> },
}

/// Whether `name` is a builtin function of the dialect.
pub fn is_builtin(_name: &str, _dialect: Dialect) -> bool {
    todo!()
}

/// Picks the overload of the builtin `name` that C's conversions make the best fit.
pub fn resolve(_name: &str, _arguments: &[CType], _dialect: Dialect) -> Result<Overload, Mismatch> {
    todo!()
}
