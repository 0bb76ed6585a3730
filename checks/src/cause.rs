//! Tells which findings have one cause.
//!
//! Programs that generate their kernels repeat a line with other numbers, in sources that differ
//! from build to build and in kernels such as `fft_64` and `fft_128`. Macros repeat lines too. Such
//! findings are known by the *shape* of their line, which is its text without digits and blanks.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use crate::{Finding, Kind, Place, Severity};

/// A finding names this many of the other places with its cause.
const MAX_OTHER_PLACES: usize = 8;
/// How a note on a macro's definition begins.
pub(crate) const MACRO_NOTE: &str = "in expansion of macro";

/// The name of a source that was given as text. It depends on nothing but the text.
pub fn source_name(text: &[u8]) -> String {
    format!("program-{:08x}.cl", xxh3_64(text) as u32)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cause {
    kind: Kind,
    severity: Severity,
    kernel: String,
    file: String,
    /// None for a line that may be repeated.
    position: Option<(u32, u32)>,
    text: String,
}

pub(crate) fn shape(text: &str) -> String {
    text.replace(|it: char| it.is_ascii_digit() || it.is_whitespace(), "")
}

impl Place {
    /// The last component of its file's name, or none if its source was given as text.
    pub(crate) fn lasting_file(&self) -> Option<&str> {
        let name = self.file.rsplit('/').next()?;
        let number = name.strip_prefix("program-").and_then(|it| it.strip_suffix(".cl"));
        number.is_none_or(|it| u32::from_str_radix(it, 16).is_err()).then_some(name)
    }

    pub(crate) fn line_text(&self) -> &str {
        self.excerpt.lines().next().unwrap_or_default()
    }
}

impl Finding {
    pub(crate) fn cause(&self) -> Cause {
        let Self { kind, severity, ref place, .. } = *self;
        let is_expanded = self.related.first().is_some_and(|it| it.message.starts_with(MACRO_NOTE));
        let (file, position, text) = match place.lasting_file() {
            _ if !place.is_in_source() => ("", None, place.message.clone()),
            None => ("", None, shape(place.line_text())),
            Some(_) if is_expanded => (&*place.file, None, shape(place.line_text())),
            Some(_) => (&*place.file, Some((place.line, place.column)), place.excerpt.clone()),
        };
        Cause { kind, severity, kernel: shape(&self.kernel), file: file.into(), position, text }
    }

    /// Leaves the first finding of each cause, with notes on the other places.
    pub(crate) fn by_cause(findings: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let (mut firsts, mut known) = (Vec::<Self>::new(), BTreeMap::new());
        for finding in findings {
            let (index, notes) = known.entry(finding.cause()).or_insert((firsts.len(), 0));
            let Some(first) = firsts.get_mut(*index) else {
                firsts.push(finding);
                continue;
            };
            first.count = first.count.saturating_add(finding.count);
            let is_elsewhere =
                (finding.place.line, &finding.place.file) != (first.place.line, &first.place.file);
            if is_elsewhere && *notes < MAX_OTHER_PLACES {
                first
                    .related
                    .push(Place { message: "the same happens here".into(), ..finding.place });
                *notes += 1;
            }
        }
        firsts
    }
}
