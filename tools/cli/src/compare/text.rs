//! A comparison, for people. Launches that agree and have no faults are only counted.

use std::io::{self, Write};

use refcl::internal::Writer;
use refcl_checks::{Finding, Place, counted};
use refcl_launch::{Difference, Gap, Mismatch, Number};
use refcl_legal::{Allowed, Culprit, Event, Observed};

use super::buffer::{BufferComparison, Judgement, Ruled};
use super::comparison::{Comparison, Location, Subject, Verdict};
use super::guards::StrayWrite;

/// A build log can run to pages. The JSON has all of it.
const MAX_PROBLEM_LINES: usize = 6;
const MAX_DOUBTS: usize = 3;

pub fn launch(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    let Comparison { path, verdict, findings, not_returned, .. } = comparison;
    if *verdict == Verdict::Identical && findings.is_empty() && not_returned.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}: {}", path.display(), verdict.name())?;
    let buffers = comparison.buffers.iter().flat_map(buffer);
    let mut lines =
        before_buffers(comparison).into_iter().chain(buffers).chain(after_buffers(comparison));
    lines.try_for_each(|line| writeln!(out, "  {line}"))
}

pub fn before_buffers(comparison: &Comparison) -> Vec<String> {
    let problem = comparison.problem.iter().flat_map(|it| it.lines()).take(MAX_PROBLEM_LINES);
    let stray = |&StrayWrite { ref buffer, offset, bytes, buffer_bytes }: &StrayWrite| {
        let side = if offset < 0 { "before its start" } else { "past its end" };
        format!(
            "{buffer}: {} written {side}, from byte {offset} of a buffer of {buffer_bytes}",
            counted(bytes as u64, "byte")
        )
    };
    problem.map(String::from).chain(comparison.stray_writes.iter().map(stray)).collect()
}

pub fn after_buffers(
    Comparison { findings, location, not_returned, .. }: &Comparison,
) -> Vec<String> {
    let mut lines = location.as_ref().map(located).unwrap_or_default();
    if !not_returned.is_empty() {
        lines.push(format!(
            "no dump shows that these inputs are unchanged: {}",
            not_returned.join(", ")
        ));
    }
    if !findings.is_empty() {
        lines.push("warning: the kernel has a race or undefined behaviour, or could not be checked, so a difference may not be the device's fault".into());
    }
    for Finding { kind, place: Place { file, line, column, message, .. }, .. } in findings {
        lines.push(format!("  {file}:{line}:{column}: {kind}: {message}"));
    }
    lines
}

pub fn buffer(buffer: &BufferComparison) -> Vec<String> {
    let mut lines = match &buffer.judgement {
        Some(judgement) => judged(buffer, judgement),
        None => within_tolerance(&buffer.name, &buffer.difference),
    };
    match &buffer.writer {
        Some(Writer { work_item, location, line_text, calls, .. }) => {
            let (global, group) = (work_item.global, work_item.group);
            lines.push(format!(
                "  written by work-item {global:?} of work-group {group:?} at {location}"
            ));
            lines.push(format!("    {line_text}"));
            lines.extend(calls.iter().map(|call| format!("  called from {call}")));
        }
        None => {
            lines.extend(buffer.first_offset().map(|_| "  on refcl, no work-item writes it".into()))
        }
    }
    lines
}

fn within_tolerance(name: &str, difference: &Difference) -> Vec<String> {
    let Difference { numbers, differing, beyond_tolerance, histogram, .. } = difference;
    let (Some(worst), Some(first)) = (difference.worst, &difference.first) else {
        return Vec::new();
    };
    let mut lines = vec![format!(
        "{name}: {differing} of {numbers} differ, {beyond_tolerance} beyond the tolerance"
    )];
    if histogram.keys().any(|&gap| gap != Gap::Integer) {
        let bar = |(gap, count): (&Gap, &u64)| match gap {
            Gap::Ulps(most @ 3..) => format!("{}-{most} ULP: {count}", most / 2 + 1),
            _ => format!("{gap}: {count}"),
        };
        lines.push(format!("  worst: {worst}"));
        lines.push(format!(
            "  histogram: {}",
            histogram.iter().map(bar).collect::<Vec<_>>().join(", ")
        ));
    }
    let Mismatch { subscript, expected, actual, .. } = first;
    lines.push(format!(
        "  first: {name}{subscript} is {}, but should be {}",
        with_bits(*actual),
        with_bits(*expected)
    ));
    lines
}

