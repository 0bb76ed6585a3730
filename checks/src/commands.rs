//! Finds commands that use the same memory with nothing to order them, and kernels that use
//! mapped memory. Only the order that the program asked for counts, not the one that they ran in.

use std::collections::VecDeque;
use std::ops::Range;

use parking_lot::Mutex;
use refcl_interp::View;

use crate::clock::{Chains, Clock, Link};
use crate::finding::counted;
use crate::{Finding, Kind};

/// A memory object remembers this many uses that no later one has superseded.
const MAX_USES: usize = 64;

/// The commands that are sure to have finished by some point.
#[derive(Debug, Default)]
pub struct Past(Mutex<Clock>);

impl Past {
    pub fn include(&self, other: &Self) {
        let other = other.0.lock().clone();
        self.0.lock().join(&other);
    }
}

/// The order among the commands of one context.
#[derive(Debug, Default)]
pub struct CommandOrder {
    /// What any thread of the host program has waited for.
    pub host: Past,
    chains: Mutex<Chains>,
}

impl CommandOrder {
    /// Checks a command that follows all of `past`, and adds the command itself to that.
    pub fn start<'a>(
        &self,
        past: &Past,
        uses: impl Iterator<Item = (&'a UseHistory, MemoryUse)>,
    ) -> Vec<Finding> {
        let mut clock = past.0.lock();
        let Some(command) = self.chains.lock().extend(&mut clock) else { return Vec::new() };
        uses.filter_map(|(history, used)| history.add(used, command, &clock)).collect()
    }
}

/// What one command does with one range of memory.
#[derive(Clone, Debug)]
pub struct MemoryUse {
    /// Host addresses.
    pub range: Range<usize>,
    /// Whether it leaves out parts of the range, as a rectangle does.
    pub has_gaps: bool,
    pub writes: bool,
    /// The command, as a message calls it.
    pub user: String,
    pub kernel: Option<String>,
}

impl MemoryUse {
    pub fn new(view: &View, writes: bool, user: String) -> Self {
        let start = view.host_pointer().addr();
        Self { range: start..start + view.len(), has_gaps: false, writes, user, kernel: None }
    }

    fn covers(&self, other: &Self) -> bool {
        !self.has_gaps && self.range.start <= other.range.start && other.range.end <= self.range.end
    }

    fn shared_bytes(&self, other: &Self) -> usize {
        self.range.end.min(other.range.end).saturating_sub(self.range.start.max(other.range.start))
    }

    fn conflicts(&self, other: &Self) -> bool {
        let is_sure = !self.has_gaps && !other.has_gaps || self.covers(other) || other.covers(self);
        (self.writes || other.writes) && is_sure && self.shared_bytes(other) > 0
    }

    fn action(&self) -> String {
        format!("{} {}", self.user, if self.writes { "writes" } else { "reads" })
    }
}

/// The recent uses of one memory object, and of those that share its bytes.
#[derive(Debug, Default)]
pub struct UseHistory {
    uses: Mutex<VecDeque<(MemoryUse, Link)>>,
    mappings: Mutex<Vec<MemoryUse>>,
}

impl UseHistory {
    fn add(&self, new: MemoryUse, command: Link, past: &Clock) -> Option<Finding> {
        let mut uses = self.uses.lock();
        let unordered = uses.iter().rfind(|(old, link)| !past.knows(*link) && old.conflicts(&new));
        let finding = unordered.map(|(old, _)| unordered_commands(old, &new));
        uses.retain(|(old, link)| {
            !(past.knows(*link) && new.covers(old) && new.writes >= old.writes)
        });
        if uses.len() == MAX_USES {
            uses.pop_front();
        }
        uses.push_back((new, command));
        finding
    }

    pub fn map(&self, mapping: MemoryUse) {
        self.mappings.lock().push(mapping);
    }

    pub fn unmap(&self, address: usize) {
        let mut mappings = self.mappings.lock();
        if let Some(index) = mappings.iter().rposition(|mapping| mapping.range.start == address) {
            mappings.swap_remove(index);
        }
    }

    pub fn check_unmapped(&self, used: &MemoryUse) -> Option<Finding> {
        let mappings = self.mappings.lock();
        let mapping = mappings.iter().find(|mapping| mapping.conflicts(used))?;
        let purpose = if mapping.writes { "writing" } else { "reading" };
        let message = format!("{} memory that is still mapped for {purpose}", used.action());
        let help = "call clEnqueueUnmapMemObject before the kernel is enqueued";
        Some(Finding::on_host(Kind::MappedBuffer, used.kernel.as_deref(), message, help))
    }
}

fn unordered_commands(one: &MemoryUse, other: &MemoryUse) -> Finding {
    // Which of them ran first is chance, and must not show.
    let mut uses = [one, other];
    uses.sort_by_key(|used| (!used.writes, &used.user));
    let [first, second] = uses;
    let message = format!(
        "{} and {} the same {} of a memory object, in no defined order",
        first.action(),
        second.action(),
        counted(first.shared_bytes(second) as u64, "byte"),
    );
    let kernel = first.kernel.as_deref().or(second.kernel.as_deref());
    let help = "put one command's event in the other's wait list, or call clFinish between them";
    Finding::on_host(Kind::UnorderedCommands, kernel, message, help)
}
