//! Tests of the checks through the Rust API. Those that one kernel file can express are in
//! `tests/kernels/checks`.

mod arguments;
mod commands;
mod messages;
mod mutants;
mod race_limits;
mod race_oracle;
mod race_shortcuts;
mod races;
mod regular_accesses;
mod reports;

use refcl::{Argument, Buffer, Device, Finding, Kind, Program, Range, Settings};

fn checking() -> Settings {
    Settings { check: true, print_findings: false, ..Settings::default() }
}

/// Runs the kernel `k` of `test.cl`.
fn findings(
    settings: Settings,
    source: &str,
    range: Range,
    arguments: &[Argument],
) -> Vec<Finding> {
    let program = Program::build(&Device::new(settings), "test.cl", source, "-cl-std=CL3.0");
    let program = program.unwrap_or_else(|error| panic!("{error}\n{source}"));
    program.kernel("k").unwrap().launch(range, arguments).unwrap().findings
}

fn words(count: usize) -> Argument {
    (&Buffer::zeroed(4 * count).unwrap()).into()
}

fn kinds(findings: &[Finding]) -> Vec<Kind> {
    findings.iter().map(|finding| finding.kind).collect()
}
