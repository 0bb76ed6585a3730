//! A fault as it is told to the user, and its text for the terminal.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::{self, Display, Formatter};

use refcl_ir::printable;
use serde::{Deserialize, Serialize};

use crate::{Kind, RaceClass, Severity, Witness};

/// All the faults of one kind at one place, told by the first of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub severity: Severity,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<RaceClass>,
    /// Empty for a mistake of the host's that involves no kernel.
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    /// 0 if it was told while its launch still ran.
    pub count: u64,
    /// The other side of a race, a declaration, the calls and the macro that led here.
    pub related: Vec<Place>,
    /// The usual fix.
    pub help: String,
    /// Whether this is a race in which every write was of the value that the other one wrote.
    pub same_value: bool,
    #[serde(flatten)]
    pub occasion: Occasion,
    #[doc(hidden)]
    #[serde(skip)]
    pub witness: Option<Box<Witness>>,
}

/// When a finding was first made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Occasion {
    /// The id of the process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<u32>,
    /// Counts the launches of the process from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<u64>,
    /// What the test runner called the test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// A remark on a place in a kernel's source. One on the host has no file, and line 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
    /// The source line, and under it a marker.
    pub excerpt: String,
}

/// What makes two findings the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity {
    kernel: String,
    file: String,
    line: u32,
    column: u32,
    kind: Kind,
    /// Tells apart programs that share a file name, and mistakes that have no place.
    text: String,
}

impl Finding {
    pub(crate) fn new(kind: Kind, kernel: &str, place: Place, help: &str) -> Self {
        Self {
            severity: kind.severity(),
            kind,
            class: None,
            kernel: kernel.into(),
            place,
            count: 1,
            related: Vec::new(),
            help: help.into(),
            same_value: false,
            occasion: Occasion::default(),
            witness: None,
        }
    }

    #[must_use]
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// A mistake of the host program's. Those with the same message count as one.
    pub fn on_host(kind: Kind, kernel: Option<&str>, message: String, help: &str) -> Self {
        Self::new(kind, kernel.unwrap_or_default(), Place { message, ..Place::default() }, help)
    }

    /// Says that a launch of the kernel was still waiting or running when its process ended.
    pub fn unfinished(kernel: &str) -> Self {
        let message = format!("a launch of kernel '{kernel}' never finished, so it was not judged");
        let help = "wait for each launch, as with clFinish, before the process ends";
        Self::on_host(Kind::Unchecked, Some(kernel), message, help)
    }

    pub(crate) fn identity(&self) -> Identity {
        let Place { file, line, column, message, excerpt } = self.place.clone();
        let text = if self.place.is_in_source() { excerpt } else { message };
        Identity { kernel: self.kernel.clone(), file, line, column, kind: self.kind, text }
    }

    /// Its own place, then the related ones.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        std::iter::once(&self.place).chain(&self.related)
    }

    /// Leaves one finding of a kind for each place, in the order of the source.
    pub fn merge(findings: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = BTreeMap::new();
        for finding in findings {
            match merged.entry(finding.identity()) {
                Entry::Vacant(entry) => _ = entry.insert(finding),
                Entry::Occupied(entry) => entry.into_mut().absorb(finding),
            }
        }
        merged.into_values().collect()
    }

    fn absorb(&mut self, mut other: Self) {
        // A harmless race must not hide a harmful one at the same place, nor a first sighting the
        // finding that it became.
        let rank = |it: &Self| (it.severity, it.same_value, it.count == 0, it.class);
        if rank(&other) < rank(self) {
            std::mem::swap(self, &mut other);
        }
        self.count = self.count.saturating_add(other.count);
        for place in other.related {
            if !self.places().any(|known| known.position() == place.position()) {
                self.related.push(place);
            }
        }
    }

    /// Its kind and its place, which are the same from the first sighting on.
    pub(crate) fn brief(&self) -> String {
        let Self { kind, kernel, place: Place { file, line, column, message, .. }, .. } = self;
        printable(&match self.place.is_in_source() {
            true => format!("{kind}: {file}:{line}:{column} in kernel '{kernel}'"),
            false => format!("{kind}: {message}"),
        })
    }

    /// How often it was seen, in words.
    pub(crate) fn times(&self) -> String {
        if self.count == 0 { "at least once".into() } else { counted(self.count, "time") }
    }

    /// The first line of its text.
    pub(crate) fn headline(&self) -> String {
        format!("{} [{}]", self.place.line_with(self.severity), self.kind)
    }
}

impl Place {
    pub(crate) fn is_in_source(&self) -> bool {
        !self.file.is_empty()
    }

    fn position(&self) -> (&str, u32, u32) {
        (&self.file, self.line, self.column)
    }

    fn line_with(&self, label: impl Display) -> String {
        let Self { file, line, column, message, .. } = self;
        let place = if self.is_in_source() { &format!("{file}:{line}:{column}") } else { "refcl" };
        printable(&format!("{place}: {label}: {message}"))
    }

    fn write_excerpt(&self, f: &mut Formatter) -> fmt::Result {
        self.excerpt.lines().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        self.place.write_excerpt(f)?;
        for place in &self.related {
            writeln!(f, "{}", place.line_with("note"))?;
            place.write_excerpt(f)?;
        }
        if self.place.is_in_source() {
            writeln!(f, "  seen {} in kernel '{}'", self.times(), self.kernel)?;
        }
        if let Some(label) = &self.occasion.label {
            writeln!(f, "  during: {}", printable(label))?;
        }
        if !self.help.is_empty() {
            writeln!(f, "  help: {}", self.help)?;
        }
        Ok(())
    }
}

/// `1 byte`, `2 bytes`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
