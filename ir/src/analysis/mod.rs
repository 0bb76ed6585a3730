//! Facts about a function's control flow. Each takes close to linear time and no recursion.

mod cfg;
mod dominators;
mod loops;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::{Loop, Loops};
