//! Device-side enqueue: runs a launch of the host's together with all that descends from it.
//!
//! The launches of such a *family* run one after another, each to its end. While one runs, [`calls`]
//! carries out what its work-items ask of the device queues, in the order of the batches' turns, and
//! [`schedule`] keeps the commands and their events. Starting a child only when its parent has ended
//! is legal whatever its flags, and nothing here depends on the threads, so results are repeatable.
//!
//! A child is an [`Invocation`] like any other, and so is checked, traced and explained as one.

mod calls;
mod refusal;
mod schedule;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use refcl_builtins::types::AddressSpace;
use refcl_checks::{CommandOrder, Finding, ParentWatch, SeenUses};
use refcl_interp::{Argument, Launch, Observer, Shared, SharedMemory};

use crate::execute::Invocation;
use crate::prepare::Prepared;
use crate::{Outcome, Permission, Result};
use calls::Calls;
use schedule::{Child, Forebears, Id, ROOT, Schedule};

/// The device queues that a launch can use. Kernels know each by a number, which is never zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceQueues {
    /// Zero if there is none.
    pub default: u64,
    /// In bytes.
    pub sizes: BTreeMap<u64, u32>,
}

impl DeviceQueues {
    pub const PREFERRED_BYTES: u32 = 4 << 20;
    pub const MAX_BYTES: u32 = 16 << 20;
    /// How many events the kernels of one family may hold at once.
    pub const MAX_EVENTS: u32 = 1 << 16;
    /// The one queue that there is where no host program makes any.
    pub(crate) const STANDARD: u64 = 1;
}

impl Default for DeviceQueues {
    fn default() -> Self {
        Self { default: Self::STANDARD, sizes: [(Self::STANDARD, Self::MAX_BYTES)].into() }
    }
}

pub(crate) struct Family<'a> {
    root: &'a Invocation,
    /// What a child may reach by an address that it loads.
    memory: SharedMemory,
    schedule: Mutex<Schedule>,
    order: CommandOrder,
}

impl<'a> Family<'a> {
    pub fn new(root: &'a Invocation) -> Self {
        let schedule = Mutex::new(Schedule::new(root.queues.sizes.clone()));
        Self { root, memory: memory_of(root), schedule, order: CommandOrder::default() }
    }

    /// `observers` watch the host's launch alone.
    pub fn run(
        &self,
        prepared: &Prepared,
        launch: &Launch,
        observers: &[&dyn Observer],
    ) -> Result<Outcome> {
        let mut whole =
            self.run_member(ROOT, self.root, prepared, launch, observers, &Forebears::default())?;
        self.schedule.lock().end(ROOT, self.root.range);
        while !whole.aborted {
            let Some((id, child)) = self.schedule.lock().start_next() else { break };
            let outcome = self.run_child(id, &child, whole.printed.len())?;
            self.schedule.lock().end(id, child.invocation.range);
            whole.printed.extend(outcome.printed);
            whole.aborted = outcome.aborted;
            whole.add_findings(outcome.findings);
        }
        if !whole.aborted {
            let (schedule, device) = (self.schedule.lock(), self.root.kernel.device());
            let leak = schedule.leak().filter(|_| device.checks_kernels());
            whole.add_findings(self.publish(schedule.deadlock().or(leak)));
            whole.aborted = !schedule.has_succeeded();
            whole.filled_queue = schedule.has_filled_queue;
        }
        Ok(whole)
    }

    fn run_child(&self, id: Id, child: &Child, printed_bytes: usize) -> Result<Outcome> {
        let Child { invocation, past, forebears } = child;
        let kernel = &invocation.kernel;
        let prepared = invocation.prepare(kernel.device().checks_for_launch(kernel))?;
        let mut launch = invocation.engine_launch(prepared)?;
        launch.settings.printf_limit = launch.settings.printf_limit.saturating_sub(printed_bytes);
        if !prepared.checks.standard {
            return self.run_member(id, invocation, prepared, &launch, &[], forebears);
        }

        self.order.start(past, Vec::new());
        let seen = SeenUses::new(&launch, None);
        let mut outcome =
            self.run_member(id, invocation, prepared, &launch, &[&seen], forebears)?;
        let uses = seen.into_uses(kernel.name(), |parameter| invocation.user(parameter));
        let with_parent = forebears.conflicts(kernel.name(), &uses);
        let conflicts = with_parent.into_iter().chain(self.order.end_on_device(past, uses));
        outcome.add_findings(self.publish(conflicts.map(|it| invocation.with_origin(it))));
        Ok(outcome)
    }

    fn run_member(
        &self,
        id: Id,
        invocation: &Invocation,
        prepared: &Prepared,
        launch: &Launch,
        observers: &[&dyn Observer],
        forebears: &Forebears,
    ) -> Result<Outcome> {
        if !prepared.uses_queues {
            return invocation.run_covered(prepared, launch, observers);
        }
        let calls = Calls::new(self, id, launch);
        let watch = prepared.checks.standard.then(|| ParentWatch::new(launch));
        let mut observers = [observers, &[&calls]].concat();
        observers.extend(watch.iter().map(|it| it as &dyn Observer));
        let mut outcome = invocation.run_covered(prepared, launch, &observers)?;

        let findings = calls.into_findings(prepared.checks.standard);
        outcome.add_findings(self.publish(findings.map(|it| invocation.with_origin(it))));
        let mut schedule = self.schedule.lock();
        schedule.give_to_children(watch.and_then(ParentWatch::finish).map(Arc::new), forebears);
        outcome.aborted |= schedule.is_past_limit;
        Ok(outcome)
    }

    fn publish(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        self.root.kernel.device().reporter().publish(Vec::from_iter(findings))
    }
}

impl Outcome {
    fn add_findings(&mut self, findings: Vec<Finding>) {
        if !findings.is_empty() {
            self.findings = Finding::merge(self.findings.drain(..).chain(findings));
        }
    }
}

/// A block may capture a struct with pointers in it, and in SPIR-V all that it captures is one. They
/// may lead to whatever the host's launch could reach: its arguments and the program's variables too.
fn memory_of(root: &Invocation) -> SharedMemory {
    let buffers = root.arguments.iter().filter_map(|argument| match argument {
        Argument::Buffer { view, permission, .. } => Some((view, *permission)),
        _ => None,
    });
    let program = &root.kernel.program;
    let variables = program.module().globals.iter().filter_map(|(id, global)| {
        let is_constant = global.space == AddressSpace::Constant;
        let permission = if is_constant { Permission::ReadOnly } else { Permission::ReadWrite };
        Some((program.0.memory.variable(id)?, permission))
    });
    let mut views = Vec::from_iter(buffers.chain(variables));
    views.sort_by_key(|(view, _)| (view.address(), Reverse(view.len())));

    let mut memory = root.indirect.clone();
    for (view, permission) in views {
        let end = |view: &refcl_interp::View| view.address() + view.len() as u64;
        let holder = memory.find(view.address()).filter(|it| end(&it.view) >= end(view)).cloned();
        let holder = holder.unwrap_or_else(|| Shared { view: view.clone(), permission, class: 0 });
        memory.named.insert(holder.view.address(), holder.view.clone());
        memory.insert(holder);
    }
    memory
}
