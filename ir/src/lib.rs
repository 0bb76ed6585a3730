//! The typed SSA form between the compiler and the lane engine. It knows neither C syntax nor
//! lanes. The comments on [`Op`] are its specification.
//!
//! Every value is a scalar or a pointer: the compiler splits a vector into its components, and
//! keeps a struct or an array in memory. Blocks have parameters, and control flow is unstructured.

#![forbid(unsafe_code)]

pub mod analysis;
mod binary;
mod builder;
mod calls;
mod edit;
mod excerpt;
mod flush;
mod function;
mod graph;
mod inline;
mod link;
mod module;
mod op;
pub mod passes;
pub mod pipe;
pub mod queue;
mod remark;
mod source;
pub mod text;
mod verify;
mod zeroing;

pub use binary::BinaryError;
pub use builder::*;
pub use excerpt::{marked_line, printable};
pub use function::*;
pub use link::{LinkError, link};
pub use module::*;
pub use op::*;
pub use remark::*;
pub use source::*;
pub use verify::{VerifyError, is_legal, verify, verify_function};
pub use zeroing::clear_variables;

/// Declares typed 32-bit indices.
macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}
pub(crate) use entities;
