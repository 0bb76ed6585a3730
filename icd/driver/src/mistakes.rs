//! Reports the host program's mistakes, when checks are on.

use std::collections::BTreeMap;
use std::sync::Arc;

use refcl::internal::Invocation;
use refcl::{Device, Error, Status};
use refcl_checks::{Finding, How, Kind, MemoryUse, Past, Region, UseHistory};
use refcl_interp::{Argument, View};

use crate::command::Action;
use crate::{Block, Command, Context, Mapping, MemoryObject, Object};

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
        ) {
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

    pub(crate) fn command_starts(self, command: &Command, past: &Past, context: &Context) {
        self.publish(context.order.start(past, uses_of(command, context)));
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
        Action::Nothing | Action::Marker | Action::Barrier | Action::Host(_) => Vec::new(),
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
    Invocation { kernel, arguments, .. }: &Invocation,
    memory: &'a [(usize, Arc<MemoryObject>)],
    index: usize,
) -> Option<Use<'a>> {
    let whole = |view: &View| Region::linear(view.host_pointer().addr(), view.len());
    let (history, region, how) = match (memory.iter().find(|it| it.0 == index), &arguments[index]) {
        (Some((_, object)), _) => (history_of(object), whole(object.view()), How::Wholly),
        (None, Argument::Buffer { view, .. }) => (None, whole(view), How::Partly),
        _ => return None,
    };
    let prepared =
        kernel.prepared().ok().filter(|_| kernel.device().checks(kernel.name()).standard)?;
    let writes = prepared.pointers().may_write(refcl_interp::Origin::Parameter(index));
    let (name, parameter) = (kernel.name(), &kernel.info().parameters[index].name);
    let user = format!("kernel '{name}' (through '{parameter}')");
    Some((history, MemoryUse { region, writes, how, user, kernel: Some(name.into()) }))
}
