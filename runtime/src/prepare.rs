//! Makes a kernel ready for the engine, with the checks that a launch of it is to have.

use std::sync::OnceLock;

use refcl_checks::{Checks, Instrumentation};
use refcl_explain::{Outline, TraceProbes};
use refcl_ir::passes::{self, Level};

use crate::stack::on_large_stack;
use crate::{Kernel, Result, Status};

#[derive(Debug)]
pub(crate) struct Prepared {
    pub kernel: refcl_interp::Kernel,
    pub checks: Checks,
    pub instrumentation: Instrumentation,
    pub uses_queues: bool,
    /// Only if the kernel is to be explained.
    pub outline: Option<Outline>,
    /// Only if launches are traced.
    pub trace_probes: Option<TraceProbes>,
}

/// A kernel without checks, with them, and with them for memory that is partly unwritten. Each is
/// made when it is first needed, as most programs launch few of their kernels.
#[derive(Debug, Default)]
pub(crate) struct Preparations([OnceLock<Result<Prepared>>; 3]);

impl Kernel {
    /// The kernel as the engine runs it, with its calls inlined.
    #[doc(hidden)]
    pub fn prepared(&self) -> Result<&refcl_interp::Kernel> {
        Ok(&self.with_checks(self.device().checks(self.name()))?.kernel)
    }

    /// Whether it calls any function of device-side enqueue.
    #[doc(hidden)]
    pub fn uses_device_queues(&self) -> bool {
        self.with_checks(self.device().checks(self.name())).is_ok_and(|it| it.uses_queues)
    }

    /// `checks` are none, or else the device's.
    pub(crate) fn with_checks(&self, checks: Checks) -> Result<&Prepared> {
        let Preparations(all) = &self.program.0.kernels[self.index].preparations;
        let known = &all[usize::from(checks.any()) + usize::from(checks.unwritten_memory)];
        known.get_or_init(|| on_large_stack(|| self.prepare(checks))).as_ref().map_err(Clone::clone)
    }

    fn prepare(&self, checks: Checks) -> Result<Prepared> {
        let (loaded, settings) = (&self.program.0, self.device().settings());
        let module = loaded.coverage.as_ref().map_or(&**self.program.module(), |it| &it.module);
        let at = |level| {
            passes::prepare(module, loaded.kernels[self.index].function, level)
                .map_err(|cause| Status::OutOfResources.because(cause))
        };
        let optimize = settings.optimize && settings.trace.is_none();
        let explainer = self.device().explainer(self.name());
        let is_explained = explainer.is_some();
        let follows_source = is_explained || settings.trace.is_some() && settings.trace_operations;
        let mut function = at(match (follows_source, optimize) {
            (true, _) => Level::Debug,
            (false, true) if checks.any() => Level::Unrolled,
            (false, true) => Level::Full,
            (false, false) => Level::Checked,
        })?;
        let outline = is_explained.then(|| Outline::instrument(&mut function, module));
        // A trace tells of the reads of variables too, and the debugger may stop at one.
        if explainer.is_some_and(|it| !it.debugs()) && settings.trace.is_none() {
            function = passes::forward_variables(module, function);
        }
        let trace_probes = (settings.trace.is_some())
            .then(|| TraceProbes::instrument(&mut function, settings.trace_operations));
        let lifted = (follows_source && checks.standard).then(|| at(Level::Checked)).transpose()?;
        let instrumentation =
            Instrumentation::apply(&mut function, lifted.as_ref(), module, checks);
        let uses_queues = function.insts.values().any(|it| matches!(it.op, refcl_ir::Op::Queue(_)));
        let kernel = refcl_interp::Kernel::new(loaded.memory.clone(), function);
        Ok(Prepared { kernel, checks, instrumentation, uses_queues, outline, trace_probes })
    }
}
