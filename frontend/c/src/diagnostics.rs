//! Collects errors and warnings, and writes them as the build log, in the order of the source.

use std::fmt::{Display, Write};
use std::ops::Range;

use refcl_ir::{marked_line, printable};
use rustc_hash::FxHashSet;

use crate::options::Warnings;
use crate::source::{Location, Position, SourceMap};

/// The log holds at most this many errors, and as many warnings.
pub const MAX_DIAGNOSTICS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// The kinds of code that refcl builds though clang, which most drivers use, refuses it.
#[derive(Clone, Copy, Debug)]
pub enum Nonportable {
    Call,
    Constant,
    Declaration,
    Half,
    Name,
    Operand,
    Pragma,
    Version,
}

impl Nonportable {
    fn warning_name(self) -> &'static str {
        match self {
            Self::Call => "nonportable-call",
            Self::Constant => "nonportable-constant",
            Self::Declaration => "nonportable-declaration",
            Self::Half => "nonportable-half",
            Self::Name => "nonportable-name",
            Self::Operand => "nonportable-operand",
            Self::Pragma => "nonportable-pragma",
            Self::Version => "nonportable-version",
        }
    }
}

#[derive(Debug)]
struct Diagnostic {
    severity: Severity,
    location: Location,
    message: String,
    notes: Vec<(Location, String)>,
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    warnings: Warnings,
    list: Vec<Diagnostic>,
    seen: FxHashSet<(u32, String)>,
    error_count: usize,
    warning_count: usize,
    /// Whether the last report was kept, so that its notes are too.
    takes_notes: bool,
    unwarned_offsets: Range<u32>,
}

impl Diagnostics {
    pub fn new(warnings: Warnings) -> Self {
        Self { warnings, ..Self::default() }
    }

    /// For text that the program's author cannot change.
    pub fn ignore_warnings_in(&mut self, offsets: Range<u32>) {
        self.unwarned_offsets = offsets;
    }

    pub fn error(&mut self, location: Location, message: impl Into<String>) {
        self.report(Severity::Error, location, message.into());
    }

    /// `name` is what options call the warning, as in `-Wno-NAME`.
    pub fn warning(&mut self, name: &str, location: Location, message: impl Into<String>) {
        let is_ignored = self.unwarned_offsets.contains(&location.start);
        match self.warnings.severity(name).filter(|_| !is_ignored) {
            Some(severity) => self.report(severity, location, message.into()),
            None => self.takes_notes = false,
        }
    }

    pub fn nonportable(&mut self, kind: Nonportable, location: Location, problem: impl Display) {
        self.warning(kind.warning_name(), location, format!("not portable: {problem}"));
    }

    /// Adds a second place to the last error or warning.
    pub fn note(&mut self, location: Location, message: impl Into<String>) {
        if let Some(last) = self.list.last_mut().filter(|_| self.takes_notes) {
            last.notes.push((location, message.into()));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether further errors would be left out of the log.
    pub fn is_full(&self) -> bool {
        self.error_count > MAX_DIAGNOSTICS
    }

    fn report(&mut self, severity: Severity, location: Location, message: String) {
        self.takes_notes = false;
        let count = match severity {
            Severity::Error => &mut self.error_count,
            Severity::Warning => &mut self.warning_count,
        };
        if *count > MAX_DIAGNOSTICS || !self.seen.insert((location.start, message.clone())) {
            return;
        }
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            self.takes_notes = true;
            self.list.push(Diagnostic { severity, location, message, notes: Vec::new() });
        }
    }

    pub fn render(&self, sources: &SourceMap) -> String {
        let mut sorted: Vec<_> = self.list.iter().collect();
        sorted.sort_by_cached_key(|diagnostic| sources.reading_order(diagnostic.location));
        let mut log = String::new();
        for Diagnostic { severity, location, message, notes } in sorted {
            let label = if *severity == Severity::Error { "error" } else { "warning" };
            write_entry(&mut log, &sources.position(*location), label, message);
            if let Some(origin) = sources.origin(*location) {
                let message = format!("in expansion of macro '{}'", origin.macro_name);
                write_entry(&mut log, &sources.position(origin.written), "note", &message);
            }
            for (location, message) in notes {
                write_entry(&mut log, &sources.position(*location), "note", message);
            }
        }
        for (count, kind) in [(self.error_count, "errors"), (self.warning_count, "warnings")] {
            if count > MAX_DIAGNOSTICS {
                let _ = writeln!(log, "note: only the first {MAX_DIAGNOSTICS} {kind} are shown");
            }
        }
        log
    }
}

fn write_entry(log: &mut String, position: &Position, label: &str, message: &str) {
    let Position { file_name, column, length, line_text, .. } = *position;
    let message = printable(message);
    let _ = writeln!(log, "{file_name}:{}:{column}: {label}: {message}", position.shown_line());
    let _ = writeln!(log, "{}", marked_line(line_text, column, length));
}
