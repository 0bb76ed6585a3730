//! Keeps the checks from using up the memory of the process that they live in.
//!
//! A failed allocation aborts the process, and so may one that the host program makes after a check
//! has taken the last bytes. So a check says how much it is about to take, and for every
//! [`STEP_BYTES`] of that the system is asked how much is left. A check that would leave less than
//! [`RESERVE_BYTES`] stops, frees what it holds, and reports what went unchecked.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::{Finding, Kind};

const STEP_BYTES: usize = 16 << 20;
/// glibc takes address space for a thread's heap 64 MiB at a time. This is one such step for the
/// check, and one for the host.
const RESERVE_BYTES: u64 = 128 << 20;

/// Whether one check may go on taking memory.
#[derive(Debug, Default)]
pub struct Headroom {
    taken: AtomicUsize,
    ran_out: AtomicBool,
}

impl Headroom {
    /// Whether this much more may be allocated. Too high a figure only has the system asked sooner.
    pub fn take(&self, bytes: usize) -> bool {
        let is_due = self.taken.fetch_add(bytes, Relaxed) % STEP_BYTES + bytes >= STEP_BYTES;
        if is_due && !self.ran_out() && bytes_left() < RESERVE_BYTES + bytes as u64 {
            self.ran_out.store(true, Relaxed);
        }
        !self.ran_out()
    }

    /// Whether one more item may go in a vector or a hash map, which doubles when it is full.
    pub fn take_slot<Item>(&self, len: usize, capacity: usize) -> bool {
        len < capacity || self.take(len * size_of::<Item>() * 5 / 2)
    }

    /// Empty if there is no room.
    pub fn filled<Item: Clone>(&self, item: Item, len: usize) -> Vec<Item> {
        let mut items = Vec::new();
        // Another thread may have been promised the same bytes.
        if self.take(len.saturating_mul(size_of::<Item>())) && items.try_reserve_exact(len).is_ok()
        {
            items.resize(len, item);
        } else {
            self.ran_out.store(true, Relaxed);
        }
        items
    }

    pub fn ran_out(&self) -> bool {
        self.ran_out.load(Relaxed)
    }

    /// If memory ran out, says that the check for `faults` stopped.
    pub fn finding(&self, kernel: Option<&str>, faults: &str) -> Option<Finding> {
        self.ran_out().then(|| {
            let launch = kernel.map_or(String::new(), |name| format!(" in kernel '{name}'"));
            let message = format!("memory ran short, so the check for {faults}{launch} stopped");
            let help = "give the process more memory, or check a smaller job";
            Finding::on_host(Kind::Unchecked, kernel, message, help)
        })
    }
}

/// How much more the process can take before an allocation fails or the process is killed. These
/// files are Linux's, and one that is missing or gives no number sets no limit.
fn bytes_left() -> u64 {
    let [limits, status, machine, container] =
        ["/proc/self/limits", "/proc/self/status", "/proc/meminfo", "/sys/fs/cgroup/memory.max"]
            .map(|path| std::fs::read_to_string(path).unwrap_or_default());
    let number = |text: &str, label: &str| -> Option<u64> {
        text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
    };
    let kibibytes = |text, label| number(text, label).map(|count| count << 10);
    let left = |limit: Option<u64>, used| Some(limit?.saturating_sub(kibibytes(&status, used)?));
    let swap = kibibytes(&machine, "SwapFree:").unwrap_or(0);
    let bounds = [
        left(number(&limits, "Max address space"), "VmSize:"),
        left(number(&limits, "Max data size"), "VmData:"),
        left(number(&container, ""), "VmRSS:"),
        kibibytes(&machine, "MemAvailable:").map(|free| free + swap),
    ];
    bounds.into_iter().flatten().min().unwrap_or(u64::MAX)
}
