//! Holds what a run did against what was asked of it.

use refcl::Settings;
use refcl::internal::{Form, VARIABLES};
use refcl_checks::{Finding, Record, Report, counted};

use super::gap;
use crate::flags::Variables;

/// The switches for checks that are on. Their names start alike, so a new one needs no word here.
pub fn check_switches(variables: &Variables) -> Vec<&'static str> {
    let rows = VARIABLES.iter().flat_map(|(_, rows)| *rows);
    let switches =
        rows.filter(|it| it.name.starts_with("REFCL_CHECK") && matches!(it.form, Form::Switch(_)));
    switches
        .map(|it| it.name)
        .filter(|name| variables.get(name).is_some_and(|it| it == "1"))
        .collect()
}

/// A program that fell back to the processor, or a mistyped name, must not pass as checked.
pub fn what_never_ran(settings: &Settings, asked: bool, record: &Record) -> Vec<Finding> {
    let unmatched = settings.kernels.unmatched(&record.kernels).map(|pattern| {
        let names: Vec<_> = record.kernels.iter().map(String::as_str).take(20).collect();
        let (names, accept) = (names.join(", "), "--allow-empty accepts this");
        let help = format!("those that ran include {names}; {accept}");
        let help = if names.is_empty() { accept } else { &help };
        gap(format_args!("no kernel that matches '{pattern}' was launched"), help)
    });
    let is_empty = asked && record.checked_launches == 0;
    let empty = is_empty.then(|| match record.launches {
        0 => gap(
            "nothing was checked: no kernel was launched on refcl",
            "make the program use OpenCL, or accept this with --allow-empty",
        ),
        _ => gap(
            "nothing was checked: no launch ran with the checks on",
            "--allow-empty accepts this",
        ),
    });
    unmatched.chain(empty).collect()
}

/// `accepted` is the number of findings that the baseline has.
pub fn text(
    settings: &Settings,
    switches: &[&str],
    record: &Record,
    report: &Report,
    accepted: usize,
) -> String {
    let Record { launches, checked_launches, ref kernels, .. } = *record;
    let noun = if launches == 1 { "launch" } else { "launches" };
    let mut ran = format!("{launches} {noun} of {}", counted(kernels.len() as u64, "kernel"));
    if !switches.is_empty() && checked_launches < launches {
        ran += &format!(", {checked_launches} of them checked");
    }
    let mut checks = vec!["bounds and other faults".to_owned()];
    if settings.check || settings.explain.needs_checks() {
        checks.push("data races, uninitialised values".into());
    }
    checks.extend(switches.iter().map(|&switch| match switch {
        "REFCL_CHECK" => "mistakes of the host".into(),
        "REFCL_CHECK_OVERFLOW" => "signed overflow".into(),
        "REFCL_CHECK_NAN" => "NaNs and infinities".into(),
        other => other.trim_start_matches("REFCL_CHECK_").to_lowercase().replace('_', " "),
    }));
    let mut text = format!("refcl: {ran}; checks: {}\n{}", checks.join(", "), report.summary());
    if !record.used_rules.is_empty() {
        let rules = counted(record.used_rules.len() as u64, "suppression");
        text += &format!("refcl: other findings were left out by {rules}\n");
    }
    if accepted > 0 {
        text +=
            &format!("refcl: the baseline accepts {}\n", counted(accepted as u64, "other finding"));
    }
    if settings.kernels != Default::default() {
        text += &format!("refcl: only kernels that match '{}' were checked\n", settings.kernels);
    }
    text
}
