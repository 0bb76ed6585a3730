//! The one place where a launch is handed to the engine.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use refcl_builtins::eval::Backend;
use refcl_checks::{Checks, Finding, Listener, MemoryUse, Place, SeenUses, may_read_unwritten};
use refcl_explain::{AccessLog, Explanation};
use refcl_interp::{
    Argument, Isa, Launch, LaunchError, NdRange, Observer, Origin, SharedMemory, views,
};

use crate::enqueue::{DeviceQueues, Family};
use crate::prepare::Prepared;
use crate::stack::on_large_stack;
use crate::{Arithmetic, Error, Kernel, Permission, Result, Simd, Status};

/// What a launch left besides the contents of memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// What `printf` wrote.
    pub printed: Vec<u8>,
    /// Whether a fault ended the launch early.
    pub aborted: bool,
    /// Whether any check ran besides those that are always on.
    pub is_checked: bool,
    /// The faults that were found and not suppressed, and any output that could not be written.
    pub findings: Vec<Finding>,
    /// The counts and the page, if the settings ask for them to be returned.
    pub explanation: Explanation,
    /// Whether an enqueue failed for lack of room in a device queue.
    pub(crate) filled_queue: bool,
}

/// A launch that has passed its checks.
pub struct Invocation {
    pub kernel: Kernel,
    pub range: NdRange,
    pub arguments: Vec<Argument>,
    /// Shared memory that pointers stored in memory may lead to.
    pub indirect: SharedMemory,
    pub threads: usize,
    pub label: Option<String>,
    pub queues: DeviceQueues,
    /// Where a kernel enqueued it, if one did.
    pub origin: Option<Box<Place>>,
    /// Another thread may set this to break the launch off, which leaves it not decided.
    pub stop: Option<Arc<AtomicBool>>,
}

impl Invocation {
    /// The calling thread must be one of ours: it needs a large stack and the default
    /// floating-point modes.
    pub fn execute(&self) -> Result<Outcome> {
        Ok(self.execute_noting_uses(None)?.0)
    }

    /// Under the standard checks, also tells what the launch did with shared memory, if it is given the
    /// parameters that point there.
    pub fn execute_noting_uses(
        &self,
        parameters: Option<&[usize]>,
    ) -> Result<(Outcome, Vec<MemoryUse>)> {
        if self.range.group_count() == 0 {
            return Ok(Default::default());
        }
        let prepared = self.prepare(self.kernel.device().checks_for_launch(&self.kernel))?;
        let launch = self.engine_launch(prepared)?;
        let parameters = parameters.filter(|_| prepared.checks.standard);
        let seen = parameters.map(|parameters| SeenUses::new(&launch, Some(parameters)));
        let own = Vec::from_iter(seen.iter().map(|it| it as &dyn Observer));
        let run = |others: &[&dyn Observer]| {
            let observers = [others, &own].concat();
            match prepared.uses_queues {
                true => Family::new(self).run(prepared, &launch, &observers),
                false => self.run_covered(prepared, &launch, &observers),
            }
        };
        let outcome = match self.kernel.device().capture() {
            Some(capture) => capture.around(self, &launch, run),
            None => run(&[]),
        }?;
        let uses = seen.map(|it| it.into_uses(self.kernel.name(), |at| self.user(at)));
        Ok((outcome, uses.unwrap_or_default()))
    }

    /// What a message calls the launch, as it uses memory through a parameter or in another way.
    pub fn user(&self, parameter: Option<usize>) -> String {
        let through =
            |index: usize| format!(" (through '{}')", self.kernel.info().parameters[index].name);
        format!("kernel '{}'{}", self.kernel.name(), parameter.map(through).unwrap_or_default())
    }

    /// Whether it or a launch that it enqueues may change some memory. A child counts as changing all
    /// that it may get a pointer to, unless the parameter or the memory forbids that.
    pub fn may_write(&self, origin: Origin) -> bool {
        let Ok(kernel) = self.kernel.prepared() else { return false };
        let is_open_to_children = || match origin {
            Origin::Parameter(index) => {
                let parameter = &self.kernel.info().parameters[index];
                matches!(self.arguments[index], Argument::Buffer { permission, .. } if permission != Permission::ReadOnly)
                    && !parameter.is_const
                    && kernel.pointers().may_expose(origin)
            }
            _ => true,
        };
        kernel.pointers().may_write(origin)
            || self.kernel.uses_device_queues() && is_open_to_children()
    }

    /// Adds a note on where a child was enqueued.
    pub(crate) fn with_origin(&self, mut finding: Finding) -> Finding {
        finding.related.extend(self.origin.as_deref().cloned());
        finding
    }

    pub(crate) fn prepare(&self, mut checks: Checks) -> Result<&Prepared> {
        let kernel = &self.kernel.with_checks(checks)?.kernel;
        if checks.standard {
            checks.unwritten_memory = may_read_unwritten(kernel, &self.arguments, &self.indirect);
        } else if self.kernel.device().checks_kernels() {
            // Nothing sees which bytes it writes, so all that it might count as written.
            let views = views(&self.arguments, &self.indirect);
            let written = views.filter(|(origin, _)| kernel.pointers().may_write(*origin));
            written.for_each(|(_, view)| view.note_written(0..view.len()));
        }
        self.kernel.with_checks(checks)
    }

