//! The findings that the user does not want: the suppression file, and the filter by kernel.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::{Finding, Kind, Place};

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
        self.rules.iter().any(|rule| rule.covers(finding))
    }
}

impl Rule {
    fn covers(&self, finding: &Finding) -> bool {
        // A rule that was written for faults must not pass what was never judged.
        self.kind.map_or(finding.kind != Kind::Unchecked, |kind| kind == finding.kind)
            && self.same_value.is_none_or(|same_value| same_value == finding.same_value)
            && self.kernel.as_ref().is_none_or(|kernel| matches(kernel, &finding.kernel))
            && finding.places().any(|place| self.covers_place(place))
    }

    fn covers_place(&self, place: &Place) -> bool {
        let names = |file: &String| {
            matches(file, &place.file) || matches(&format!("*/{file}"), &place.file)
        };
        self.line.is_none_or(|line| line == place.line) && self.file.as_ref().is_none_or(names)
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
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
        let is_unmatched = |pattern: &&str| !kernels.iter().any(|kernel| matches(pattern, kernel));
        self.patterns.iter().map(String::as_str).filter(is_unmatched)
    }

    pub(super) fn admits(&self, kernel: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| matches(pattern, kernel))
    }
}
