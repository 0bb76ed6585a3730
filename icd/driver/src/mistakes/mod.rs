//! Reports the host program's mistakes, when checks are on.

mod flush;
mod late;
mod watch;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use flush::Flushes;
pub(crate) use late::LateTransfers;
use refcl::internal::Invocation;
use refcl::{Device, Error, Outcome, Result, Status};
use refcl_checks::{Finding, How, Kind, MemoryUse, Past, Region, UseHistory};
use refcl_interp::{Argument, View};
pub(crate) use watch::{Claim, Watch, Watched};

use crate::command::Action;
use crate::{Block, Command, Context, Event, Mapping, MemoryObject, Object, Queue};

/// How the error ends for a query that programs try on every device, to see whether it answers.
pub const VENDORS_QUERY: &str = "is a query of another vendor";

/// What a command or a user event has to do with the host's memory, until it is finished.
#[derive(Clone, Default)]
pub(crate) struct Loan {
    /// Whether it is a read or a write that does not block.
    is_late: bool,
    source_fingerprint: Option<u64>,
    _hold: Option<late::Hold>,
}

impl Loan {
    pub fn of_user_event(context: &Context) -> Self {
        Self { _hold: Some(context.late.hold()), ..Self::default() }
    }
}

#[derive(Clone, Copy)]
pub struct HostChecks<'a>(&'a Device);

impl<'a> HostChecks<'a> {
    /// None if checks are off.
    pub fn of(device: &'a Device) -> Option<Self> {
        device.settings().check.then_some(Self(device))
    }

    fn publish(self, findings: impl IntoIterator<Item = Finding>) {
        self.0.reporter().publish(findings.into_iter().collect());
    }

    pub fn call_failed(self, function: &str, error: &Error) {
        // Asking for each type of device in turn breaks no rule, nor does waiting for a failure.
        if !matches!(
            error.status,
            Status::DeviceNotFound | Status::ExecStatusErrorForEventsInWaitList
        ) && !error.message.ends_with(VENDORS_QUERY)
        {
            self.0.reporter().read_label();
            let rule = error.message.lines().next().unwrap_or_default();
            let message = format!("{function} fails with {}: {rule}", api_name(error.status));
            self.publish([Finding::on_host(Kind::ApiError, None, message, "")]);
        }
    }

    pub fn released<T: Object>(self) {
        let message = format!("the handle of a released {} is used again", T::NOUN);
        let help = "release each object once, after the last call that names or needs it";
        self.publish([Finding::on_host(Kind::ReleasedObject, None, message, help)]);
    }

    /// `verb` says what the host does with the memory.
    pub(crate) fn uses_freed(self, verb: &str) {
        let message = format!("the host {verb} shared memory that has been freed");
        let help = "free each allocation once, when the last command that uses it is complete";
        self.publish([Finding::on_host(Kind::InvalidPointer, None, message, help)]);
    }

    /// A free that does not wait is like a write of all the memory that the host makes just now. It
    /// conflicts with every user that the host has not waited for, even one that is yet to start.
    pub(crate) fn frees(self, context: &Context, region: Region) {
        let (past, user) = (Past::default(), "clMemFreeINTEL".into());
        let used = MemoryUse { region, writes: true, how: How::Frees, user, kernel: None };
        context.order.enqueue(&past);
        self.publish(context.order.start(&past, vec![(None, used)]));
        context.order.host.include(&past);
    }

    /// `what` was done twice, with no `other` between.
    pub(crate) fn semaphore_repeats(self, what: &str, other: &str) {
        let message = format!("the host enqueues two {what} a semaphore with no {other} between");
        let help = "a binary semaphore does not count: alternate the two, or use one for each";
        self.publish([Finding::on_host(Kind::Semaphore, None, message, help)]);
    }

    pub(crate) fn endless_semaphore_wait(self, cause: &str) {
        let help = "enqueue a signal of the semaphore before each wait for it";
        self.publish([Finding::on_host(Kind::Semaphore, None, cause.into(), help)]);
    }

    /// For when a run of a command buffer starts with `opening`. The run before ends with `last`.
    pub(crate) fn buffer_runs_again(self, opening: &Event, last: &Event) {
        if !last.past.command().is_some_and(|it| opening.past.has(it)) {
            let message = "two runs of one command buffer are in no defined order".into();
            let help = "make one wait for the other, or create it with \
                        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR";
            self.publish([Finding::on_host(Kind::UnorderedCommands, None, message, help)]);
        }
    }

    pub(crate) fn adds_work_groups(self, kernel: &str, groups: u64, most: u64) {
        let message = format!(
            "an update gives kernel '{kernel}' {groups} work-groups, though it was asserted to \
             need no more than {most}"
        );
        let help = "record the launch with the most work-groups that it will have";
        self.publish([Finding::on_host(Kind::FalseAssumption, Some(kernel), message, help)]);
    }

