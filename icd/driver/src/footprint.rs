//! The shared allocations that a command may use. A blocking free waits by this, and a check finds
//! by it that a command's memory was freed while the command waited.

use refcl_interp::{Argument, Shared, View};

use crate::command::Action;
use crate::{Block, Command};

/// Each list has a host address in each of its allocations.
#[derive(Default)]
pub(crate) struct Footprint {
    /// What it copies or fills, or takes as arguments.
    pub given: Vec<u64>,
    /// What a kernel is allowed to reach besides, and need not.
    declared: Vec<u64>,
    open_classes: u8,
}

impl Footprint {
    pub fn of(command: &Command) -> Self {
        let address = |view: &View| view.is_shared_with_host().then(|| view.address());
        let of_blocks = |blocks: &[&Block]| Self {
            given: blocks.iter().filter_map(|it| address(&it.span())).collect(),
            ..Self::default()
        };
        match &command.0 {
            Action::Copy { from, to } => of_blocks(&[from, to]),
            Action::Fill { block, .. } => of_blocks(&[block]),
            Action::Launch { invocation, .. } => {
                let given = invocation.arguments.iter().filter_map(|argument| match argument {
                    Argument::Buffer { view, .. } | Argument::Image { view, .. } => address(view),
                    _ => None,
                });
                Self {
                    given: given.collect(),
                    declared: invocation.indirect.named.values().filter_map(address).collect(),
                    open_classes: invocation.indirect.open_classes,
                }
            }
            _ => Self::default(),
        }
    }

    pub fn has(&self, Shared { view, class, .. }: &Shared) -> bool {
        let range = view.address()..view.address() + view.len() as u64;
        self.open_classes & class != 0
            || self.given.iter().chain(&self.declared).any(|it| range.contains(it))
    }
}