fn judged(
    BufferComparison { name, difference, patterns, is_excused, .. }: &BufferComparison,
    judgement: &Judgement,
) -> Vec<String> {
    let counts = [
        (judgement.illegal, if *is_excused { "out of range" } else { "illegal" }),
        (judgement.not_decided, "not decided"),
        (judgement.legal, "legal"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    let worst = difference
        .worst
        .filter(|it| matches!(it, Gap::Ulps(_)))
        .map(|it| format!(", by up to {it}"));
    let (differing, numbers) = (difference.differing, difference.numbers);
    let mut lines = vec![format!(
        "{name}: {differing} of {numbers} differ{}: {}",
        worst.unwrap_or_default(),
        counts.join(", ")
    )];
    if judgement.legal > 0 && !judgement.freedoms.is_empty() {
        lines.push(format!("  allowed by: {}", judgement.freedoms.join(", ")));
    }
    if let Some([median, greatest]) = judgement.widths {
        lines.push(format!("  ranges: {median} ULP wide in the median, and at most {greatest}"));
    }
    lines.extend(
        judgement
            .doubts
            .iter()
            .take(MAX_DOUBTS)
            .map(|(why, count)| format!("  {count} not decided: {why}")),
    );
    lines.extend(patterns.iter().map(|pattern| format!("  pattern: {pattern}")));
    let is_not_first =
        |worst: &&Ruled| judgement.first.as_ref().is_some_and(|it| it.offset != worst.offset);
    lines.extend(
        judgement
            .worst
            .iter()
            .filter(is_not_first)
            .map(|it| format!("  worst: {name}{}", ruled(it))),
    );
    lines.extend(judgement.first.iter().map(|it| format!("  first: {name}{}", ruled(it))));
    lines
}

fn with_bits(number: Number) -> String {
    format!("{number} ({})", number.hexadecimal())
}

fn range(Allowed { low, high, .. }: Allowed) -> String {
    if low == high { with_bits(low) } else { format!("from {low} to {high}") }
}

pub fn ruled(
    Ruled { subscript, expected, actual, verdict, allowed, excess, .. }: &Ruled,
) -> String {
    let start = format!("{subscript} is {}", with_bits(*actual));
    match (*allowed, verdict) {
        (Some(allowed), Verdict::Illegal) => {
            let unit = if actual.ty.is_float() { " ULP" } else { "" };
            let excess = excess.map(|it| format!(": {it}{unit} outside")).unwrap_or_default();
            format!("{start}, but must be {}{excess}", range(allowed))
        }
        (Some(allowed), _) => format!("{start}, and may be {}", range(allowed)),
        (None, _) => format!("{start}, and refcl gives {}", with_bits(*expected)),
    }
}

fn observed(Observed { name, actual, expected, allowed }: &Observed) -> String {
    match (allowed, expected) {
        (Some(allowed), _) => {
            format!("{name} is {}, but must be {}", with_bits(*actual), range(*allowed))
        }
        (None, Some(expected)) if expected != actual => {
            format!("{name} is {actual}, and on refcl {expected}")
        }
        _ => format!("{name} is {actual}"),
    }
}

fn located(location: &Location) -> Vec<String> {
    let culprit = match location {
        Location::Found(culprit) => culprit,
        Location::Vanished => {
            return vec!["not located: the fault vanishes under probing, so it may lie in the device's optimiser or its timing".into()];
        }
        Location::NotInValues { group, is_complete } => {
            let rest = if *is_complete {
                ""
            } else {
                ", or after the last value that the log had room for"
            };
            return vec![format!(
                "not located: work-group {group:?} assigns no value outside its range, so the fault is in a store, an atomic, an address, a condition or another group{rest}"
            )];
        }
        Location::Failed(cause) => {
            let lines = cause.lines().take(MAX_PROBLEM_LINES).map(|line| format!("  {line}"));
            return ["not located: the kernel does not run with probes".into()]
                .into_iter()
                .chain(lines)
                .collect();
        }
    };
    let Culprit {
        event,
        file,
        line,
        line_text,
        used_at_line,
        work_item,
        earlier_visits,
        value,
        operands,
    } = &**culprit;
    let used =
        used_at_line.map(|line| format!(", in a macro that line {line} uses")).unwrap_or_default();
    let visit = if *earlier_visits > 0 {
        format!(", on visit {}", earlier_visits + 1)
    } else {
        String::new()
    };
    let mut lines = vec![
        format!("located: {file}:{line}{used}, in work-item {work_item:?}{visit}"),
        format!("    {line_text}"),
    ];
    lines.extend(match event {
        Event::Computed => None,
        Event::OnlyOnDevice => Some("  only the device's compiler has this line".into()),
        Event::SkippedOnDevice => Some("  the device never runs this line".into()),
        Event::OtherPath => Some(
            "  no value is outside its range, but just before this the device takes another path"
                .into(),
        ),
    });
    lines.extend(value.iter().map(|it| format!("  result: {}", observed(it))));
    lines.extend(operands.iter().map(|it| format!("  operand: {}", observed(it))));
    lines
}

pub fn summary(subject: &Subject, comparisons: &[Comparison]) -> String {
    let counts = Verdict::ALL.map(|verdict| (verdict.count(comparisons), verdict.name()));
    let counts: Vec<_> = counts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    format!("Launches {subject}: {}", counts.join(", "))
}