    /// Takes the kind of each object that is left at exit.
    pub fn leaked(self, nouns: impl Iterator<Item = &'static str>) {
        let mut counts = BTreeMap::new();
        nouns.for_each(|noun| *counts.entry(noun).or_insert(0) += 1);
        self.publish(counts.into_iter().map(|(noun, count)| {
            let objects =
                if count == 1 { format!("1 {noun} is") } else { format!("{count} {noun}s are") };
            let message = format!("{objects} never released");
            let mut finding = Finding::on_host(Kind::Leak, None, message, "");
            finding.count = count;
            finding
        }));
    }

    pub(crate) fn loan(self, command: &Command, context: &Context, blocking: bool) -> Loan {
        let is_hosts = |it: &Block| {
            it.owner.is_none() && context.find_shared(it.span().host_pointer().addr()).is_none()
        };
        let (is_late, source) = match &command.0 {
            Action::Copy { from, to } if !blocking && is_hosts(from) => {
                (to.owner.is_some(), Some(from))
            }
            // An array that the device has a copy of is watched already.
            Action::Copy { from, to } if !blocking && is_hosts(to) => {
                (from.owner.as_ref().is_some_and(|it| it.hosts_copy.is_none()), None)
            }
            _ => (false, None),
        };
        let may_write_host =
            source.is_none() && (command.needs_host() || matches!(command.0, Action::Map(_)));
        Loan {
            is_late,
            source_fingerprint: source
                .filter(|_| is_late)
                .and_then(|it| context.late.early_fingerprint(it)),
            _hold: (may_write_host || !is_late && source.is_some()).then(|| context.late.hold()),
        }
    }

    pub(crate) fn enqueued(self, event: &Event) {
        self.0.reporter().read_label();
        event.context.order.enqueue(&event.past);
    }

    pub(crate) fn waits_for(self, event: &Event, wait_list: &[Arc<Event>]) {
        event.queue.iter().for_each(|queue| queue.flushes.note_wait_list(event, wait_list));
    }

    /// Has `perform` run a command, unless that is a read whose data is to arrive later.
    pub(crate) fn around(
        self,
        command: Command,
        event: &Event,
        perform: impl FnOnce(Command) -> Result<()>,
    ) -> Result<()> {
        let (context, loan) = (&event.context, event.loan());
        let settle = |is_due: &dyn Fn(&late::Transfer) -> bool| {
            self.publish(context.late.settle(context, is_due))
        };
        match &command.0 {
            Action::Nothing | Action::Marker | Action::Barrier | Action::Note(_) => {}
            Action::Copy { from, to } if command.needs_host() => {
                settle(&|it| it.host.overlaps(from) || it.host.overlaps(to))
            }
            // Through shared memory a kernel can tell the host that earlier commands are complete.
            Action::Launch { invocation, .. } if invocation.indirect.is_empty() => {}
            Action::Copy { .. } | Action::Fill { .. } if !command.needs_host() => {}
            _ => settle(&|it| event.past.has(it.command)),
        }
        let mut uses = watch::uses_of(&command, context);
        self.publish(Vec::from_iter(uses.iter().filter_map(watch::Use::begin)));
        let is_deferred = match (&command.0, event.past.command().filter(|_| loan.is_late)) {
            (Action::Copy { from, to }, Some(id)) if to.owner.is_some() => {
                context.late.add_write(id, from, to, loan.source_fingerprint);
                false
            }
            (Action::Copy { from, to }, Some(id)) => LateTransfers::add_read(context, id, from, to),
            _ => false,
        };
        // A destructor may free the memory, so the objects must outlive the uses.
        let _objects = command.objects();
        let (mapped, unmapped) = match &command.0 {
            Action::Map(mapping) => (Some(mapping.clone()), None),
            Action::Unmap(mapping) => (None, Some(mapping.clone())),
            _ => (None, None),
        };
        let result = if is_deferred { Ok(()) } else { perform(command) };
        mapped
            .iter()
            .zip(uses.pop_if(|_| mapped.is_some()))
            .for_each(|(it, used)| it.begin_claim(used));
        uses.iter().for_each(watch::Use::end);
        self.publish(unmapped.and_then(|mapping| mapping.end_claim()));
        result
    }

    /// For when the host has learnt that some commands are complete.
    pub(crate) fn host_learns(self, context: &Context) {
        self.publish(context.late.settle(context, |it| context.order.host.has(it.command)));
    }

    pub(crate) fn waited_for(self, queue: &Queue, number: u64) {
        self.publish(queue.flushes.after_wait(number));
    }

    pub(crate) fn polled_without_flush(self, queue: &Queue) {
        queue.flush();
        self.publish([flush::missing_flush("the host polls an event whose queue was not flushed")]);
    }

    pub(crate) fn memory_ends(self, memory: &MemoryObject, watch: Option<&Watch>) {
        // A destructor is a way to learn that the object's commands are complete.
        if !memory.destructors.is_empty() {
            let context = &memory.context;
            self.publish(
                context.late.settle(context, |it| std::ptr::eq(it.memory.as_ptr(), memory)),
            );
        }
        self.publish(watch.and_then(Watch::unread_results));
    }

