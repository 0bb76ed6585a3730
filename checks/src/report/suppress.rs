//! The findings that the user does not want: the suppression file, and the filter by kernel.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::{Finding, Kind, Place, RaceClass};

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum SuppressionError {
    #[error("cannot read the suppression file {path}: {source}")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("in the suppression file {path}: {source}")]
    Malformed { path: PathBuf, source: Box<toml::de::Error> },
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppressions {
    #[serde(rename = "version")]
    _version: SupportedVersion,
    #[serde(default, rename = "suppress")]
    rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "u32")]
struct SupportedVersion;

impl TryFrom<u32> for SupportedVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        (version == FORMAT_VERSION)
            .then_some(Self)
            .ok_or_else(|| format!("this refcl reads version {FORMAT_VERSION}, not {version}"))
    }
}

/// Covers the findings that fit all the fields that it has.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    kind: Option<Kind>,
    kernel: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    same_value: Option<bool>,
    class: Option<RaceClass>,
    /// The names of the sources that `file` means by their place in the order of a process's builds.
    #[serde(skip)]
    numbered_files: Vec<String>,
}

impl Suppressions {
    pub fn load(path: &Path) -> Result<Self, SuppressionError> {
        let bytes = std::fs::read(path)
            .map_err(|source| SuppressionError::Unreadable { path: path.into(), source })?;
        toml::from_str(String::from_utf8_lossy(&bytes).trim_end_matches('\0')).map_err(|error| {
            SuppressionError::Malformed { path: path.into(), source: error.into() }
        })
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.covering(finding).next().is_some()
    }

    /// The indices of the rules that cover a finding.
    pub fn covering(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        (0..self.rules.len()).filter(|&index| self.rules[index].covers(finding))
    }

    /// A warning for each rule that is not among those that a whole run has used.
    /// A rule that names no kind stands for the standard checks.
    pub fn stale(
        &self,
        used: &BTreeSet<usize>,
        was_sought: impl Fn(Kind) -> bool,
    ) -> impl Iterator<Item = Finding> {
        let is_stale = move |index: &usize| {
            !used.contains(index) && was_sought(self.rules[*index].kind.unwrap_or(Kind::DataRace))
        };
        (0..self.rules.len()).filter(is_stale).map(|index| {
            let Rule { kind, kernel, file, line, .. } = &self.rules[index];
            let fields = [
                kind.map(|it| it.to_string()),
                kernel.clone(),
                file.clone(),
                line.map(|it| format!("line {it}")),
            ];
            let fields =
                String::from_iter(fields.into_iter().flatten().map(|it| format!(", {it}")));
            let message = format!("a suppression covers no finding (rule {}{fields})", index + 1);
            Finding::on_host(Kind::Stale, None, message, "remove it, if the fault has been fixed")
        })
    }

    /// A rule may call the `number`th source that a process gives as text `program-NUMBER.cl`.
    pub(super) fn note_source(&mut self, number: u64, name: &str) {
        for rule in &mut self.rules {
            if !rule.covers_file(name) && rule.covers_file(&format!("program-{number}.cl")) {
                rule.numbered_files.push(name.into());
            }
        }
    }
}

impl Rule {
    fn covers(&self, finding: &Finding) -> bool {
        // A rule that was written for faults must not pass what was never judged.
        self.kind.map_or(finding.kind != Kind::Unchecked, |kind| kind == finding.kind)
            && self.same_value.is_none_or(|same_value| same_value == finding.same_value)
            && self.class.is_none_or(|class| Some(class) == finding.class)
            && self.kernel.as_ref().is_none_or(|kernel| matches(kernel, &finding.kernel))
            && finding.places().any(|place| self.covers_place(place))
    }

    fn covers_place(&self, place: &Place) -> bool {
        self.line.is_none_or(|line| line == place.line) && self.covers_file(&place.file)
    }

    fn covers_file(&self, name: &str) -> bool {
        self.file
            .as_ref()
            .is_none_or(|file| matches(file, name) || matches(&format!("*/{file}"), name))
            || self.numbered_files.iter().any(|file| file == name)
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

/// A kernel of C++ may be named without its scopes.
fn names(pattern: &str, kernel: &str) -> bool {
    matches(pattern, kernel) || matches(&format!("*::{pattern}"), kernel)
}

/// The kernels to check. An empty filter admits all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelFilter {
    patterns: Vec<String>,
}

impl Display for KernelFilter {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.patterns.join(","))
    }
}

impl KernelFilter {
    /// From names with commas between them, in which `*` and `?` are wildcards.
    pub fn new(list: &str) -> Self {
        let patterns = list.split(',').map(str::trim).filter(|pattern| !pattern.is_empty());
        Self { patterns: patterns.map(String::from).collect() }
    }

    /// The patterns that match none of these kernels.
    pub fn unmatched<'a>(&'a self, kernels: &'a BTreeSet<String>) -> impl Iterator<Item = &'a str> {
        let is_unmatched = |pattern: &&str| !kernels.iter().any(|kernel| names(pattern, kernel));
        self.patterns.iter().map(String::as_str).filter(is_unmatched)
    }

    pub(super) fn admits(&self, kernel: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| names(pattern, kernel))
    }
}
