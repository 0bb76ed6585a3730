//! The findings that a project has accepted, so that only new ones fail a run.
//!
//! An entry holds the text of a line and not its number, and nothing of the launch. So it survives
//! edits elsewhere, other inputs and another order of tests. It also says how many places of one
//! source have that text, so that a copy of a faulty line is new.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cause::shape;
use crate::{Finding, Kind, Mark, OutputError, OutputFormat, Severity};

pub const BASELINE: OutputFormat =
    OutputFormat { noun: "baseline", mark: Mark::Keys(&["version", "kind", "places"]) };

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("cannot read the baseline {path}: {source}; --update-baseline writes one")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("line {line} of the baseline {path} is no entry of version {FORMAT_VERSION}")]
    Malformed { path: PathBuf, line: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    /// Empty on the host, and for a source that was given as text.
    file: String,
    kernel: String,
    kind: Kind,
    severity: Severity,
    text: String,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    key: Key,
    places: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline(BTreeMap<Key, usize>);

impl Key {
    /// None for what cannot be accepted: it is about the run, not the program.
    fn of(finding: &Finding) -> Option<Self> {
        let Finding { kind, severity, ref place, .. } = *finding;
        let (file, text) = match place.lasting_file() {
            _ if kind.is_about_run() => return None,
            _ if !place.is_in_source() => ("", without_numbers(&place.message)),
            None => ("", without_numbers(place.line_text())),
            Some(file) => (file, place.line_text().into()),
        };
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        Some(Self { file: file.into(), kernel: shape(&finding.kernel), kind, severity, text })
    }
}

fn without_numbers(text: &str) -> String {
    text.replace(|it: char| it.is_ascii_digit(), "")
}

impl Baseline {
    pub fn of(findings: &[Finding]) -> Self {
        let mut places = BTreeMap::<_, BTreeSet<_>>::new();
        for (key, place) in findings.iter().filter_map(|it| Some((Key::of(it)?, &it.place))) {
            places.entry((key, &place.file)).or_default().insert((place.line, place.column));
        }
        let mut baseline = Self::default();
        places.into_iter().for_each(|((key, _), places)| baseline.add(key, places.len()));
        baseline
    }

    fn add(&mut self, key: Key, places: usize) {
        let known = self.0.entry(key).or_default();
        *known = places.max(*known);
    }

    pub fn load(path: &Path) -> Result<Self, BaselineError> {
        let bytes = std::fs::read(path)
            .map_err(|source| BaselineError::Unreadable { path: path.into(), source })?;
        let (text, mut baseline) = (String::from_utf8_lossy(&bytes), Self::default());
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        for (line, text) in lines.filter(|(_, text)| !text.trim().is_empty()) {
            match serde_json::from_str(text) {
                Ok(Line { version: FORMAT_VERSION, key, places }) => baseline.add(key, places),
                _ => return Err(BaselineError::Malformed { path: path.into(), line }),
            }
        }
        Ok(baseline)
    }

    pub fn save(&self, path: &Path) -> Result<(), OutputError> {
        let line = |(key, &places): (&Key, &usize)| {
            let line = Line { version: FORMAT_VERSION, key: key.clone(), places };
            serde_json::to_string(&line).expect("an entry has only strings and numbers") + "\n"
        };
        BASELINE.open(path)?.replace(String::from_iter(self.0.iter().map(line)).as_bytes())
    }

    pub fn include(&mut self, other: &Self) {
        other.0.iter().for_each(|(key, &places)| self.add(key.clone(), places));
    }

    /// Whether it has such a finding, at however many places.
    pub fn mentions(&self, finding: &Finding) -> bool {
        !self.0.is_empty() && Key::of(finding).is_some_and(|key| self.0.contains_key(&key))
    }

    /// Parts the findings of a run into the accepted ones and the new ones.
    pub fn sort_out(&self, findings: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>) {
        let found = Self::of(&findings);
        let is_accepted = |key: Key| self.0.get(&key) >= found.0.get(&key);
        findings.into_iter().partition(|finding| Key::of(finding).is_some_and(is_accepted))
    }

    /// A warning for each entry that none of the findings of a whole run needs.
    pub fn stale(&self, findings: &[Finding]) -> impl Iterator<Item = Finding> {
        let found = Self::of(findings);
        self.0.keys().filter(move |key| !found.0.contains_key(key)).map(
            |Key { kind, text, .. }| {
                let message = format!("the baseline's {kind} at `{text}` was not found");
                Finding::on_host(Kind::Stale, None, message, "--update-baseline drops it")
            },
        )
    }
}
