//! How the processes of a run tell the `refcl` command what they did and found.
//!
//! The command makes a [`Ledger`], which is two files. Each process opens them as a [`Journal`].
//! Findings and the names of kernels are lines in one file, which is opened anew for each write,
//! since the host program may close or reuse any descriptor. The other file holds
//! [counters](super::counters), which cannot fail. So whatever goes wrong, the command learns of it:
//!
//! - A line that cannot be written is counted as lost.
//! - A launch is counted as unfinished from when it is enqueued, so a process need not live to say so.
//! - Each process holds a shared lock on the counters, which shows that it may still find more.

use std::collections::{BTreeSet, HashSet};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::counters::{Counters, SharedCounters};
use super::json_lines;
use crate::{Finding, Severity};

const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Finding(Finding),
    Kernel { enqueued: String },
    Suppressed { rule: usize },
    Unreported { report: PathBuf, findings: Vec<Finding> },
}

fn counters_path(journal: &Path) -> PathBuf {
    journal.with_extension("counters")
}

/// A process's side. Clones are the same journal.
#[derive(Clone, Debug)]
pub struct Journal(Arc<State>);

#[derive(Debug)]
struct State {
    path: PathBuf,
    counters: SharedCounters,
    /// The kernels that this process has named.
    named: Mutex<HashSet<String>>,
    _lock: File,
}

impl PartialEq for Journal {
    fn eq(&self, other: &Self) -> bool {
        self.0.path == other.0.path
    }
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        // A lock lasts while its file is open or, on most file systems, mapped. The one that stays
        // open is read-only: it may get the number of a stream that the host has closed.
        let mapped = File::options().read(true).write(true).open(counters_path(&path))?;
        let kept = File::open(counters_path(&path))?;
        for file in [&mapped, &kept] {
            if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
                return Err(io::Error::other("the run has ended"));
            }
        }
        let counters = SharedCounters::map(&mapped)?;
        if counters.version.load(Relaxed) != FORMAT_VERSION {
            return Err(io::Error::other("the command and the driver are of different versions"));
        }
        Ok(Self(Arc::new(State { path, counters, named: Mutex::default(), _lock: kept })))
    }

    pub fn add(&self, findings: &[Finding]) {
        if let Some(worst) = findings.iter().map(|it| it.severity).min() {
            self.write(&json_lines(findings), worst);
        }
    }

    /// Adds what a run inside this one came to.
    pub fn add_run(&self, record: &Record) {
        record.kernels.iter().for_each(|kernel| self.name(kernel));
        self.0.counters.launches.fetch_add(record.launches, Relaxed);
        self.0.counters.checked_launches.fetch_add(record.checked_launches, Relaxed);
        self.0.counters.lost(Severity::Error).fetch_add(record.lost_errors, Relaxed);
        record.used_rules.iter().for_each(|&rule| self.note_used_rule(rule));
        self.add(&record.findings);
    }

    /// Leaves it to the command to write a report, which this process may have no right to.
    pub(super) fn hand_over(&self, report: &Path, findings: &[Finding]) {
        self.write_entry(&Entry::Unreported { report: report.into(), findings: findings.into() });
    }

    pub(super) fn note_used_rule(&self, rule: usize) {
        self.write_entry(&Entry::Suppressed { rule });
    }

    pub(super) fn count_launch(&self, is_checked: bool) {
        self.0.counters.launches.fetch_add(1, Relaxed);
        self.0.counters.checked_launches.fetch_add(is_checked.into(), Relaxed);
    }

    /// Unless a call of [`Self::end`] follows, a launch of the kernel never finished.
    pub fn begin(&self, kernel: &str) {
        self.name(kernel);
        self.0.counters.unfinished(kernel).fetch_add(1, Relaxed);
    }

    pub fn end(&self, kernel: &str) {
        self.0.counters.unfinished(kernel).fetch_sub(1, Relaxed);
    }

    fn name(&self, kernel: &str) {
        let mut named = self.0.named.lock();
        if !named.contains(kernel) {
            named.insert(kernel.into());
            self.write_entry(&Entry::Kernel { enqueued: kernel.into() });
        }
    }

    fn write_entry(&self, entry: &Entry) {
        // An empty object stands for an entry that has no JSON, and is read as a lost one.
        self.write(&serde_json::to_string(entry).unwrap_or("{}".into()), Severity::Undecided);
    }

    /// One write in append mode, which those of other processes cannot split.
    fn write(&self, lines: &str, worst: Severity) {
        let file = File::options().append(true).open(&self.0.path);
        // The last write may have been cut short by a full disk.
        if file.and_then(|mut file| file.write_all(format!("\n{lines}").as_bytes())).is_err() {
            self.0.counters.lost(worst).fetch_add(1, Relaxed);
        }
    }
}