    pub(crate) fn command_starts(self, command: &Command, event: &Event) {
        let context = &event.context;
        let findings = context.order.start(&event.past, uses_of(command, context));
        // A command that is sure to come after the free has no conflict of order with it.
        if findings.is_empty() && event.footprint.given.iter().any(|&it| context.is_freed(it)) {
            self.uses_freed("lets a command run on");
        }
        self.publish(findings);
    }

    /// Runs a launch, and then checks its order for the shared memory that it has used.
    pub(crate) fn execute(
        self,
        invocation: &Invocation,
        memory: &[(usize, Arc<MemoryObject>)],
        event: &Event,
    ) -> Result<Outcome> {
        let is_shared = |&index: &usize| {
            matches!(invocation.arguments[index], Argument::Buffer { .. })
                && memory.iter().all(|it| it.0 != index)
        };
        let shared = Vec::from_iter((0..invocation.arguments.len()).filter(is_shared));
        let may_use = !shared.is_empty() || !invocation.indirect.is_empty();
        let (outcome, uses) = invocation.execute_noting_uses(may_use.then_some(&shared))?;
        self.publish(event.context.order.end(&event.past, uses));
        Ok(outcome)
    }

    /// A command that fails without running uses no memory.
    pub(crate) fn cancelled(self, command: &Command, past: &Past, context: &Context) {
        if let Action::Map(mapping) = &command.0 {
            mapping.command.cancel();
        }
        context.order.start(past, Vec::new());
    }
}

/// `CL_INVALID_VALUE` for `InvalidValue`.
fn api_name(status: Status) -> String {
    format!("CL_{}", heck::AsShoutySnakeCase(format!("{status:?}")))
}

/// With the history of its memory object, or none for host and shared virtual memory.
type Use<'a> = (Option<&'a UseHistory>, MemoryUse);

fn uses_of<'a>(command: &'a Command, context: &Context) -> Vec<Use<'a>> {
    let of_mapping = |Mapping { block, writes, .. }: &'a Mapping, how| {
        let (history, used) = block_use(block, *writes, how, "a map command");
        // Fine-grained memory may be used while it is mapped.
        let counts =
            history.is_some() || context.is_coarse_grained(block.span().host_pointer().addr());
        Vec::from_iter(counts.then_some((history, used)))
    };
    match &command.0 {
        Action::Copy { from, to } => {
            let (name, reading, writing) = match (&from.owner, &to.owner) {
                (Some(_), None) => ("a read command", How::Wholly, How::ForHost),
                (None, Some(_)) => ("a write command", How::ForHost, How::Wholly),
                _ => ("a copy command", How::Wholly, How::Wholly),
            };
            vec![block_use(from, false, reading, name), block_use(to, true, writing, name)]
        }
        Action::Fill { block, .. } => vec![block_use(block, true, How::Wholly, "a fill command")],
        Action::Map(mapping) => of_mapping(mapping, How::Maps(mapping.command.clone())),
        Action::Unmap(mapping) => of_mapping(mapping, How::Unmaps(mapping.command.clone())),
        Action::Launch { invocation, memory } => {
            let indices = 0..invocation.arguments.len();
            indices.filter_map(|index| argument_use(invocation, memory, index)).collect()
        }
        Action::Nothing
        | Action::Marker
        | Action::Barrier
        | Action::Note(_)
        | Action::Host { .. } => Vec::new(),
    }
}

fn history_of(memory: &MemoryObject) -> Option<&UseHistory> {
    let root = memory.root();
    root.shared_allocation().is_none().then_some(&root.uses)
}

fn block_use<'a>(block: &'a Block, writes: bool, how: How, name: &str) -> Use<'a> {
    let used = MemoryUse { region: block.region(), writes, how, user: name.into(), kernel: None };
    (block.owner.as_deref().and_then(history_of), used)
}

fn argument_use<'a>(
    invocation @ Invocation { kernel, arguments, .. }: &Invocation,
    memory: &'a [(usize, Arc<MemoryObject>)],
    index: usize,
) -> Option<Use<'a>> {
    let whole = |view: &View| Region::linear(view.host_pointer().addr(), view.len());
    let (history, region, how) = match (memory.iter().find(|it| it.0 == index), &arguments[index]) {
        // Its address stands for any part of it.
        (Some((_, object)), _) if object.device_address().is_some() && object.parent.is_none() => {
            (history_of(object), whole(object.view()), How::Partly)
        }
        (Some((_, object)), _) => (history_of(object), whole(object.view()), How::Wholly),
        (None, Argument::Buffer { view, .. }) => (None, whole(view), How::Partly),
        _ => return None,
    };
    if !kernel.device().checks(kernel.name()).standard {
        return None;
    }
    let writes = invocation.may_write(refcl_interp::Origin::Parameter(index));
    let (user, kernel) = (invocation.user(Some(index)), Some(kernel.name().into()));
    Some((history, MemoryUse { region, writes, how, user, kernel }))
}
