//! The findings that a project has accepted, so that only new ones fail a run.
//!
//! An entry holds the text of a line and not its number, and nothing of the launch. So it survives
//! edits elsewhere, other inputs and another order of tests. It also says how many places of one
//! source have that text, so that a copy of a faulty line is new. Each note of a finding has an entry
//! too, so that a race with another line is new, and so is a faulty call from elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cause::shape;
use crate::{Finding, Kind, Mark, OutputError, OutputFormat, Place, Severity};

pub const BASELINE: OutputFormat =
    OutputFormat { noun: "baseline", mark: Mark::Keys(&["version", "kind", "places"]) };

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("cannot read the baseline {path}: {source}; --update-baseline writes one")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("line {line} of the baseline {path} is no entry: {cause}")]
    Malformed { path: PathBuf, line: usize, cause: String },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    /// Empty on the host, and for a source that was given as text.
    file: String,
    kernel: String,
    kind: Kind,
    severity: Severity,
    text: String,
    /// The text of a note's line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    related: String,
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
    /// All that a finding needs to be accepted. None if it is about the run, not the program.
    fn all_of(finding: &Finding) -> Vec<Self> {
        let Finding { kind, severity, ref place, .. } = *finding;
        let text = match place.is_in_source() {
            _ if kind.is_about_run() => return Vec::new(),
            true => lasting_text(place),
            false => place.message.replace(|it: char| it.is_ascii_digit(), ""),
        };
        let (file, kernel) =
            (place.lasting_file().unwrap_or_default().into(), shape(&finding.kernel));
        let own = Self { file, kernel, kind, severity, text, related: String::new() };
        let notes =
            finding.related.iter().map(|it| Self { related: lasting_text(it), ..own.clone() });
        notes.chain([own.clone()]).collect()
    }
}

/// A line without what a formatter changes, or the digits that a generator puts in its names.
fn lasting_text(place: &Place) -> String {
    let line = place.line_text();
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut text, mut word_start, is_generated) =
        (String::new(), None, place.lasting_file().is_none());
    for letter in code.chars() {
        let first = word_start.filter(|_| is_in_word(letter));
        word_start = first.or(is_in_word(letter).then_some(letter));
        let is_in_name = first.is_some_and(|first: char| !first.is_ascii_digit());
        if first.is_none() && is_in_word(letter) && text.ends_with(is_in_word) {
            text.push(' ');
        }
        if !(letter.is_whitespace() || is_generated && is_in_name && letter.is_ascii_digit()) {
            text.push(letter);
        }
    }
    text
}

impl Baseline {
    pub fn of(findings: &[Finding]) -> Self {
        let mut places = BTreeMap::<_, BTreeSet<_>>::new();
        for finding @ Finding { place, .. } in findings {
            for key in Key::all_of(finding) {
                places.entry((key, &place.file)).or_default().insert((place.line, place.column));
            }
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
            let cause = match serde_json::from_str(text) {
                Ok(Line { version: FORMAT_VERSION, key, places }) => {
                    baseline.add(key, places);
                    continue;
                }
                Ok(Line { version, .. }) => format!("this refcl does not read version {version}"),
                Err(problem) => problem.to_string(),
            };
            return Err(BaselineError::Malformed { path: path.into(), line, cause });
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

    /// Adds the other's entries of some kinds.
    pub fn include(&mut self, other: &Self, wants: impl Fn(Kind) -> bool) {
        let wanted = other.0.iter().filter(|(key, _)| wants(key.kind));
        wanted.for_each(|(key, &places)| self.add(key.clone(), places));
    }

    /// Whether it has such a finding, at however many places.
    pub fn mentions(&self, finding: &Finding) -> bool {
        self.accepts(finding, |key| self.0.contains_key(key))
    }

    fn accepts(&self, finding: &Finding, has: impl Fn(&Key) -> bool) -> bool {
        !self.0.is_empty() && !finding.kind.is_about_run() && Key::all_of(finding).iter().all(has)
    }

    /// Parts the findings of a run into the accepted ones and the new ones.
    pub fn sort_out(&self, findings: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>) {
        let found = Self::of(&findings);
        let has_enough = |key: &Key| self.0.get(key) >= found.0.get(key);
        findings.into_iter().partition(|finding| self.accepts(finding, has_enough))
    }

    /// A warning for each line that was not found, though the whole run was checked for its kind.
    pub fn stale(&self, findings: &[Finding], was_sought: impl Fn(Kind) -> bool) -> Vec<Finding> {
        let found = Self::of(findings);
        let is_stale = |key: &&Key| {
            key.related.is_empty() && was_sought(key.kind) && !found.0.contains_key(key)
        };
        let warning = |Key { kind, text, .. }: &Key| {
            let message = format!("the baseline's {kind} at `{text}` was not found");
            Finding::on_host(Kind::Stale, None, message, "--update-baseline drops it")
        };
        self.0.keys().filter(is_stale).map(warning).collect()
    }
}
