//! Random kernels whose results the specification fixes, so that any two ways of running one must
//! agree. `docs/testing.md` says how to use it.

mod case;
mod generate;
pub mod peer;
mod reduce;
mod types;
pub mod variants;

pub use case::{Case, Results};
pub use generate::generate;
pub use reduce::reduce;
