//! Turns a kernel's SSA into bytecode for one [`Plan`].
//!
//! 1. [`uniformity`] finds the values that are the same in every lane.
//! 2. [`translate`] builds a [`graph`] of steps on registers. Pure steps are shared and hoisted
//!    out of loops as they are made, after [`algebra`] has narrowed them; [`address`] splits each
//!    address into a uniform part and a 32-bit index.
//! 3. [`listing`] puts the steps in their final order, and [`tidy`] drops and fuses some.
//!    [`products`] and [`neighbours`] join accesses, and [`compaction`] finds loops whose lanes may move.
//! 4. [`allocate`] gives each register its place, and [`emit`] writes the instructions. [`stretch`]
//!    joins those that do arithmetic in lanes, and [`thread`] links those on uniform values.
//!
//! Lanes normally run in lock-step: the earliest block that has lanes runs next, so no block runs
//! twice for different lanes unless a loop goes round. Pure steps then need no mask, and values
//! can be uniform. Kernels that may spin, that have unstructured cycles or that run under a seed
//! need their lanes to be *independent*: free to run in any order. There, every value that leaves
//! its block is written under the mask.

mod address;
mod algebra;
mod allocate;
mod bounds;
mod compaction;
mod emit;
mod family;
mod graph;
mod ids;
mod listing;
mod loop_state;
mod neighbours;
mod products;
mod stretch;
mod thread;
mod tidy;
mod translate;
mod uniformity;

use crate::Kernel;
use crate::bytecode::Code;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stepping {
    LockStep,
    Independent,
}

/// None if the registers would not fit in memory.
pub fn compile(kernel: &Kernel, plan: &Plan) -> Option<Code> {
    let analysis = kernel.analysis();
    let needs_freedom = plan.seeded || analysis.waits.any_polls || !analysis.control.is_structured;
    let stepping =
        if needs_freedom && !plan.is_scalar() { Stepping::Independent } else { Stepping::LockStep };

    let uniformity = uniformity::Uniformity::new(kernel, plan, stepping);
    let graph = translate::translate(kernel, plan, stepping, &uniformity);
    let mut listing = listing::Listing::new(graph);
    tidy::drop_dead_steps(&mut listing);
    tidy::fuse(&mut listing, kernel, plan);
    tidy::sink_conditions(&mut listing);
    if stepping == Stepping::LockStep && !plan.observed && !plan.is_scalar() {
        products::join(&mut listing, kernel, plan);
        neighbours::join(&mut listing, kernel);
    }
    match stepping {
        Stepping::LockStep if analysis.control.is_structured => {
            tidy::coalesce_loop_values(&mut listing)
        }
        Stepping::LockStep => {}
        Stepping::Independent => tidy::mask_values_that_leave_blocks(&mut listing),
    }
    stretch::gather(&mut listing, kernel, plan);
    let assignment = allocate::allocate(&listing, plan, stepping)?;
    Some(emit::emit(kernel, plan, stepping, &listing, assignment))
}
