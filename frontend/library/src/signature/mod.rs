//! The one table of builtin signatures, and overload resolution against it.

mod describe;
mod resolve;
mod shape;
mod table;
#[cfg(test)]
mod tests;

pub use describe::image_name;
pub use resolve::resolve;

use refcl_builtins::capability::Dialect;

use crate::Overload;

/// Why no overload fits. `expected` is a phrase such as "2 or 3" for a count, and "float, double
/// or half, or a vector of them" for an argument, whose `index` is from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    ArgumentCount {
        expected: String,
    },
    Argument {
        index: usize,
        expected: String,
    },
    /// `likely` is the overload that the caller must have meant, if only precisions are tied.
    Ambiguous {
        candidates: Vec<String>,
        likely: Option<Overload>,
    },
}

/// Whether `name` is a builtin function of the dialect.
pub fn is_builtin(name: &str, dialect: Dialect) -> bool {
    table::rows(name, dialect).next().is_some()
}

/// The names of the dialect's builtins, in no particular order.
pub fn builtin_names(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    table::names().filter(move |name| is_builtin(name, dialect))
}

/// Every overload of every builtin of the dialect, with its name, in no particular order. A
/// parameter that takes many types has one of them.
pub fn all_overloads(dialect: Dialect) -> impl Iterator<Item = (&'static str, Overload)> {
    table::names().flat_map(move |name| {
        table::instances(name, dialect).map(move |instance| (name, instance.example()))
    })
}
