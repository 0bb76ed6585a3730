//! Publishes a process's findings: on standard error, and in the report file.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{KernelFilter, Suppressions, json_line};
use crate::Finding;
use crate::finding::Identity;

#[derive(Debug, Default)]
pub struct Reporter {
    files: Vec<PathBuf>,
    prints: bool,
    suppressions: Suppressions,
    kernels: KernelFilter,
    /// A kernel that is launched again is not to fill the terminal with the same message.
    shown: Mutex<BTreeSet<(Identity, bool)>>,
}

impl Reporter {
    /// Findings are appended to each of `files`, and shown on standard error if `prints`.
    pub fn new(
        files: Vec<PathBuf>,
        prints: bool,
        suppressions: Suppressions,
        kernels: KernelFilter,
    ) -> Self {
        Self { files, prints, suppressions, kernels, shown: Mutex::default() }
    }

    /// Whether findings in this kernel would be published.
    pub fn watches(&self, kernel: &str) -> bool {
        self.kernels.admits(kernel)
    }

    /// Whether a finding is neither filtered out nor suppressed.
    pub fn wants(&self, finding: &Finding) -> bool {
        (finding.kernel.is_empty() || self.watches(&finding.kernel))
            && !self.suppressions.covers(finding)
    }

    /// Publishes the findings that are not filtered out or suppressed, and gives them back: one of
    /// a kind for each place, in the order of the source.
    pub fn publish(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| self.wants(finding));
        let findings = Finding::merge(findings);
        if findings.is_empty() {
            return findings;
        }
        let mut text = if self.prints { self.not_yet_shown(&findings) } else { String::new() };
        for path in &self.files {
            if let Err(error) = append(path, &findings) {
                text += &format!("refcl: cannot write the report {}: {error}\n", path.display());
            }
        }
        // The host program may have closed its standard error, which is no reason to stop it.
        let _ = io::stderr().write_all(text.as_bytes());
        findings
    }

    fn not_yet_shown(&self, findings: &[Finding]) -> String {
        let mut shown = self.shown.lock();
        let is_new = |finding: &&Finding| shown.insert((finding.identity(), finding.same_value));
        findings.iter().filter(is_new).map(Finding::to_string).collect()
    }
}

/// One write to a file in append mode, which the writes of other processes cannot split.
fn append(path: &Path, findings: &[Finding]) -> io::Result<()> {
    let lines: String = findings.iter().map(json_line).collect();
    File::options().create(true).append(true).open(path)?.write_all(lines.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn a_finding_is_shown_once() {
        let leak = |message: &str| Finding::on_host(Kind::Leak, None, message.into(), "");
        let reporter = Reporter::default();
        assert_eq!(reporter.not_yet_shown(&[leak("one")]), "refcl: warning: one [leak]\n");
        let again = reporter.not_yet_shown(&[leak("one"), leak("two")]);
        assert_eq!(again, "refcl: warning: two [leak]\n");
    }
}
