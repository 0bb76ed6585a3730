//! Reports the host program's mistakes, when checks are on.

use std::collections::BTreeMap;

use refcl_checks::{CommandOrder, Finding, Kind, MemoryUse, Past};
use refcl_interp::View;

use super::command::Action;
use super::{Block, Command, Mapping, MemoryObject, Object};
use crate::{Device, Error, Status};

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
            Finding { count, ..Finding::on_host(Kind::Leak, None, message, "") }
        }));
    }

    pub(super) fn launch_enqueued(self, launch: &Command) {
        let uses = uses_of(launch).into_iter();
        self.publish(uses.filter_map(|(memory, used)| memory.root().uses.check_unmapped(&used)));
    }

    pub(super) fn command_starts(self, command: &Command, past: &Past, order: &CommandOrder) {
        let uses = uses_of(command).into_iter().map(|(memory, used)| (&memory.root().uses, used));
        self.publish(order.start(past, uses));
    }
}

/// `CL_INVALID_VALUE` for `InvalidValue`.
fn api_name(status: Status) -> String {
    format!("CL_{}", heck::AsShoutySnakeCase(format!("{status:?}")))
}

fn uses_of(command: &Command) -> Vec<(&MemoryObject, MemoryUse)> {
    fn of_block<'a>(
        block: &'a Block,
        writes: bool,
        name: &str,
    ) -> Option<(&'a MemoryObject, MemoryUse)> {
        Some((block.owner.as_deref()?, block_use(block, writes, name)))
    }
    match &command.0 {
        Action::Copy { from, to } => {
            let name = match (&from.owner, &to.owner) {
                (Some(_), None) => "a read command",
                (None, Some(_)) => "a write command",
                _ => "a copy command",
            };
            of_block(from, false, name).into_iter().chain(of_block(to, true, name)).collect()
        }
        Action::Fill { block, .. } => Vec::from_iter(of_block(block, true, "a fill command")),
        Action::Map(mapping) => {
            Vec::from_iter(mapping.block.owner.as_deref().map(|it| (it, mapping.memory_use())))
        }
        Action::Launch { invocation, memory } => {
            let (kernel, prepared) = (&invocation.kernel, invocation.kernel.with_checks());
            let argument_use = |index: usize, view: &View| {
                let writes = prepared.as_ref().ok()?.instrumentation.may_write(index)?;
                let (name, parameter) = (kernel.name(), &kernel.info().parameters[index].name);
                let user = format!("kernel '{name}' (through '{parameter}')");
                Some(MemoryUse { kernel: Some(name.into()), ..MemoryUse::new(view, writes, user) })
            };
            let uses =
                memory.iter().map(|(index, it)| Some((&**it, argument_use(*index, it.view())?)));
            uses.flatten().collect()
        }
        Action::Nothing | Action::Marker | Action::Barrier | Action::Host(_) => Vec::new(),
    }
}

fn block_use(block: &Block, writes: bool, name: &str) -> MemoryUse {
    let has_gaps = block.rectangle.has_gaps();
    MemoryUse { has_gaps, ..MemoryUse::new(&block.span(), writes, name.into()) }
}

impl Mapping {
    pub(super) fn memory_use(&self) -> MemoryUse {
        block_use(&self.block, self.writes, "a map command")
    }
}
