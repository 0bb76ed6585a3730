//! A comparison, for programs. `docs/formats.md` has the format.

use refcl_launch::Gap;
use serde_json::{Map, Value, json};

use super::{BufferComparison, Comparison, Verdict, count};
use crate::foreign::Identity;
use crate::results::number_json;

const VERSION: u32 = 1;

pub fn report(driver: &Identity, ulps: u64, comparisons: &[Comparison]) -> Value {
    let totals = Verdict::ALL.map(|verdict| (key(verdict), count(comparisons, verdict).into()));
    json!({
        "version": VERSION,
        "driver": driver.to_json(),
        "ulps": ulps,
        "totals": Map::from_iter(totals),
        "launches": comparisons.iter().map(launch).collect::<Value>(),
    })
}

fn key(verdict: Verdict) -> String {
    verdict.name().replace(' ', "_")
}

fn launch(comparison: &Comparison) -> Value {
    json!({
        "file": comparison.path.to_string_lossy(),
        "kernel": comparison.kernel,
        "verdict": key(comparison.verdict),
        "problem": comparison.problem,
        "buffers": comparison.buffers.iter().map(buffer).collect::<Value>(),
        "findings": comparison.findings,
    })
}

fn buffer(BufferComparison { name, difference, writer }: &BufferComparison) -> Value {
    let bar = |(&up_to, count): (&Gap, &u64)| json!({ "up_to": gap(up_to), "count": count });
    let writer = writer.as_ref().map(|writer| {
        json!({
            "global_id": writer.work_item.global,
            "local_id": writer.work_item.local,
            "group_id": writer.work_item.group,
            "location": writer.location,
            "line": writer.line,
            "source": writer.line_text,
            "calls": writer.calls,
        })
    });
    let first = difference.first.as_ref().map(|first| {
        json!({
            "element": format!("{name}{}", first.subscript),
            "offset": first.offset,
            "expected": number_json(first.expected),
            "actual": number_json(first.actual),
            "error": gap(first.gap),
            "writer": writer,
        })
    });
    json!({
        "name": name,
        "numbers": difference.numbers,
        "differing": difference.differing,
        "beyond_tolerance": difference.beyond_tolerance,
        "other_nans": difference.other_nans,
        "worst": difference.worst.map(gap),
        "histogram": difference.histogram.iter().map(bar).collect::<Value>(),
        "first": first,
    })
}

fn gap(gap: Gap) -> Value {
    match gap {
        Gap::Ulps(ulps) => ulps.into(),
        Gap::NotFinite => "not_finite".into(),
        Gap::Integer => "integer".into(),
    }
}
