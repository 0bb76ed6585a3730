//! A comparison, for programs. `docs/formats.md` has the format.

use refcl_launch::Gap;
use refcl_legal::{Allowed, Event, Observed};
use serde_json::{Map, Value, json};

use super::buffer::{BufferComparison, Judgement, Ruled};
use super::comparison::{Comparer, Comparison, Location, Subject, Verdict};
use super::guards::StrayWrite;
use crate::results::number_json;

const VERSION: u32 = 2;

pub fn report(
    Comparer { subject, tolerance, warnings, .. }: &Comparer,
    comparisons: &[Comparison],
) -> Value {
    let totals = Verdict::ALL.map(|verdict| (key(verdict), verdict.count(comparisons).into()));
    json!({
        "version": VERSION,
        "driver": match subject {
            Subject::Driver(driver) => driver.identity.to_json(),
            Subject::Dumps(_) => Value::Null,
        },
        "ulps": tolerance.map(|it| it.ulps),
        "absolute": tolerance.map(|it| it.absolute),
        "relative": tolerance.map(|it| it.relative),
        "warnings": warnings,
        "totals": Map::from_iter(totals),
        "launches": comparisons.iter().map(launch).collect::<Value>(),
    })
}

fn key(verdict: Verdict) -> String {
    verdict.name().replace(' ', "_")
}

fn launch(comparison: &Comparison) -> Value {
    let stray = |StrayWrite { buffer, offset, bytes, .. }: &StrayWrite| json!({ "buffer": buffer, "offset": offset, "bytes": bytes });
    json!({
        "file": comparison.path.to_string_lossy(),
        "kernel": comparison.kernel,
        "verdict": key(comparison.verdict),
        "problem": comparison.problem,
        "buffers": comparison.buffers.iter().map(buffer).collect::<Value>(),
        "stray_writes": comparison.stray_writes.iter().map(stray).collect::<Value>(),
        "not_returned": comparison.not_returned,
        "findings": comparison.findings,
        "location": comparison.location.as_ref().map(location),
        "judging_seconds": comparison.judging_seconds,
    })
}

fn buffer(buffer: &BufferComparison) -> Value {
    let BufferComparison { name, hash, difference, judgement, writer, patterns, .. } = buffer;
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
            "writer": writer.as_ref().filter(|_| buffer.first_offset() == Some(first.offset)),
        })
    });
    json!({
        "name": name,
        "hash": format!("{hash:032x}"),
        "verdict": key(buffer.verdict()),
        "numbers": difference.numbers,
        "differing": difference.differing,
        "beyond_tolerance": difference.beyond_tolerance,
        "other_nans": difference.other_nans,
        "worst": difference.worst.map(gap),
        "histogram": difference.histogram.iter().map(bar).collect::<Value>(),
        "first": first,
        "judgement": judgement.as_ref().map(|it| judged(name, it, writer, patterns)),
    })
}

fn judged(name: &str, judgement: &Judgement, writer: Option<Value>, patterns: &[String]) -> Value {
    let ruled = |it: &Ruled| {
        json!({
            "element": format!("{name}{}", it.subscript),
            "offset": it.offset,
            "expected": number_json(it.expected),
            "actual": number_json(it.actual),
            "allowed": it.allowed.map(allowed),
            "excess": it.excess,
        })
    };
    let doubt = |(why, count): &(String, u64)| json!({ "why": why, "count": count });
    json!({
        "legal": judgement.legal,
        "illegal": judgement.illegal,
        "not_decided": judgement.not_decided,
        "allowed_by": judgement.freedoms,
        "doubts": judgement.doubts.iter().map(doubt).collect::<Value>(),
        "widths": judgement.widths.map(|[median, greatest]| json!({ "median": median, "greatest": greatest })),
        "patterns": patterns,
        "worst": judgement.worst.as_ref().map(ruled),
        "first": judgement.first.as_ref().map(ruled),
        "writer": writer,
    })
}

fn allowed(Allowed { low, high, .. }: Allowed) -> Value {
    json!({ "low": number_json(low), "high": number_json(high) })
}

fn location(location: &Location) -> Value {
    let observed = |it: &Observed| {
        json!({
            "name": it.name,
            "actual": number_json(it.actual),
            "expected": it.expected.map(number_json),
            "allowed": it.allowed.map(allowed),
        })
    };
    match location {
        Location::Vanished => json!({ "outcome": "vanished" }),
        Location::NotInValues { group, is_complete } => {
            json!({ "outcome": "not_in_values", "group_id": group, "complete": is_complete })
        }
        Location::Failed(cause) => json!({ "outcome": "failed", "problem": cause }),
        Location::Found(culprit) => json!({
            "outcome": match culprit.event {
                Event::Computed => "computed",
                Event::OnlyOnDevice => "only_on_device",
                Event::SkippedOnDevice => "skipped_on_device",
                Event::OtherPath => "other_path",
            },
            "file": culprit.file,
            "line": culprit.line,
            "source": culprit.line_text,
            "used_at_line": culprit.used_at_line,
            "global_id": culprit.work_item,
            "visit": culprit.earlier_visits + 1,
            "result": culprit.value.as_ref().map(observed),
            "operands": culprit.operands.iter().map(observed).collect::<Value>(),
        }),
    }
}

fn gap(gap: Gap) -> Value {
    match gap {
        Gap::Ulps(ulps) => ulps.into(),
        Gap::NotFinite => "not_finite".into(),
        Gap::Integer => "integer".into(),
    }
}
