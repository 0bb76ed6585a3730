//! Finds commands that use the same memory with nothing to order them, and commands that use memory
//! while it is mapped.
//!
//! This is race detection by vector clocks, as in Djit+ (Pozniansky and Schuster, 2003), with
//! commands for threads. Each command has a [`Past`]: the commands that the program has made sure
//! are finished before it starts. As it starts, it is compared with the [`UseHistory`] of its
//! memory, and a conflicting use that is not in its past is a fault. Whichever of two unordered
//! commands starts second finds the other, so the order that they ran in does not count.
//!
//! A mapping is one long use, from its map command to its unmap. A command that conflicts with it
//! must come before the first or after the second, and it does not matter when it was enqueued.
//!
//! Asking for an event's status is no synchronisation, though it works on most drivers. So what the
//! host has learnt in that way is kept in a second clock, which turns an error into a warning.

mod history;
mod parent;
mod region;
mod sightings;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use history::UseHistory;
pub use parent::{ParentAccesses, ParentWatch};
use parking_lot::Mutex;
pub use region::{Region, RegionMap};
pub use sightings::SeenUses;

use crate::clock::{Chains, Clock, EventId};
use crate::{Finding, Severity};

const HOST_MEMORY: &str = "host or shared virtual memory";

/// The commands that are sure to have finished by some point.
#[derive(Debug, Default)]
pub struct Past {
    clock: Mutex<Clock>,
    /// Further commands, which the host has only seen to be complete.
    polled: Mutex<Clock>,
    /// If it is that of a command that has started.
    command: OnceLock<CommandId>,
    /// If it is a command's, its key in [`CommandOrder::waiting`].
    ticket: OnceLock<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandId(EventId);

impl Past {
    pub fn include(&self, other: &Self) {
        let [clock, polled] = other.clocks();
        self.clock.lock().join(&clock);
        self.polled.lock().join(&polled);
    }

    pub fn include_by_polling(&self, other: &Self) {
        other.clocks().iter().for_each(|clock| _ = self.polled.lock().join(clock));
    }

    fn clocks(&self) -> [Clock; 2] {
        [&self.clock, &self.polled].map(|clock| clock.lock().clone())
    }

    pub fn command(&self) -> Option<CommandId> {
        self.command.get().copied()
    }

    /// Whether a command is known to have finished, in whatever way.
    pub fn has(&self, CommandId(command): CommandId) -> bool {
        [&self.clock, &self.polled].iter().any(|clock| clock.lock().knows(command))
    }
}

/// The order among the commands of one context.
#[derive(Debug, Default)]
pub struct CommandOrder {
    /// What any thread of the host program has waited for.
    pub host: Past,
    /// The uses of the host's own memory and of shared virtual memory.
    pub host_memory: UseHistory,
    chains: Mutex<Chains>,
    /// For each command that has not started, the oldest first, the host's past at its enqueueing.
    waiting: Mutex<BTreeMap<u64, Clock>>,
}

impl CommandOrder {
    /// Puts a new command after all that the host has waited for.
    pub fn enqueue(&self, past: &Past) {
        let mut waiting = self.waiting.lock();
        let ticket = *past.ticket.get_or_init(|| waiting.keys().next_back().map_or(0, |it| it + 1));
        let host = self.host.clock.lock().clone();
        past.include(&self.host);
        waiting.insert(ticket, host);
    }

    /// Checks a command that follows all of `past`, and adds the command itself to that. A use has
    /// the history of its memory object, or none if it is of [`Self::host_memory`].
    pub fn start(&self, past: &Past, uses: Vec<(Option<&UseHistory>, MemoryUse)>) -> Vec<Finding> {
        let [mut clock, polled] = past.clocks();
        let event = self.chains.lock().extend(&mut clock);
        past.command.get_or_init(|| CommandId(event));
        let mut findings = Vec::new();
        for (history, used) in uses {
            let noun = history.map_or(HOST_MEMORY, |_| "a memory object");
            let history = history.unwrap_or(&self.host_memory);
            findings.extend(history.add(used, event, [&clock, &polled], noun));
            findings.extend(history.tidy(|| self.past_of_all_to_come()));
        }
        *past.clock.lock() = clock;
        past.ticket.get().map(|ticket| self.waiting.lock().remove(ticket));
        findings
    }

