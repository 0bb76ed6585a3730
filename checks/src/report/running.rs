//! Reports what a launch finds while it runs, since it may never end.
//!
//! A finding's count and its lowest work-item are known only at the end, and what is published then
//! must be the same as if nothing had been said before. So the first sighting goes
//!
//! - to the journal at once, with a count of 0, which adds nothing and gives way to the real one;
//! - to a report file at once, and is taken back at the end;
//! - to standard error and to a report that is a stream, where nothing can be taken back, only once
//!   the launch has gone on for a while.
//!
//! A finding that this process has published before needs none of this.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::reporter::{print, process_id};
use super::{REPORT, Reporter, json_lines};
use crate::finding::Identity;
use crate::output::Added;
use crate::{Finding, Occasion, Severity};

/// How long a launch goes on after its first finding before standard error hears of it.
const PATIENCE: Duration = Duration::from_millis(500);

/// A launch that has started. If it is dropped before it has finished, the run is not decided.
pub struct RunningLaunch<'a> {
    reporter: &'a Reporter,
    kernel: &'a str,
    occasion: Occasion,
    early: Mutex<Early>,
}

#[derive(Default)]
struct Early {
    told: BTreeSet<(Identity, Severity)>,
    /// For each of the reporter's files.
    added: Vec<Vec<Added>>,
    /// Leads to the thread that speaks if the launch lasts, and ends it when dropped.
    herald: Option<Sender<Notice>>,
}

/// A finding, whether to print it, and the reports that are still to get it.
type Notice = (Finding, bool, Vec<PathBuf>);

impl Reporter {
    /// `is_checked` says whether a check that was asked for is on.
    pub fn start_launch<'a>(
        &'a self,
        kernel: &'a str,
        is_checked: bool,
        label: Option<String>,
    ) -> RunningLaunch<'a> {
        if let Some(journal) = &self.journal {
            journal.begin(kernel);
            journal.count_launch(is_checked);
        }
        let launch = Some(self.launches.fetch_add(1, Relaxed) + 1);
        let occasion = Occasion { process: process_id(), launch, label };
        RunningLaunch { reporter: self, kernel, occasion, early: Mutex::default() }
    }
}

impl RunningLaunch<'_> {
    /// `is_shown` says that a debugger shows it to the user.
    pub(crate) fn sighted(&self, finding: Finding, is_shown: bool) {
        let reporter = self.reporter;
        if !reporter.wants(&finding) || reporter.has_published(&finding) {
            return;
        }
        let early = &mut *self.early.lock();
        if !early.told.insert((finding.identity(), finding.severity)) {
            return;
        }
        let finding = Finding { occasion: self.occasion.clone(), ..finding };
        let prints = reporter.prints && !is_shown && reporter.shows(&finding);
        let uncounted = Finding { count: 0, ..finding.clone() };
        reporter.journal.iter().for_each(|it| it.add(std::slice::from_ref(&uncounted)));

        let (line, mut streams) = (json_lines(&[finding]), Vec::new());
        early.added.resize_with(reporter.files.len(), Vec::new);
        for (path, added) in reporter.files.iter().zip(&mut early.added) {
            // A report that cannot be written is complained of at the end.
            match REPORT.open(path) {
                Ok(mut file) if file.can_take_back() => {
                    added.extend(file.append_for_now(line.as_bytes()));
                }
                _ => streams.push(path.clone()),
            }
        }
        if prints || !streams.is_empty() {
            let herald = early.herald.get_or_insert_with(start_herald);
            // It fails if there was no thread to be had, and the finding then waits for the end.
            let _ = herald.send((uncounted, prints, streams));
        }
    }

    /// As [`Reporter::publish`], with all that the launch found.
    pub fn finish(self, findings: Vec<Finding>) -> Vec<Finding> {
        let Early { added, herald, .. } = self.early.into_inner();
        drop(herald);
        let findings = self.reporter.publish_over(&added, findings, &self.occasion);
        self.reporter.journal.iter().for_each(|journal| journal.end(self.kernel));
        findings
    }

    /// For a launch that broke off. What it had found stays as it was reported.
    pub fn abandon(self, cause: &dyn std::fmt::Display) {
        let message = format!("a launch of kernel '{}' broke off: {cause}", self.kernel);
        self.early.lock().added.clear();
        let finding = Finding::on_host(crate::Kind::Unchecked, Some(self.kernel), message, "");
        self.finish(vec![finding]);
    }
}

fn start_herald() -> Sender<Notice> {
    let (sender, receiver) = mpsc::channel();
    let _ = thread::Builder::new().name("refcl".into()).spawn(move || herald(receiver));
    sender
}

fn herald(notices: Receiver<Notice>) {
    let (start, mut held) = (Instant::now(), Vec::new());
    loop {
        match notices.recv_timeout(PATIENCE.saturating_sub(start.elapsed())) {
            Ok(notice) => held.push(notice),
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    for (finding, prints, streams) in held.into_iter().chain(notices) {
        if prints {
            print(&format!("refcl: found in a launch that still runs: {}\n", finding.brief()));
        }
        let line = json_lines(&[finding]);
        for path in streams {
            let _ = REPORT.open(&path).and_then(|mut stream| stream.append(line.as_bytes()));
        }
    }
}
