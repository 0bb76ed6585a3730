//! Finds the host's use of memory that it has lent to a read or a write which does not block.
//!
//! Such a transfer may touch the host's memory at any time until the host has learnt that it is
//! complete. So that memory is held to a fingerprint until then, and a read's data arrives only
//! then: a program that looks too early sees old bytes, as it might on a GPU. A transfer is
//! *settled* when the host waits for it, or when a later command may touch the same memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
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
    /// Whether the timer has its job. It changes only while `unsettled` is locked.
    is_timing: AtomicBool,
}

pub(crate) struct Transfer {
    pub command: CommandId,
    pub host: Block,
    pub memory: Weak<MemoryObject>,
    fingerprint: u64,
    /// For a read.
    data: Option<Data>,
}

struct Data {
    bytes: Block,
    due: Instant,
    _hold: Hold,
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
            self.data.iter().for_each(|data| self.host.copy_from(&data.bytes));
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
        let bytes = Block::new(view, from.rectangle.packed_at(0)).expect("it has that size");
        bytes.copy_from(from);
        let (late, fingerprint) = (&context.late, to.fingerprint());
        let data = Some(Data { bytes, due: Instant::now() + LONGEST_DELAY, _hold: late.hold() });
        let mut unsettled = late.unsettled.lock();
        unsettled.push(Transfer {
            command,
            host: to.clone(),
            memory: owner(from),
            fingerprint,
            data,
        });
        if !late.is_timing.swap(true, Relaxed) {
            let context = Arc::downgrade(context);
            late.timer.submit(move || {
                let deliver = |it: Arc<Context>| exit::at_host(|| it.late.deliver_overdue(&it));
                while let Some(due) = context.upgrade().and_then(deliver) {
                    std::thread::sleep(due.saturating_duration_since(Instant::now()));
                }
            });
        }
        true
    }

    /// Gives the time when the next read falls due. One that is spoilt waits for its finding.
    fn deliver_overdue(&self, context: &Context) -> Option<Instant> {
        let (mut unsettled, now) = (self.unsettled.lock(), Instant::now());
        let due = |it: &Transfer| it.data.as_ref().map(|data| data.due);
        let is_overdue = |it: &Transfer| due(it).is_some_and(|due| due <= now);
        unsettled.retain(|it| !is_overdue(it) || it.settle(context).is_some());
        let next = unsettled.iter().filter_map(due).find(|&due| due > now);
        self.is_timing.store(next.is_some(), Relaxed);
        next.map(|due| due.max(now + LONGEST_DELAY / 8))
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
