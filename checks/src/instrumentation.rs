//! The way in for the runtime: prepares a kernel for the checks, and runs launches under them.

use refcl_interp::{Launch, LaunchError, Observer, Outcome};
use refcl_ir::Function;

use crate::describe::Describer;
use crate::{Finding, faults};

/// The checks to run besides those that are always on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    pub races: bool,
    pub uninitialized: bool,
    /// Whether to report the operations that make a NaN or an infinity.
    pub non_finite: bool,
}

impl Checks {
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// What the checks know of one kernel.
#[derive(Debug, Default)]
pub struct Instrumentation {}

impl Instrumentation {
    /// Adds what the checks need to a function that was prepared at `Level::Checked`.
    pub fn apply(_function: &mut Function, _checks: Checks) -> Self {
        Self {}
    }

    /// Runs a launch of the instrumented kernel.
    pub fn run(
        &self,
        launch: &Launch,
        others: &[&dyn Observer],
    ) -> Result<(Outcome, Vec<Finding>), LaunchError> {
        let describer = Describer::new(launch);
        let outcome = launch.run(others)?;
        let faults = outcome.faults.iter().map(|fault| faults::describe(&describer, fault));
        let findings = faults.collect();
        Ok((outcome, findings))
    }
}
