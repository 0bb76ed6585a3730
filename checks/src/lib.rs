//! Finds faults in running kernels, and reports them. It never knows the API.
//!
//! [`Instrumentation`] runs a launch under the [`Checks`] that were asked for and gives
//! [`Finding`]s. A [`Reporter`] publishes them, and a [`Report`] reads them back. A
//! [`Ledger`] gathers those of all the processes of a run.

mod clock;
mod commands;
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

pub use commands::{CommandOrder, How, MapCommand, MemoryUse, Past, Region, RegionMap, UseHistory};
pub use describe::{Describer, coordinates};
pub use finding::{Finding, Place, counted};
pub use kernel::{Checks, Instrumentation};
pub use kind::{Kind, Severity, UnknownKind};
pub use lanes::Item;
pub use live::Listener;
pub use output::{Mark, Output, OutputError, OutputFormat};
pub use report::{
    Journal, KernelFilter, Ledger, REPORT, Record, Report, ReportError, Reporter, RunningLaunch,
    SARIF, SuppressionError, Suppressions,
};
