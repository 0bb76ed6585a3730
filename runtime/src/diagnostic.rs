//! Reads a build log back as errors and warnings with places, for an editor to show.
//!
//! The log is what the C compiler, the reader of SPIR-V, the linker and the loader have in common.
//! Each entry is a line `FILE:LINE:COLUMN: LABEL: message`, with or without the place, and the C
//! compiler follows it with a line of source and a line that marks part of that.

use refcl_checks::{Place, Severity};
use serde::Serialize;

/// An error or a warning of a build, in the shape of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Its line is 0 if it is about no place in the source.
    #[serde(flatten)]
    pub place: Place,
    pub related: Vec<Place>,
}

/// A note has no severity.
const LABELS: [(&str, Option<Severity>); 3] =
    [("error: ", Some(Severity::Error)), ("warning: ", Some(Severity::Warning)), ("note: ", None)];

impl Diagnostic {
    pub fn all_in(log: &str) -> Vec<Self> {
        let (lines, mut all) = (Vec::from_iter(log.lines()), Vec::<Self>::new());
        let mut rest = &lines[..];
        while let [heading, after @ ..] = rest {
            let has_excerpt = after.get(1).is_some_and(|line| is_marker(line));
            let excerpt;
            (excerpt, rest) = after.split_at(if has_excerpt { 2 } else { 0 });
            let Some((severity, mut place)) = read_heading(heading) else { continue };
            place.excerpt = excerpt.join("\n");
            match (severity, all.last_mut()) {
                (Some(severity), _) => all.push(Self { severity, place, related: Vec::new() }),
                (None, Some(last)) => last.related.push(place),
                (None, None) => {}
            }
        }
        all
    }
}

fn is_marker(line: &str) -> bool {
    line.trim_start().trim_end_matches('~') == "^"
}

fn read_heading(line: &str) -> Option<(Option<Severity>, Place)> {
    let after_colons = line.match_indices(": ").map(|(at, colon)| (at, at + colon.len()));
    let mut cuts = std::iter::once((0, 0)).chain(after_colons);
    let (location, severity, message) = cuts.find_map(|(end, start)| {
        let (label, severity) = LABELS.iter().find(|it| line[start..].starts_with(it.0))?;
        Some((&line[..end], *severity, &line[start + label.len()..]))
    })?;
    let numbered = || {
        let (rest, column) = location.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        Some((file, line.parse().ok()?, column.parse().ok()?))
    };
    let (file, line, column) = numbered().unwrap_or((location, 0, 0));
    let mut place = Place::default();
    (place.file, place.line, place.column) = (file.into(), line, column);
    place.message = message.into();
    Some((severity, place))
}
