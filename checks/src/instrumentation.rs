//! The way in for the runtime: prepares a kernel for the checks, and runs launches under them.

use refcl_builtins::op::ScalarOp;
use refcl_interp::{Launch, LaunchError, Observer, Origin, Outcome};
use refcl_ir::analysis::Cfg;
use refcl_ir::{Function, Module, verify_function};

use crate::describe::Describer;
use crate::live::{Audience, Listener};
use crate::non_finite::{self, NonFiniteCheck};
use crate::probes::Probes;
use crate::race::{KernelFacts, RaceCheck};
use crate::uninit::{self, UninitCheck};
use crate::{Finding, RunningLaunch, faults, flow};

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

/// What the checks know of one kernel. A check that is off, or has nothing to watch, has no part.
#[derive(Debug, Default)]
pub struct Instrumentation {
    races: Option<KernelFacts>,
    uninitialized: Option<Probes<uninit::Role>>,
    non_finite: Option<Probes<ScalarOp>>,
}

impl Instrumentation {
    /// Adds what the checks need to a kernel of `module`, which must have been prepared at
    /// `Level::Checked` if any are on.
    pub fn apply(function: &mut Function, module: &Module, checks: Checks) -> Self {
        if !checks.any() {
            return Self::default();
        }
        let cfg = Cfg::new(function);
        let blocks = cfg.reverse_postorder();
        let targets = flow::pointer_targets(function, blocks);
        let races = checks.races.then(|| KernelFacts::new(function, blocks, &targets));
        let uninitialized = checks
            .uninitialized
            .then(|| uninit::instrument(function, module, blocks, &targets))
            .filter(|probes| !probes.is_empty());
        let non_finite = checks.non_finite.then(|| non_finite::instrument(function, blocks));
        debug_assert_eq!(verify_function(module, function), Ok(()));
        Self { races, uninitialized, non_finite }
    }

    /// Whether the kernel has code that may write through a parameter. Known only to the race
    /// check.
    pub fn may_write(&self, parameter: usize) -> Option<bool> {
        Some(self.races.as_ref()?.may_write(Origin::Parameter(parameter)))
    }

    /// Runs a launch of the instrumented kernel, with other observers after the checks. `running`
    /// hears of each finding as it is made.
    pub fn run(
        &self,
        launch: &Launch,
        others: &[&dyn Observer],
        running: &RunningLaunch,
        listener: Option<Listener>,
    ) -> Result<(Outcome, Vec<Finding>), LaunchError> {
        let describer = Describer::new(launch);
        let audience = Audience { describer, running, listener };
        // A race takes two work-items.
        let races = self.races.as_ref().filter(|_| launch.range.global != [1; 3]);
        let races = races.map(|facts| RaceCheck::new(facts, audience));
        let uninit = self.uninitialized.as_ref().map(|probes| UninitCheck::new(probes, audience));
        let non_finite =
            self.non_finite.as_ref().map(|probes| NonFiniteCheck::new(probes, audience));

        let mut observers = Vec::from_iter(races.iter().map(|check| check as &dyn Observer));
        observers.extend(uninit.iter().map(|check| check as &dyn Observer));
        observers.extend(non_finite.iter().map(|check| check as &dyn Observer));
        observers.extend(others);
        let outcome = launch.run_telling(&observers, &audience.on_fault())?;

        let faults = outcome.faults.iter().map(|fault| faults::describe(&describer, fault));
        let findings = faults
            .chain(races.into_iter().flat_map(RaceCheck::findings))
            .chain(uninit.into_iter().flat_map(UninitCheck::findings))
            .chain(non_finite.into_iter().flat_map(NonFiniteCheck::findings))
            .collect();
        Ok((outcome, findings))
    }
}
