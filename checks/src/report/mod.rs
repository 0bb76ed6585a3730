//! The report file: one JSON object a line, which any number of processes append to.

mod baseline;
mod counters;
mod fingerprint;
mod journal;
mod reporter;
mod running;
mod sarif;
mod suppress;

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use baseline::{BASELINE, Baseline, BaselineError};
pub use journal::{Journal, Ledger, Record};
pub use reporter::Reporter;
pub use running::RunningLaunch;
pub use sarif::SARIF;
use serde::{Deserialize, Serialize};
pub use suppress::{KernelFilter, SuppressionError, Suppressions};

use crate::finding::counted;
use crate::{Finding, Mark, OutputError, OutputFormat, Severity};

pub const REPORT: OutputFormat =
    OutputFormat { noun: "report", mark: Mark::Keys(&["version", "kind", "message"]) };

const FORMAT_VERSION: u32 = 1;
/// The closing summary names this many findings.
const MAX_SUMMARY_LINES: usize = 50;

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    #[serde(flatten)]
    finding: &'a Finding,
}

fn json_lines(findings: &[Finding]) -> String {
    let json = |finding: &Finding| {
        let line = Line { version: FORMAT_VERSION, finding };
        serde_json::to_string(&line).expect("a finding has only strings and numbers") + "\n"
    };
    findings.iter().map(json).collect()
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("cannot read the report {path}")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("line {line} of the report is not a finding")]
    Malformed { line: usize, source: serde_json::Error },
    #[error("line {line} of the report has version {version}; this refcl reads {FORMAT_VERSION}")]
    Version { line: usize, version: u32 },
}

/// The findings of a run, with those of all its launches and processes added up: one for each cause.
#[derive(Clone, Debug, Default)]
pub struct Report {
    findings: Vec<Finding>,
}

impl Report {
    pub fn new(findings: Vec<Finding>) -> Self {
        Self { findings: Finding::by_cause(Finding::merge(findings)) }
    }

    /// Adds a line for each finding to a report file.
    pub fn append(path: &Path, findings: &[Finding]) -> Result<(), OutputError> {
        REPORT.open(path)?.append(json_lines(findings).as_bytes())
    }

    /// A file that does not exist is an empty report.
    pub fn read(path: &Path) -> Result<Self, ReportError> {
        match std::fs::read(path) {
            Ok(bytes) => Self::parse(&String::from_utf8_lossy(&bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(source) => Err(ReportError::Unreadable { path: path.into(), source }),
        }
    }

    pub fn parse(text: &str) -> Result<Self, ReportError> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let findings = lines.filter(|(_, text)| !text.trim().is_empty()).map(parse_line);
        Ok(Self::new(findings.collect::<Result<Vec<_>, _>>()?))
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn has(&self, severity: Severity) -> bool {
        self.count(severity) > 0
    }

    fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|finding| finding.severity == severity).count() as u64
    }

    /// The totals, then a line for each finding, errors first.
    pub fn summary(&self) -> String {
        if self.findings.is_empty() {
            return "refcl: no findings\n".into();
        }
        let errors = counted(self.count(Severity::Error), "error");
        let warnings = counted(self.count(Severity::Warning), "warning");
        let undecided = match self.count(Severity::Undecided) {
            0 => String::new(),
            count => format!(", {count} not decided"),
        };
        let mut summary = format!("refcl: {errors}, {warnings}{undecided}\n");
        let findings = self.worst_first();
        for finding in findings.iter().take(MAX_SUMMARY_LINES) {
            let _ = writeln!(summary, "  {} ({})", finding.brief(), finding.times());
        }
        if findings.len() > MAX_SUMMARY_LINES {
            let _ = writeln!(summary, "  and {} more", findings.len() - MAX_SUMMARY_LINES);
        }
        summary
    }

    fn worst_first(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    /// The findings as a SARIF 2.1.0 log. Those with no place in a source are put at the top of the
    /// file `subject`, which stands for what was run.
    pub fn to_sarif(&self, subject: &Path) -> String {
        format!("{:#}\n", sarif::log(&self.worst_first(), subject))
    }
}

fn parse_line((line, text): (usize, &str)) -> Result<Finding, ReportError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let malformed = |source| ReportError::Malformed { line, source };
    match serde_json::from_str(text).map_err(malformed)? {
        Versioned { version: FORMAT_VERSION } => serde_json::from_str(text).map_err(malformed),
        Versioned { version } => Err(ReportError::Version { line, version }),
    }
}
