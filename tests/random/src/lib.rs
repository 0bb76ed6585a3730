//! Random kernels whose results the specification fixes, so that any two ways of running one must
//! agree, with each other and with a model where there is one. `docs/testing.md` says how to use it.

mod case;
mod choice;
mod generate;
mod modelled;
pub mod peer;
mod reduce;
mod types;
pub mod variants;

pub use case::{Case, Results};
pub use generate::generate;
pub use modelled::generate_modelled;
pub use reduce::reduce;
