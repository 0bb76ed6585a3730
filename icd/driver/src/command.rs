//! What a queue can be asked to do.

use std::sync::Arc;

use refcl::internal::Invocation;
use refcl::{Result, ensure};

use crate::exit::{self, PendingLaunch};
use crate::{Block, Context, Mapping, MemoryFlags, MemoryObject};

/// Up to this size, moving the bytes is quicker than waking another thread to move them.
const SMALL_TRANSFER_BYTES: usize = 16 << 10;

pub struct Command(pub(crate) Action);

pub(crate) enum Action {
    /// A migration, for one, which only has to take its turn.
    Nothing,
    /// This and an unmap move nothing either, as the host and the device share the bytes.
    Map(Mapping),
    Unmap(Mapping),
    Marker,
    Barrier,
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
    Host(Box<dyn FnOnce() -> Result<()> + Send>),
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

    /// A read or a write of the host's memory. The blocks must have the same extent.
    pub fn transfer(from: Block, to: Block) -> Self {
        Self(Action::Copy { from, to })
    }

    /// As [`Self::transfer`], for blocks that must not overlap.
    pub fn copy(from: Block, to: Block) -> Result<Self> {
        from.check_apart(&to)?;
        Ok(Self::transfer(from, to))
    }

    /// The block's rows must be a whole number of patterns long.
    pub fn fill(block: Block, pattern: Vec<u8>) -> Self {
        Self(Action::Fill { block, pattern })
    }

    /// Calls the host program, on the queue's thread.
    pub fn host(function: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        Self(Action::Host(Box::new(function)))
    }

    /// Whether the thread that enqueues it should run it, if nothing has to come first.
    pub(crate) fn suits_caller(&self, blocking: bool) -> bool {
        match &self.0 {
            Action::Nothing | Action::Marker | Action::Barrier => true,
            Action::Map(_) | Action::Unmap(_) => true,
            Action::Copy { to: block, .. } | Action::Fill { block, .. } => {
                blocking || block.bytes() <= SMALL_TRANSFER_BYTES
            }
            Action::Launch { .. } | Action::Host(_) => false,
        }
    }

    pub(crate) fn pending_launch(&self) -> Option<PendingLaunch> {
        let Action::Launch { invocation, .. } = &self.0 else { return None };
        Some(PendingLaunch::new(&invocation.kernel))
    }

    /// Whether it may use memory or code that is the host program's own.
    fn needs_host(&self) -> bool {
        let is_hosts = |it: &MemoryObject| it.root().flags.contains(MemoryFlags::USE_HOST_PTR);
        let is_in_host = |block: &Block| block.owner.as_deref().is_none_or(is_hosts);
        match &self.0 {
            Action::Copy { from, to } => is_in_host(from) || is_in_host(to),
            Action::Fill { block, .. } => is_in_host(block),
            Action::Launch { memory, .. } => memory.iter().any(|(_, it)| is_hosts(it)),
            action => matches!(action, Action::Host(_)),
        }
    }

    pub(crate) fn run(self, context: &Context, pending: Option<PendingLaunch>) -> Result<()> {
        match self.needs_host() {
            true => exit::at_host(|| self.perform(context, pending)),
            false => self.perform(context, pending),
        }
    }

    fn perform(self, context: &Context, pending: Option<PendingLaunch>) -> Result<()> {
        match self.0 {
            Action::Nothing | Action::Marker | Action::Barrier => {}
            Action::Map(_) | Action::Unmap(_) => {}
            Action::Copy { from, to } => to.copy_from(&from),
            Action::Fill { block, pattern } => block.fill(&pattern),
            Action::Launch { ref invocation, .. } => {
                let outcome = invocation.execute()?;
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
            Action::Host(function) => function()?,
        }
        Ok(())
    }
}
