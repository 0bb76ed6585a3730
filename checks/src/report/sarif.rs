//! Findings in SARIF 2.1.0, which code-review tools read.
//!
//! GitHub asks more than the standard does, and refuses a whole upload that falls short: every
//! result needs a place in a file and a fingerprint, every rule its texts, and lists have limits.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::fingerprint;
use crate::{Finding, Kind, Mark, OutputFormat, Place, Severity};

pub const SARIF: OutputFormat =
    OutputFormat { noun: "SARIF file", mark: Mark::Keys(&["version", "runs"]) };

const MAX_RESULTS: usize = 25_000;
const MAX_RELATED_LOCATIONS: usize = 999;

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `findings` must have the worst first.
pub fn log(findings: &[&Finding], subject: &Path) -> Value {
    let mut sources = Sources { subject, files: HashMap::new(), uses: HashMap::new() };
    let fitting = if findings.len() > MAX_RESULTS { MAX_RESULTS - 1 } else { findings.len() };
    let (kept, rest) = findings.split_at(fitting);
    let overflow = (!rest.is_empty()).then(|| {
        let message = format!("{} more findings do not fit in this file", rest.len());
        Finding::on_host(Kind::Unchecked, None, message, "--report lists them all")
    });
    let results = kept.iter().copied().chain(&overflow).map(|it| sources.result(it));
    let driver = json!({
        "name": "refcl",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Kind::ALL.iter().map(rule).collect::<Value>(),
    });
    let is_decided = findings.iter().all(|it| it.severity != Severity::Undecided);
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{ "executionSuccessful": is_decided }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

/// Whatever fails a run is an error.
fn level(severity: Severity) -> &'static str {
    if severity == Severity::Warning { "warning" } else { "error" }
}

fn rule(kind: &Kind) -> Value {
    let effect = match kind.severity() {
        Severity::Error => "This fails the run.",
        Severity::Undecided => "The run is neither right nor wrong, and does not pass.",
        Severity::Warning => "This fails only a run with --strict.",
    };
    let help = format!(
        "Each result says what happened and how it is usually fixed. To accept one, give \
         --suppress a file with a rule that has kind = \"{kind}\"."
    );
    json!({
        "id": kind,
        "shortDescription": { "text": kind.summary() },
        "fullDescription": { "text": format!("{} {effect}", kind.summary()) },
        "help": { "text": help },
        "defaultConfiguration": { "level": level(kind.severity()) },
    })
}

struct Sources<'a> {
    subject: &'a Path,
    /// The fingerprint of each line. A file that cannot be read has none.
    files: HashMap<String, Vec<String>>,
    /// How many results of a kind have had a fingerprint.
    uses: HashMap<(Kind, String, String), usize>,
}

impl Sources<'_> {
    fn result(&mut self, finding: &Finding) -> Value {
        let related = finding.related.iter().take(MAX_RELATED_LOCATIONS);
        let related = related.enumerate().map(|(id, place)| {
            let mut location = self.location(place);
            location["id"] = id.into();
            location["message"] = message(&place.message);
            location
        });
        let related: Value = related.collect();
        let mut own = self.location(&finding.place);
        if !finding.kernel.is_empty() {
            own["logicalLocations"] = json!([{ "name": finding.kernel, "kind": "function" }]);
        }
        json!({
            "ruleId": finding.kind,
            "level": level(finding.severity),
            "message": message(format!("{}\n{}", finding.place.message, finding.help).trim_end()),
            "locations": [own],
            "relatedLocations": related,
            "partialFingerprints": { "primaryLocationLineHash": self.fingerprint(finding) },
            "occurrenceCount": finding.count.max(1),
            "properties": {
                "sameValue": finding.same_value,
                "class": finding.class,
                "label": finding.occasion.label,
            },
        })
    }

    fn location(&self, place: &Place) -> Value {
        let file = if place.is_in_source() { place.file.as_ref() } else { self.subject };
        let (line, column) = (place.line.max(1), place.column.max(1));
        let marked = place.excerpt.lines().last().map_or(0, |marker| marker.trim().len());
        let end = u64::from(column) + marked.max(1) as u64;
        json!({
            "physicalLocation": {
                "artifactLocation": { "uri": uri(file) },
                "region":
                    { "startLine": line, "startColumn": column, "endLine": line, "endColumn": end },
            },
        })
    }

    /// Results that share a rule, a file and a fingerprint would become one alert.
    fn fingerprint(&mut self, Finding { kind, place, .. }: &Finding) -> String {
        let lines = self.files.entry(place.file.clone()).or_insert_with(|| {
            let bytes = Path::new(&place.file).is_file().then(|| std::fs::read(&place.file));
            let text = bytes.and_then(Result::ok);
            text.map_or_else(Vec::new, |it| fingerprint::of_lines(&String::from_utf8_lossy(&it)))
        });
        let own = lines.get((place.line as usize).wrapping_sub(1)).cloned().unwrap_or_else(|| {
            let text = if place.is_in_source() { &place.excerpt } else { &place.message };
            format!("{:x}:1", xxh3_64(text.as_bytes()))
        });
        let uses = self.uses.entry((*kind, place.file.clone(), own.clone())).or_default();
        *uses += 1;
        if *uses == 1 { own } else { format!("{own}.{uses}") }
    }
}

/// Square brackets would start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({ "text": text })
}

/// Review tools match files by their plain paths from the checkout, which is the working folder, and
/// follow no symbolic link.
fn uri(path: &Path) -> String {
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.into());
    let here = std::env::current_dir().unwrap_or_default();
    let mut plain = PathBuf::new();
    for component in path.strip_prefix(here).unwrap_or(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    let text = plain.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&text, ESCAPED_IN_PATHS).to_string();
    match plain.is_absolute() {
        true => format!("file:///{}", encoded.trim_start_matches('/')),
        false => encoded,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_start_from_the_working_folder() {
        let inside = std::env::current_dir().unwrap().join("a/../my kernels/./k.cl");
        assert_eq!(uri(&inside), "my%20kernels/k.cl");
        assert_eq!(uri("./../k.cl".as_ref()), "../k.cl");
        assert_eq!(uri("/elsewhere/k.cl".as_ref()), "file:///elsewhere/k.cl");
    }
}