/// The command's side. It keeps the files open, so it can read them even if they are removed.
#[derive(Debug)]
pub struct Ledger {
    journal: File,
    lock: File,
    is_closed: AtomicBool,
    counters: SharedCounters,
}

/// What the processes of a run have told.
#[derive(Debug, Default)]
pub struct Record {
    pub findings: Vec<Finding>,
    pub launches: u64,
    pub checked_launches: u64,
    pub kernels: BTreeSet<String>,
    /// The indices of the suppressions that have covered a finding.
    pub used_rules: BTreeSet<usize>,
    /// The kernels with a launch that has not finished.
    pub unfinished: Vec<String>,
    /// How many writes to the journal failed that held an error, and how many others.
    pub lost_errors: u64,
    pub lost_others: u64,
    /// Findings that a process could not add to a report.
    pub unreported: Vec<(PathBuf, Vec<Finding>)>,
}

impl Ledger {
    /// Makes the file `path`, which is what [`Journal::open`] takes, and another beside it.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (journal, mut lock) = (File::create_new(path)?, File::create_new(counters_path(path))?);
        // With real zeros the disk has made room, and no access to the mapping can fail.
        lock.write_all(&vec![0; size_of::<Counters>()])?;
        let counters = SharedCounters::map(&lock)?;
        counters.version.store(FORMAT_VERSION, Relaxed);
        Ok(Self { journal, lock, is_closed: false.into(), counters })
    }

    /// The files of the ledger at `path`. Every process must be able to write both.
    pub fn paths(path: &Path) -> [PathBuf; 2] {
        [path.into(), counters_path(path)]
    }

    pub fn journal_file(&self) -> &File {
        &self.journal
    }

    /// False while a process has the journal open. Once true, none can open it.
    pub fn try_close(&self) -> bool {
        // On Windows a second try would be refused because of the first.
        let is_closed = self.is_closed.load(Relaxed)
            || !matches!(self.lock.try_lock(), Err(TryLockError::WouldBlock));
        self.is_closed.store(is_closed, Relaxed);
        is_closed
    }

    /// Goes back to zero whenever every launch that was enqueued has ended.
    pub fn unfinished_launches(&self) -> u64 {
        self.counters.all_unfinished()
    }

    /// Whether a launch of the kernel waits or runs.
    pub fn is_unfinished(&self, kernel: &str) -> bool {
        self.counters.unfinished(kernel).load(Relaxed) != 0
    }

    /// The numbers are those of the whole run so far. The rest is what came since the last call.
    pub fn read(&self) -> io::Result<Record> {
        let (counters, mut bytes) = (&*self.counters, Vec::new());
        (&self.journal).read_to_end(&mut bytes)?;
        let mut record = Record {
            launches: counters.launches.load(Relaxed),
            checked_launches: counters.checked_launches.load(Relaxed),
            lost_errors: counters.lost(Severity::Error).load(Relaxed),
            lost_others: counters.lost(Severity::Undecided).load(Relaxed),
            ..Record::default()
        };
        for line in bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            match serde_json::from_slice(line) {
                Ok(Entry::Finding(finding)) => record.findings.push(finding),
                Ok(Entry::Kernel { enqueued }) => _ = record.kernels.insert(enqueued),
                Ok(Entry::Suppressed { rule }) => _ = record.used_rules.insert(rule),
                Ok(Entry::Unreported { report, findings }) => {
                    record.unreported.push((report, findings));
                }
                Err(_) => record.lost_others += 1,
            }
        }
        let is_unfinished = |kernel: &&String| self.is_unfinished(kernel);
        record.unfinished = record.kernels.iter().filter(is_unfinished).cloned().collect();
        Ok(record)
    }
}
