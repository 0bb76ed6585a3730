//! Checks the math functions against MPFR 4.2 or later, which is loaded at run time.
//! Only tests use this crate. `docs/numerics.md` gives its commands.

mod check;
mod cutoffs;
mod fast;
mod function;
mod inputs;
mod mpfr;
mod reference;
mod screen;

pub use check::{Judge, Report, check_all, check_sample};
pub use function::{FUNCTIONS, Function};
