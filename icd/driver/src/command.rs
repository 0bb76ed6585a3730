//! What a queue can be asked to do.

use std::sync::Arc;

use refcl::internal::Invocation;
use refcl::{Result, ensure};

use crate::exit::{self, PendingLaunch};
use crate::{Block, Event, HostChecks, Mapping, MemoryFlags, MemoryObject};

/// Up to this size, moving the bytes is quicker than waking another thread to move them.
const SMALL_TRANSFER_BYTES: usize = 16 << 10;

pub struct Command(pub(crate) Action);

pub(crate) enum Action {
    /// A migration, for one, which only has to take its turn.
    Nothing,
    /// This and an unmap move nothing either, unless the host has a copy of its own.
    Map(Mapping),
    Unmap(Mapping),
    Marker,
    Barrier,
    /// Some bookkeeping of the driver's own, which is quick and uses no memory.
    Note(Box<dyn FnOnce(&Event) + Send>),
    Copy {
        from: Block,
        to: Block,
    },
    Fill {
        block: Block,
        pattern: Vec<u8>,
    },
    Launch {
        invocation: Invocation,
        /// By parameter. Their destructors wait for the launch.
        memory: Vec<(usize, Arc<MemoryObject>)>,
    },
    Host {
        function: Box<dyn FnOnce() -> Result<()> + Send>,
        /// What it may read and write.
        memory: Vec<Arc<MemoryObject>>,
    },
}

impl Command {
    pub const NOTHING: Self = Self(Action::Nothing);
    /// With no wait list, it waits for all earlier commands.
    pub const MARKER: Self = Self(Action::Marker);
    /// A marker that all later commands wait for.
    pub const BARRIER: Self = Self(Action::Barrier);

    pub fn map(mapping: Mapping) -> Self {
        Self(Action::Map(mapping))
    }

    pub(crate) fn unmap(mapping: Mapping) -> Self {
        Self(Action::Unmap(mapping))
    }

    pub(crate) fn note(act: impl FnOnce(&Event) + Send + 'static) -> Self {
        Self(Action::Note(Box::new(act)))
    }

    /// A read or a write of the host's memory. The blocks must have the same extent.
    pub fn transfer(from: Block, to: Block) -> Result<Self> {
        to.check_is_mutable()?;
        Ok(Self(Action::Copy { from, to }))
    }

    /// As [`Self::transfer`], for blocks that must not overlap.
    pub fn copy(from: Block, to: Block) -> Result<Self> {
        from.check_apart(&to)?;
        Self::transfer(from, to)
    }

    /// The block's rows must be a whole number of patterns long.
    pub fn fill(block: Block, pattern: Vec<u8>) -> Result<Self> {
        block.check_is_mutable()?;
        Ok(Self(Action::Fill { block, pattern }))
    }

    /// Calls the host program, on the queue's thread, to work on `memory`.
    pub fn host(
        memory: Vec<Arc<MemoryObject>>,
        function: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Self {
        Self(Action::Host { function: Box::new(function), memory })
    }

    /// A migration after which the contents are undefined. Only the checks can tell.
    pub fn discard(mut memory: Vec<Arc<MemoryObject>>) -> Self {
        memory.retain(|it| !it.flags.contains(MemoryFlags::IMMUTABLE));
        let views = Vec::from_iter(memory.iter().map(|it| it.view().clone()));
        match memory.iter().any(|it| it.context.device().checks_kernels()) {
            true => Self::host(memory, move || {
                Ok(views.iter().try_for_each(|it| it.forget(0..it.len()))?)
            }),
            false => Self::NOTHING,
        }
    }

    /// Whether the thread that enqueues it should run it, if nothing has to come first.
    pub(crate) fn suits_caller(&self, blocking: bool) -> bool {
        match &self.0 {
            Action::Nothing | Action::Marker | Action::Barrier => true,
            Action::Map(_) | Action::Unmap(_) | Action::Note(_) => true,
            Action::Copy { to: block, .. } | Action::Fill { block, .. } => {
                blocking || block.bytes() <= SMALL_TRANSFER_BYTES
            }
            Action::Launch { .. } | Action::Host { .. } => false,
        }
    }

    pub(crate) fn pending_launch(&self) -> Option<PendingLaunch> {
        let Action::Launch { invocation, .. } = &self.0 else { return None };
        Some(PendingLaunch::new(&invocation.kernel))
    }

    pub(crate) fn objects(&self) -> Vec<Arc<MemoryObject>> {
        match &self.0 {
            Action::Copy { from, to } => from.owner.iter().chain(&to.owner).cloned().collect(),
            Action::Fill { block, .. } => Vec::from_iter(block.owner.clone()),
            Action::Launch { memory, .. } => memory.iter().map(|(_, it)| it.clone()).collect(),
            Action::Host { memory, .. } => memory.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether it may use memory or code that is the host program's own.
    pub(crate) fn needs_host(&self) -> bool {
        let is_hosts = |it: &MemoryObject| it.root().flags.contains(MemoryFlags::USE_HOST_PTR);
        let is_in_host = |block: &Block| block.owner.as_deref().is_none_or(is_hosts);
        match &self.0 {
            Action::Copy { from, to } => is_in_host(from) || is_in_host(to),
            Action::Fill { block, .. } => is_in_host(block),
            Action::Launch { memory, .. } => memory.iter().any(|(_, it)| is_hosts(it)),
            Action::Map(mapping) | Action::Unmap(mapping) => mapping.hosts_copy.is_some(),
            action => matches!(action, Action::Host { .. }),
        }
    }

    pub(crate) fn run(self, event: &Event, pending: Option<PendingLaunch>) -> Result<()> {
        let (context, needs_host) = (&event.context, self.needs_host());
        let perform = || match HostChecks::of(context.device()) {
            Some(checks) => checks.around(self, event, |command| command.perform(event, pending)),
            None => self.perform(event, pending),
        };
        if needs_host { exit::at_host(perform) } else { perform() }
    }

    fn perform(self, event: &Event, pending: Option<PendingLaunch>) -> Result<()> {
        let context = &event.context;
        match self.0 {
            Action::Nothing | Action::Marker | Action::Barrier => {}
            Action::Note(act) => act(event),
            Action::Map(mapping) => mapping.open(context)?,
            Action::Unmap(mapping) => mapping.close(),
            Action::Copy { from, to } => to.copy_from(&from),
            Action::Fill { block, pattern } => block.fill(&pattern),
            Action::Launch { ref invocation, ref memory } => {
                let outcome = match HostChecks::of(context.device()) {
                    Some(checks) => checks.execute(invocation, memory, event)?,
                    None => invocation.execute()?,
                };
                if !outcome.printed.is_empty() {
                    context.host.print(&outcome.printed);
                }
                drop(pending);
                let name = invocation.kernel.name();
                ensure!(
                    !outcome.aborted,
                    OutOfResources,
                    "a fault ended the kernel '{name}' early"
                );
            }
            Action::Host { function, memory } => {
                memory
                    .iter()
                    .filter(|_| context.device().checks_kernels())
                    .for_each(|it| it.view().expose());
                function()?;
            }
        }
        Ok(())
    }
}