    /// Checks what a command that has started was then seen to do with [`Self::host_memory`]. Of two
    /// unordered commands, the one that ends second finds the other.
    pub fn end(&self, past: &Past, uses: Vec<MemoryUse>) -> Option<Finding> {
        self.end_in(HOST_MEMORY, past, uses)
    }

    /// As [`Self::end`], where the commands are the children of one launch.
    pub fn end_on_device(&self, past: &Past, uses: Vec<MemoryUse>) -> Option<Finding> {
        let help = "put one launch's event in the other's wait list: device queues keep no order";
        Some(Finding { help: help.into(), ..self.end_in("global memory", past, uses)? })
    }

    fn end_in(&self, noun: &str, past: &Past, uses: Vec<MemoryUse>) -> Option<Finding> {
        let ([clock, polled], CommandId(event)) = (past.clocks(), past.command()?);
        let add = |used| self.host_memory.add(used, event, [&clock, &polled], noun);
        // All are recorded, and the gravest finding stands for the rest.
        uses.into_iter()
            .filter_map(add)
            .min_by_key(|it| (it.severity != Severity::Error, it.severity == Severity::Warning))
    }

    /// The commands that come before all that are yet to be checked. The host's past only grows,
    /// so it is what the host knew when it enqueued the oldest of those.
    fn past_of_all_to_come(&self) -> Clock {
        self.waiting.lock().values().next().cloned().unwrap_or_default()
    }
}

/// What one command does with one region of memory.
#[derive(Clone, Debug)]
pub struct MemoryUse {
    pub region: Region,
    pub writes: bool,
    pub how: How,
    /// The command, as a message calls it.
    pub user: String,
    pub kernel: Option<String>,
}

#[derive(Clone, Debug)]
pub enum How {
    Wholly,
    /// It uses some part of the region, as a kernel does of a shared allocation. That is sure to
    /// conflict only with a use of all of it.
    Partly,
    /// A kernel was seen to use all of it. It may be part of an argument, which counts as used [`Self::Partly`].
    Seen {
        argument: Option<Region>,
        doubt: Option<Doubt>,
        /// Atomic uses conflict only with plain ones.
        is_atomic: bool,
    },
    /// It is the host's side of a read or a write, which may be a mapped pointer.
    ForHost,
    /// The host frees it, which counts as a write.
    Frees,
    Maps(MapCommand),
    Unmaps(MapCommand),
}

/// Why a conflict with a kernel's use may be no fault.
#[derive(Clone, Copy, Debug)]
pub enum Doubt {
    /// It used only scattered parts of the region.
    Scattered,
    /// It releases or acquires, and so may have ordered itself with another kernel that was running.
    MayOrderItself,
    /// It is a child launch, and its events may put it after its parent's access.
    WaitList,
    /// It is a parent that made more accesses than are kept.
    TooMany,
}

impl Doubt {
    fn reason(self) -> &'static str {
        match self {
            Self::Scattered => "a kernel's bytes there are too scattered to compare",
            Self::MayOrderItself => "a kernel's atomic operations may order the two",
            Self::WaitList => "the child's wait list may order the two",
            Self::TooMany => "the parent makes too many accesses to compare",
        }
    }
}

impl How {
    fn is_atomic(&self) -> bool {
        matches!(self, Self::Seen { is_atomic: true, .. })
    }

    fn doubt(&self) -> Option<Doubt> {
        if let Self::Seen { doubt, .. } = *self { doubt } else { None }
    }
}

/// Ties an unmap to its map. It is set once: by the map as it starts, or to none if that is not to
/// begin a mapping.
#[derive(Clone, Debug, Default)]
pub struct MapCommand(Arc<OnceLock<Option<EventId>>>);

impl MapCommand {
    /// Keeps the map from beginning a mapping. False if it is too late for that.
    pub fn cancel(&self) -> bool {
        self.0.set(None).is_ok()
    }
}
