//! The report file: one JSON object a line, which any number of processes append to.

mod reporter;
mod sarif;
mod suppress;

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use reporter::Reporter;
use serde::{Deserialize, Serialize};
pub use suppress::{KernelFilter, SuppressionError, Suppressions};

use crate::finding::counted;
use crate::{Finding, Severity};

const FORMAT_VERSION: u32 = 1;
/// The closing summary names this many findings.
const MAX_SUMMARY_LINES: usize = 50;

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    severity: Severity,
    #[serde(flatten)]
    finding: &'a Finding,
}

fn json_line(finding: &Finding) -> String {
    let line = Line { version: FORMAT_VERSION, severity: finding.kind.severity(), finding };
    serde_json::to_string(&line).expect("a finding has only strings and numbers") + "\n"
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

/// The findings of a run, with those of all its launches and processes added up.
#[derive(Clone, Debug, Default)]
pub struct Report {
    findings: Vec<Finding>,
}

impl Report {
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
        Ok(Self { findings: Finding::merge(findings.collect::<Result<Vec<_>, _>>()?) })
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether the run should fail.
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|finding| finding.kind.severity() == severity).count() as u64
    }

    /// The totals, then a line for each finding, errors first.
    pub fn summary(&self) -> String {
        if self.findings.is_empty() {
            return "refcl: no findings\n".into();
        }
        let errors = counted(self.count(Severity::Error), "error");
        let warnings = counted(self.count(Severity::Warning), "warning");
        let mut summary = format!("refcl: {errors}, {warnings}\n");
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| finding.kind.severity());
        for Finding { kind, kernel, place, count, .. } in findings.iter().take(MAX_SUMMARY_LINES) {
            let subject = if place.is_in_source() {
                &format!("{}:{}:{} in kernel '{kernel}'", place.file, place.line, place.column)
            } else {
                &place.message
            };
            let subject = refcl_ir::printable(subject);
            let _ = writeln!(summary, "  {kind}: {subject} ({})", counted(*count, "time"));
        }
        if findings.len() > MAX_SUMMARY_LINES {
            let _ = writeln!(summary, "  and {} more", findings.len() - MAX_SUMMARY_LINES);
        }
        summary
    }

    /// The findings as a SARIF 2.1.0 log.
    pub fn to_sarif(&self) -> String {
        format!("{:#}\n", sarif::log(&self.findings))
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
