//! Finds faults in running kernels, and reports them. It never knows the API.
//!
//! [`Instrumentation`] runs a launch under the [`Checks`] that were asked for and gives
//! [`Finding`]s. A [`Reporter`] publishes them, and a [`Report`] reads them back. A
//! [`Ledger`] gathers those of all the processes of a run.

mod cause;
mod clock;
mod commands;
mod coverage;
mod describe;
mod faults;
mod finding;
mod headroom;
mod kernel;
mod kind;
mod lanes;
mod layout;
mod live;
mod output;
mod probes;
mod report;
mod tally;
mod witness;

pub use cause::source_name;
pub use commands::{
    CommandId, CommandOrder, How, MapCommand, MemoryUse, ParentAccesses, ParentWatch, Past, Region,
    RegionMap, SeenUses, UseHistory,
};
pub use coverage::{COVERAGE, Coverage, merge_coverage};
pub use describe::{Describer, coordinates};
pub use faults::kind_of_fault;
pub use finding::{Finding, Occasion, Place, counted};
pub use kernel::{Checks, Instrumentation, is_open, may_read_unwritten};
pub use kind::{Kind, RaceClass, Severity, UnknownKind};
pub use lanes::Item;
pub use live::Listener;
pub use output::{Mark, Output, OutputError, OutputFormat};
pub use probes::{Probes, pointed_to};
pub use report::{
    BASELINE, Baseline, BaselineError, Journal, KernelFilter, Ledger, REPORT, Record, Report,
    ReportError, Reporter, RunningLaunch, SARIF, SuppressionError, Suppressions,
};
pub use witness::{Misstep, MisstepListener, RaceSide, Witness};
