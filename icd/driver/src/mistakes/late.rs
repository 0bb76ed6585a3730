//! Finds the host's use of memory that it has lent to a read or a write which does not block.
//!
//! Such a transfer may touch the host's memory at any time until the host has learnt that it is
//! complete. So that memory is held to a fingerprint until then, and a read's data arrives only
//! then: a program that looks too early sees old bytes, as it might on a GPU. A transfer is
//! *settled* when the host waits for it, or when a later command may touch the same memory.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use refcl_checks::{CommandId, Finding, Kind};
use refcl_interp::View;

use crate::worker::Worker;
use crate::{Block, Context, MemoryObject, exit};

/// With more unsettled transfers than this, all are settled together, which keeps the time linear.
const MAX_TOLD_APART: usize = 256;
/// A read arrives after this long in any case, so that a program which spins on its data ends.
const LONGEST_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct LateTransfers {
    unsettled: Mutex<Vec<Transfer>>,
    /// Has a clone for each thing that may yet change the host's memory, or wait for it to.
    writers: Arc<()>,
    timer: Worker,
}

pub(crate) struct Transfer {
    pub command: CommandId,
    pub host: Block,
    pub memory: Weak<MemoryObject>,
    fingerprint: u64,
    /// For a read.
    data: Option<(Block, Hold)>,
}

/// While there is one, the source of a write may rightly change before the write runs.
pub(crate) type Hold = Arc<()>;

impl Transfer {
    /// A program that has freed the memory too early must get a finding, not a crash.
    fn is_intact(&self, context: &Context) -> bool {
        context.host.can_reach(&self.host.span()) && self.host.fingerprint() == self.fingerprint
    }

    fn settle(&self, context: &Context) -> Option<Finding> {
        if self.is_intact(context) {
            self.data.iter().for_each(|(data, _)| self.host.copy_from(data));
            return None;
        }
        let what = if self.data.is_some() { "destination of a read" } else { "source of a write" };
        let message = format!("the host changed or freed the {what} that it had not waited for");
        let help = "make the call blocking, or wait for its event before the memory is used again";
        Some(Finding::on_host(Kind::HostMemory, None, message, help))
    }
}

impl LateTransfers {
    pub fn hold(&self) -> Hold {
        self.writers.clone()
    }

    /// Of the source of a write that is being enqueued, if that must stay as it is from now on.
    pub fn early_fingerprint(&self, source: &Block) -> Option<u64> {
        (Arc::strong_count(&self.writers) == 1).then(|| source.fingerprint())
    }

    pub fn add_write(&self, command: CommandId, from: &Block, to: &Block, early: Option<u64>) {
        let fingerprint = early.unwrap_or_else(|| from.fingerprint());
        let (host, memory) = (from.clone(), owner(to));
        self.unsettled.lock().push(Transfer { command, host, memory, fingerprint, data: None });
    }

    /// Takes the place of the read, unless there is no room for its data.
    pub fn add_read(context: &Arc<Context>, command: CommandId, from: &Block, to: &Block) -> bool {
        let Ok(view) = View::allocate_shared(from.bytes(), 1) else { return false };
        let data = Block::new(view, from.rectangle.packed_at(0)).expect("it has that size");
        data.copy_from(from);
        let (late, fingerprint) = (&context.late, to.fingerprint());
        let (host, memory, data) = (to.clone(), owner(from), Some((data, late.hold())));
        late.unsettled.lock().push(Transfer { command, host, memory, fingerprint, data });

        let (context, due) = (Arc::downgrade(context), Instant::now() + LONGEST_DELAY);
        late.timer.submit(move || {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            if let Some(context) = context.upgrade() {
                exit::at_host(|| context.late.deliver_overdue(&context, command));
            }
        });
        true
    }

    /// Reads fall due in the order that they ran, so it is the first of them if it is still here.
    fn deliver_overdue(&self, context: &Context, command: CommandId) {
        let mut unsettled = self.unsettled.lock();
        let index = unsettled.iter().take(MAX_TOLD_APART).position(|it| it.command == command);
        if let Some(index) = index.filter(|&index| unsettled[index].is_intact(context)) {
            unsettled.remove(index).settle(context);
        }
    }

    /// The lock is held throughout, so that no other thread goes on before its data has arrived.
    pub fn settle(&self, context: &Context, is_due: impl Fn(&Transfer) -> bool) -> Vec<Finding> {
        let mut unsettled = self.unsettled.lock();
        let all = unsettled.len() > MAX_TOLD_APART;
        unsettled
            .extract_if(.., |it| all || is_due(it))
            .filter_map(|it| it.settle(context))
            .collect()
    }
}

fn owner(block: &Block) -> Weak<MemoryObject> {
    block.owner.as_ref().map(Arc::downgrade).unwrap_or_default()
}
