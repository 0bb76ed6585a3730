//! The lane engine. It turns a kernel's SSA into bytecode in which one instruction works on a
//! whole batch of work-items, and runs the batches on all cores. It knows nothing of C, of the
//! API, or of what observers do.
//!
//! A [`Kernel`] is analysed once (`analysis`). A [`Launch`] of it gets a `plan`, which says how many
//! work-groups share a batch, and bytecode for that plan (`compile`). `schedule` hands the batches to
//! threads, and a `machine` runs each. docs/architecture.md follows one kernel all the way.

mod allocations;
mod analysis;
mod byte_set;
mod bytecode;
mod compile;
mod fault;
mod growing;
mod launch;
mod machine;
mod memory;
mod memory_map;
mod observe;
mod plan;
mod program;
mod range;
mod run;
mod schedule;
mod snapshot;
mod text;
mod turns;
mod unwritten;

pub use allocations::*;
pub use byte_set::ByteSet;
pub use fault::*;
pub use launch::*;
pub use memory::*;
pub use observe::*;
pub use program::{Kernel, Program};
pub use range::*;
pub use refcl_ir::analysis::Origin;
pub use refcl_simd::{CHUNK, DefaultFloatEnvironment, Isa, MAX_LANES, Mask, NARROW_LANES};
pub use snapshot::Snapshot;
