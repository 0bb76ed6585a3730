//! Runs a launch that is bound to its program, and judges what it leaves in memory. If the device
//! makes a page, the results go on that too.

use refcl_explain::add_results_to;
use refcl_explain::results::{FlowProbes, ResultSheet, ShownResults};
use refcl_ir::passes::{self, Level};
use refcl_launch::{BufferResult, Difference, Launch, Storage};

use crate::replay::Replay;
use crate::stack::on_large_stack;
use crate::{Error, Outcome, Program, Result, Status};

#[derive(Clone, Debug)]
pub struct Results {
    pub launch: Launch,
    /// What each of the launch's storages holds afterwards.
    pub storages: Vec<Storage>,
    pub outcome: Outcome,
    /// One for each of [`Launch::memories`].
    differences: Vec<Option<Difference>>,
}

impl Results {
    /// Runs the launch, which must have been bound to the program's module. An error is `refused` if
    /// the device cannot take such a launch, and else comes from running it.
    pub fn of<E: From<Error>>(
        program: &Program,
        launch: Launch,
        refused: impl FnOnce(Error) -> E,
    ) -> Result<Self, E> {
        let (outcome, storages) = Replay::new(program, &launch).map_err(refused)?.run()?;
        let mut results =
            Self { differences: launch.differences(&storages), launch, storages, outcome };
        results.put_on_pages(program);
        Ok(results)
    }

    pub fn buffers(&self) -> impl Iterator<Item = BufferResult<'_>> {
        let memories = self.launch.memories().zip(&self.differences);
        memories.map(|((binding, memory), difference)| BufferResult {
            binding,
            memory,
            before: memory.bytes(&self.launch.storages),
            bytes: memory.bytes(&self.storages),
            difference: difference.as_ref(),
        })
    }

    /// Empty if the launch ran to its end and all is as expected. Findings are not among them.
    pub fn complaints(&self) -> Vec<String> {
        let early_end = self.outcome.aborted.then(|| "the launch ended early".into());
        self.buffers().filter_map(|buffer| buffer.complaint()).chain(early_end).collect()
    }

    /// On the page in a file, and on the one that the launch gave back.
    fn put_on_pages(&mut self, program: &Program) {
        let (device, buffers) = (program.device(), Vec::from_iter(self.buffers()));
        let mut shown = ShownResults::verdict(&buffers, self.outcome.aborted);
        let file = device.page();
        if self.outcome.explanation.page.is_some() || file.is_some_and(|it| it.wants_detail(&shown))
        {
            let mut sheet = ResultSheet::new(&self.launch, &buffers);
            if let Err(cause) = on_large_stack(|| self.follow(program, &mut sheet)) {
                sheet.leave_unfollowed(&cause.message);
            }
            shown = shown.with_detail(sheet);
        }
        if let Some(Err(problem)) = file.map(|page| page.add_results(&shown)) {
            self.outcome.findings.extend(device.reporter().cannot_write(&problem));
        }
        self.outcome.explanation.page.iter_mut().for_each(|page| add_results_to(page, &shown));
    }

    /// Runs the launch again, to learn where its results came from. An error is why that cannot be done.
    fn follow(&self, program: &Program, sheet: &mut ResultSheet) -> Result<()> {
        let kernel = program.kernel(&self.launch.kernel)?;
        let impossible = |cause: &dyn std::fmt::Display| Status::InvalidOperation.because(cause);
        if self.outcome.aborted {
            return Err(impossible(&"the launch ended early"));
        }
        if kernel.uses_device_queues() {
            return Err(impossible(&"the kernel uses device queues"));
        }
        // As the explained run had it, so that its lanes go in the same order.
        let module = program.module();
        let function = passes::prepare(module, kernel.function_id(), Level::Debug);
        let mut function =
            passes::forward_variables(module, function.map_err(|it| impossible(&it))?);
        let probes = FlowProbes::instrument(&mut function, module);
        loop {
            let fresh = if program.has_state() { program.reloaded()? } else { program.clone() };
            let replay = Replay::new(&fresh, &self.launch)?;
            let follow = |run: &refcl_interp::Launch, storages: &[&_]| {
                Ok(sheet.follow(run, storages, &probes)?)
            };
            if !replay.substitute(function.clone(), 1, follow)? {
                return Ok(());
            }
        }
    }
}
