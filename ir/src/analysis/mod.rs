//! Facts about a function's control flow and pointers. Each takes close to linear time and no recursion.

mod cfg;
mod dominators;
mod joins;
mod loops;
mod pointers;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use joins::joins;
pub use loops::{Loop, Loops};
pub use pointers::{Origin, Pointers, Targets};
