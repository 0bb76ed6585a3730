//! Findings in SARIF 2.1.0, which code-review tools read.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Kind, Place};

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(findings: &[Finding]) -> Value {
    let driver = json!({
        "name": "refcl",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Kind::ALL.iter().map(rule).collect::<Value>(),
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn rule(kind: &Kind) -> Value {
    json!({
        "id": kind,
        "shortDescription": { "text": kind.summary() },
        "defaultConfiguration": { "level": kind.severity() },
    })
}

fn result(finding: &Finding) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, place)| {
        let mut location = location(place);
        location["id"] = id.into();
        location["message"] = message(&place.message);
        location
    });
    let mut own = location(&finding.place);
    if !finding.kernel.is_empty() {
        own["logicalLocations"] = json!([{ "name": finding.kernel, "kind": "function" }]);
    }
    json!({
        "ruleId": finding.kind,
        "level": finding.kind.severity(),
        "message": message(format!("{}\n{}", finding.place.message, finding.help).trim_end()),
        "locations": [own],
        "relatedLocations": related.collect::<Value>(),
        "occurrenceCount": finding.count,
        "properties": { "sameValue": finding.same_value },
    })
}

/// Square brackets would start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({ "text": text })
}

fn location(place: &Place) -> Value {
    if !place.is_in_source() {
        return json!({});
    }
    json!({
        "physicalLocation": {
            "artifactLocation": { "uri": uri(place.file.as_ref()) },
            "region": { "startLine": place.line.max(1), "startColumn": place.column.max(1) },
        },
    })
}

/// Review tools match files by their plain paths from the checkout, which is the working folder.
fn uri(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let mut plain = PathBuf::new();
    for component in path.strip_prefix(here).unwrap_or(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    let scheme = if plain.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&plain.to_string_lossy(), ESCAPED_IN_PATHS))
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
