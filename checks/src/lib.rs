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
mod flow;
mod headroom;
mod instrumentation;
mod kind;
mod lanes;
mod layout;
mod live;
mod non_finite;
mod output;
mod probes;
mod race;
mod report;
mod tally;
mod uninit;

pub use commands::{CommandOrder, How, MapCommand, MemoryUse, Past, Region, RegionMap, UseHistory};
pub use describe::{Describer, coordinates};
pub use finding::{Finding, Place, counted};
pub use instrumentation::{Checks, Instrumentation};
pub use kind::{Kind, Severity, UnknownKind};
pub use live::Listener;
pub use output::{Mark, Output, OutputError, OutputFormat};
pub use report::{
    Journal, KernelFilter, Ledger, REPORT, Record, Report, ReportError, Reporter, RunningLaunch,
    SARIF, SuppressionError, Suppressions,
};
