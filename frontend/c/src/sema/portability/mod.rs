//! Warns of code that refcl builds but clang refuses. Most drivers compile with clang, so a kernel
//! that draws none of these warnings is likely to build on them.
//!
//! Type checking calls a `warn_of_` function where it has met a construct. None of them changes what
//! the program means. Each file has the rules of one kind of [`Nonportable`].
//!
//! [`Nonportable`]: crate::diagnostics::Nonportable

mod call;
mod constant;
mod declaration;
mod half;
mod name;
mod operand;
mod version;

pub(super) use declaration::{redeclaration_problem, variable_redeclaration_problem};