    pub(crate) fn run_covered(
        &self,
        prepared: &Prepared,
        launch: &Launch,
        observers: &[&dyn Observer],
    ) -> Result<Outcome> {
        let Some(coverage) = &self.kernel.program.0.coverage else {
            return self.run_traced(prepared, launch, observers);
        };
        let mut outcome = self.run_traced(prepared, launch, &[observers, &[coverage]].concat())?;
        if let Err(problem) = coverage.after_launch() {
            outcome.findings.extend(self.kernel.device().reporter().cannot_write(&problem));
        }
        Ok(outcome)
    }

    fn run_traced(
        &self,
        prepared: &Prepared,
        launch: &Launch,
        observers: &[&dyn Observer],
    ) -> Result<Outcome> {
        let settings = self.kernel.device().settings();
        let Some((path, probes)) = settings.trace.as_ref().zip(prepared.trace_probes.as_ref())
        else {
            return self.run_explained(prepared, launch, observers);
        };
        let log = AccessLog::new(launch, probes, &settings.trace_items);
        let mut outcome = self.run_explained(prepared, launch, &[observers, &[&log]].concat())?;
        if let Err(problem) = log.append_to(path) {
            outcome.findings.extend(self.kernel.device().reporter().cannot_write(&problem));
        }
        Ok(outcome)
    }

    fn run_explained(
        &self,
        prepared: &Prepared,
        launch: &Launch,
        observers: &[&dyn Observer],
    ) -> Result<Outcome> {
        let (device, outline) = (self.kernel.device(), prepared.outline.as_ref());
        let Some((explainer, outline)) = device.explainer(self.kernel.name()).zip(outline) else {
            return self.run(prepared, launch, observers, None);
        };
        // A second run would enqueue the kernel's children again.
        let checks = Some(&prepared.instrumentation).filter(|_| !prepared.uses_queues);
        let watch = explainer.watch(launch, outline, checks);
        let notice = |finding, work_item| {
            if device.reporter().wants(&finding) {
                watch.notice(finding, work_item);
            }
        };
        let listener = watch.stops_at_findings().then_some::<Listener>(&notice);
        let mut outcome =
            self.run(prepared, launch, &[observers, &watch.observers()].concat(), listener)?;
        let (explanation, unwritten) = watch.finish(&outcome.findings);
        outcome.findings.extend(unwritten.iter().flat_map(|it| device.reporter().cannot_write(it)));
        Ok(Outcome { explanation, ..outcome })
    }

    pub(crate) fn engine_launch<'a>(&'a self, prepared: &'a Prepared) -> Result<Launch<'a>> {
        let mut settings = self.kernel.engine_settings(self.threads);
        if let Some(explainer) = self.kernel.device().explainer(self.kernel.name()) {
            explainer.adjust(&mut settings);
        }
        let launch =
            Launch::new(&prepared.kernel, self.range, &self.arguments, &self.indirect, settings)?;
        Ok(Launch { stop: self.stop.as_deref(), ..launch })
    }

    pub(crate) fn run(
        &self,
        prepared: &Prepared,
        launch: &Launch,
        observers: &[&dyn Observer],
        listener: Option<Listener>,
    ) -> Result<Outcome> {
        let (device, name) = (self.kernel.device(), self.kernel.name());
        let is_checked = prepared.checks.any()
            || device.settings().check_overflow && device.reporter().watches(name);
        let running = device.reporter().start_launch(name, is_checked, self.label.clone());
        match prepared.instrumentation.run(launch, observers, &running, listener) {
            Ok((outcome, _))
                if outcome.aborted && launch.stop.is_some_and(|it| it.load(Relaxed)) =>
            {
                let cause = Status::OutOfResources.because("it was interrupted");
                running.abandon(&cause);
                Err(cause)
            }
            Ok((outcome, findings)) => {
                let findings =
                    running.finish(findings.into_iter().map(|it| self.with_origin(it)).collect());
                let (printed, aborted) = (outcome.printed, outcome.aborted);
                Ok(Outcome { printed, aborted, is_checked, findings, ..Outcome::default() })
            }
            Err(cause) => {
                running.abandon(&cause);
                Err(cause.into())
            }
        }
    }
}

impl Kernel {
    /// The engine's instructions as text, for a large launch whose groups have the size that the
    /// kernel requires, or else 64 work-items.
    pub fn bytecode(&self) -> Result<String> {
        let (kernel, settings) = (self.prepared()?, self.engine_settings(1));
        on_large_stack(|| Ok(kernel.bytecode(&settings)?))
    }

    pub(crate) fn engine_settings(&self, threads: usize) -> refcl_interp::Settings {
        let settings = self.device().settings();
        refcl_interp::Settings {
            threads,
            sub_group_size: self.sub_group_size(),
            backend: match settings.arithmetic {
                Arithmetic::Simd => Backend::Host,
                Arithmetic::SoftFloat => Backend::SoftFloat,
            },
            isa: match settings.simd {
                Simd::Auto => Isa::best(),
                Simd::Avx2 => Isa::best_of_256_bits(),
                Simd::Portable => Isa::PORTABLE,
            },
            batch_lanes: settings.batch_lanes,
            seed: settings.seed,
            step_limit: settings.step_limit,
            printf_limit: settings.profile.printf_buffer_bytes,
        }
    }
}

impl From<LaunchError> for Error {
    fn from(cause: LaunchError) -> Self {
        Status::OutOfResources.because(cause)
    }
}
