//! Publishes a process's findings: on standard error, in the report file, and to the command.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};

use super::{Baseline, Journal, KernelFilter, REPORT, Suppressions, json_lines};
use crate::cause::Cause;
use crate::output::Added;
use crate::{Finding, Kind, Occasion};

/// The first of these that is set labels findings. pytest sets the second by itself.
const LABEL_VARIABLES: [&str; 2] = ["REFCL_LABEL", "PYTEST_CURRENT_TEST"];

#[derive(Debug, Default)]
pub struct Reporter {
    pub(super) files: Vec<PathBuf>,
    pub(super) journal: Option<Journal>,
    pub(super) prints: bool,
    suppressions: RwLock<Suppressions>,
    used_rules: Mutex<BTreeSet<usize>>,
    /// What it mentions is not printed.
    baseline: Baseline,
    kernels: KernelFilter,
    /// A kernel that is launched again is not to fill the terminal with the same message.
    published: Mutex<BTreeSet<Cause>>,
    label: Mutex<Option<String>>,
    pub(super) launches: AtomicU64,
    sources: AtomicU64,
}

impl Reporter {
    /// Findings go to each of `files` and to `journal`, and to standard error if `prints`.
    pub fn new(
        files: Vec<PathBuf>,
        journal: Option<Journal>,
        prints: bool,
        suppressions: Suppressions,
        baseline: Baseline,
        kernels: KernelFilter,
    ) -> Self {
        let suppressions = suppressions.into();
        Self { files, journal, prints, suppressions, baseline, kernels, ..Self::default() }
    }

    /// Gives the label as it is now, and keeps it for the findings that belong to no launch. The
    /// program may change its environment at any time, so only its own threads may call this.
    pub fn read_label(&self) -> Option<String> {
        let mut values = LABEL_VARIABLES.into_iter().filter_map(std::env::var_os);
        let label = values.find(|it| !it.is_empty()).map(|it| it.to_string_lossy().into_owned());
        self.label.lock().clone_from(&label);
        label
    }

    /// To be called with the name of each source that is given as text.
    pub fn note_source(&self, name: &str) {
        self.suppressions.write().note_source(self.sources.fetch_add(1, Relaxed) + 1, name);
    }

    /// Whether findings in this kernel would be published.
    pub fn watches(&self, kernel: &str) -> bool {
        self.kernels.admits(kernel)
    }

    /// Whether a finding is neither filtered out nor suppressed.
    pub fn wants(&self, finding: &Finding) -> bool {
        !self.leaves_out(finding) && !self.is_suppressed(finding)
    }

    /// Also tells the command which rules are of use.
    fn is_suppressed(&self, finding: &Finding) -> bool {
        let rules = Vec::from_iter(self.suppressions.read().covering(finding));
        for &rule in rules.iter().filter(|&&rule| self.used_rules.lock().insert(rule)) {
            self.journal.iter().for_each(|journal| journal.note_used_rule(rule));
        }
        !rules.is_empty()
    }

    fn leaves_out(&self, Finding { kind, kernel, .. }: &Finding) -> bool {
        !matches!(kind, Kind::Unchecked | Kind::LeftOut)
            && !kernel.is_empty()
            && !self.watches(kernel)
    }

    /// Publishes the findings that are not filtered out or suppressed, and gives them back: one of
    /// a kind for each place, in the order of the source.
    pub fn publish(&self, findings: Vec<Finding>) -> Vec<Finding> {
        if findings.is_empty() {
            return findings;
        }
        let (process, label) = (process_id(), self.label.lock().clone());
        self.publish_over(&[], findings, &Occasion { process, launch: None, label })
    }

    /// Says that an output is incomplete, so that the run does not pass. Gives what it published.
    pub fn cannot_write(&self, problem: &dyn Display) -> Vec<Finding> {
        let finding = unwritten(problem);
        // With no command to sum up, even a quiet process has to say this.
        print(&self.not_yet_shown(std::slice::from_ref(&finding)));
        self.publish(vec![finding])
    }

    /// `earlier` has, for each file, the lines that these findings replace.
    pub(super) fn publish_over(
        &self,
        earlier: &[Vec<Added>],
        findings: Vec<Finding>,
        occasion: &Occasion,
    ) -> Vec<Finding> {
        let wanted = findings.into_iter().filter_map(|it| self.screen(it));
        let findings =
            Finding::merge(wanted.map(|it| Finding { occasion: occasion.clone(), ..it }));
        if findings.is_empty() {
            return findings;
        }
        let mut text = self.not_yet_shown(&findings);
        if !self.prints {
            text.clear();
        }
        self.journal.iter().for_each(|journal| journal.add(&findings));
        for (index, path) in self.files.iter().enumerate() {
            let (earlier, lines) =
                (earlier.get(index).map_or(&[][..], Vec::as_slice), json_lines(&findings));
            let written =
                REPORT.open(path).and_then(|mut it| it.supersede(earlier, lines.as_bytes()));
            match (written, &self.journal) {
                (Ok(()), _) => {}
                (Err(_), Some(journal)) => journal.hand_over(path, &findings),
                (Err(problem), None) => text += &self.not_yet_shown(&[unwritten(&problem)]),
            }
        }
        print(&text);
        findings
    }

    /// A fault in a kernel that is left out still changes what the others are given, so a warning
    /// takes its place. Overflow is looked for only because whole programs are built for it.
    fn screen(&self, mut finding: Finding) -> Option<Finding> {
        let is_fault = finding.kind != Kind::SignedOverflow && !self.is_suppressed(&finding);
        if self.leaves_out(&finding) && is_fault {
            let kernel = &finding.kernel;
            let message = format!("kernel '{kernel}' has a fault, but is not among those to check");
            let help = "run again without --kernel to see it";
            let warning = Finding::on_host(Kind::LeftOut, Some(kernel), message, help);
            finding = Finding { count: finding.count, ..warning };
        }
        self.wants(&finding).then_some(finding)
    }

    pub(super) fn has_published(&self, finding: &Finding) -> bool {
        self.published.lock().contains(&finding.cause())
    }

    pub(super) fn shows(&self, finding: &Finding) -> bool {
        !self.baseline.mentions(finding)
    }

    fn not_yet_shown(&self, findings: &[Finding]) -> String {
        let mut shown = self.published.lock();
        let is_new = |it: &&Finding| self.shows(it) && !shown.contains(&it.cause());
        let news = Vec::from_iter(findings.iter().filter(is_new).cloned());
        shown.extend(news.iter().map(Finding::cause));
        Finding::by_cause(news).iter().map(Finding::to_string).collect()
    }
}

/// WebAssembly has no processes.
pub(super) fn process_id() -> Option<u32> {
    cfg!(not(target_family = "wasm")).then(std::process::id)
}

fn unwritten(problem: &dyn Display) -> Finding {
    Finding::on_host(Kind::Unchecked, None, problem.to_string(), "")
}

/// The host program may have closed its standard error, which is no reason to stop it.
pub(super) fn print(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_is_shown_once() {
        let leak = |message: &str| Finding::on_host(Kind::Leak, None, message.into(), "");
        let reporter = Reporter::default();
        assert_eq!(reporter.not_yet_shown(&[leak("one")]), "refcl: warning: one [leak]\n");
        let again = reporter.not_yet_shown(&[leak("one"), leak("two")]);
        assert_eq!(again, "refcl: warning: two [leak]\n");
    }
}
