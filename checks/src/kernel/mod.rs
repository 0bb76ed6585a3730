//! The checks that watch a kernel run, and the way in for the runtime.
//!
//! To add one, give it a file here that implements [`Check`], a line in [`Instrumentation::apply`],
//! and a row for its findings in `kind.rs`. Most need only the [`inspect::Inspector`] trait besides,
//! as `reach.rs` does.

mod aliases;
mod copies;
mod images;
mod inspect;
mod non_finite;
mod operands;
mod pipes;
mod progress;
mod race;
mod reach;
mod uninit;

use std::fmt::Debug;

use refcl_interp::{Launch, LaunchError, Observer, Outcome};
use refcl_ir::analysis::{Cfg, Pointers};
use refcl_ir::{Function, Module, verify_function};
pub use uninit::{is_open, may_read_unwritten};

use crate::describe::Describer;
use crate::live::{Audience, Listener};
use crate::{Finding, MisstepListener, RunningLaunch, faults};

/// The checks to run besides those that are always on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    /// Those of `--check`.
    pub standard: bool,
    /// Whether loads from global memory may give undefined values too, which is slower.
    pub unwritten_memory: bool,
    /// Whether the device promises that a sub-group runs in lock-step.
    pub lock_step: bool,
    /// Whether it promises that local memory starts as zeros.
    pub zeroed_local: bool,
    /// Whether to report the operations that make a NaN or an infinity.
    pub non_finite: bool,
}

impl Checks {
    pub fn any(self) -> bool {
        self.standard || self.non_finite
    }
}

/// What a check has learnt of one kernel, or added to it.
trait Check: Debug + Send + Sync {
    /// None if it could find nothing in this launch.
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>>;
}

/// A check at work on one launch.
trait Watch: Observer {
    fn findings(self: Box<Self>) -> Vec<Finding>;
}

/// The checks of one kernel.
#[derive(Debug)]
pub struct Instrumentation(Vec<Box<dyn Check>>);

impl Instrumentation {
    /// Adds what the checks need to a kernel of `module`. If any are on, it must have been prepared
    /// at `Level::Checked` or `Level::Unrolled`, or else `lifted` must be the same kernel at such a level.
    pub fn apply(
        function: &mut Function,
        lifted: Option<&Function>,
        module: &Module,
        wanted: Checks,
    ) -> Self {
        let (cfg, mut checks) = (Cfg::new(function), Vec::<Box<dyn Check>>::new());
        let blocks = cfg.reverse_postorder();
        if wanted.non_finite {
            checks.push(Box::new(non_finite::instrument(function, blocks)));
        }
        if wanted.standard {
            let pointers = Pointers::new(module, function, blocks);
            checks.push(Box::new(race::Races::new(function, lifted, blocks, &pointers, wanted)));
            checks.push(Box::new(aliases::Aliases));
            checks.push(Box::new(pipes::Pipes));
            checks.push(Box::new(progress::Progress));
            checks.push(Box::new(reach::Reach::new(function, blocks, &pointers)));
            checks.push(Box::new(operands::instrument(function, blocks, &pointers)));
            checks.push(Box::new(images::instrument(function, blocks)));
            checks.push(Box::new(copies::instrument(function, blocks)));
            checks.push(Box::new(uninit::instrument(function, blocks, &pointers, wanted)));
        }
        debug_assert_eq!(verify_function(module, function), Ok(()));
        Self(checks)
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
        let (describer, running) = (Describer::new(launch), Some(running));
        self.run_before(Audience { describer, running, listener, missteps: None }, others)
    }

    /// Runs a launch whose findings are known, to show them. It reports nothing.
    pub fn run_again(
        &self,
        launch: &Launch,
        observer: &dyn Observer,
        missteps: MisstepListener,
    ) -> Result<(), LaunchError> {
        let (describer, missteps) = (Describer::new(launch), Some(missteps));
        let audience = Audience { describer, running: None, listener: None, missteps };
        self.run_before(audience, &[observer]).map(drop)
    }

    fn run_before(
        &self,
        audience: Audience,
        others: &[&dyn Observer],
    ) -> Result<(Outcome, Vec<Finding>), LaunchError> {
        let (describer, launch) = (audience.describer, audience.describer.launch);
        let watches = Vec::from_iter(self.0.iter().filter_map(|check| check.watch(audience)));
        let mut observers = Vec::from_iter(watches.iter().map(|watch| &**watch as &dyn Observer));
        observers.extend(others);
        let outcome = launch.run_telling(&observers, &audience.on_fault())?;

        let faults = outcome.faults.iter().map(|fault| faults::describe(&describer, fault));
        let findings = faults.chain(watches.into_iter().flat_map(Watch::findings)).collect();
        Ok((outcome, findings))
    }
}
