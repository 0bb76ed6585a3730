//! A comparison, for people. Launches that agree and have no faults are only counted.

use std::io::{self, Write};

use refcl::internal::Writer;
use refcl_checks::{Finding, Place};
use refcl_launch::{Difference, Gap, Mismatch};

use super::{BufferComparison, Comparison, Verdict, count};
use crate::foreign::Identity;

/// A build log can run to pages. The JSON has all of it.
const MAX_PROBLEM_LINES: usize = 6;

pub fn launch(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    let Comparison { path, verdict, problem, buffers, findings, .. } = comparison;
    if *verdict == Verdict::Identical && findings.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}: {}", path.display(), verdict.name())?;
    problem
        .iter()
        .flat_map(|it| it.lines())
        .take(MAX_PROBLEM_LINES)
        .try_for_each(|line| writeln!(out, "  {line}"))?;
    buffers.iter().try_for_each(|it| buffer(out, it))?;
    if !findings.is_empty() {
        let remark = "the kernel has a race or undefined behaviour, so a difference may not be the device's fault";
        writeln!(out, "  warning: {remark}")?;
    }
    for Finding { kind, place: Place { file, line, column, message, .. }, .. } in findings {
        writeln!(out, "    {file}:{line}:{column}: {kind}: {message}")?;
    }
    Ok(())
}

fn buffer(
    out: &mut impl Write,
    BufferComparison { name, difference, writer }: &BufferComparison,
) -> io::Result<()> {
    let Difference { numbers, differing, beyond_tolerance, histogram, .. } = difference;
    let (Some(worst), Some(first)) = (difference.worst, &difference.first) else { return Ok(()) };
    writeln!(
        out,
        "  {name}: {differing} of {numbers} differ, {beyond_tolerance} beyond the tolerance"
    )?;
    if histogram.keys().any(|&gap| gap != Gap::Integer) {
        let bar = |(gap, count): (&Gap, &u64)| match gap {
            Gap::Ulps(most @ 3..) => format!("{}-{most} ULP: {count}", most / 2 + 1),
            _ => format!("{gap}: {count}"),
        };
        writeln!(out, "    worst: {worst}")?;
        writeln!(
            out,
            "    histogram: {}",
            histogram.iter().map(bar).collect::<Vec<_>>().join(", ")
        )?;
    }
    let Mismatch { subscript, expected, actual, .. } = first;
    let (actual_bits, expected_bits) = (actual.hexadecimal(), expected.hexadecimal());
    writeln!(
        out,
        "    first: {name}{subscript} is {actual} ({actual_bits}), but should be {expected} ({expected_bits})"
    )?;
    match writer {
        Some(Writer { work_item, location, line_text, calls, .. }) => {
            let (global, group) = (work_item.global, work_item.group);
            writeln!(
                out,
                "    written by work-item {global:?} of work-group {group:?} at {location}"
            )?;
            writeln!(out, "      {line_text}")?;
            calls.iter().try_for_each(|call| writeln!(out, "    called from {call}"))
        }
        None => writeln!(out, "    on refcl, no work-item writes it"),
    }
}

pub fn summary(
    out: &mut impl Write,
    driver: &Identity,
    comparisons: &[Comparison],
) -> io::Result<()> {
    let counts = Verdict::ALL.map(|verdict| (count(comparisons, verdict), verdict.name()));
    let counts: Vec<_> = counts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    writeln!(out, "Launches on {driver}: {}", counts.join(", "))
}
