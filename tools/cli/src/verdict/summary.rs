//! Holds what a run did against what was asked of it.

use refcl::Settings;
use refcl_checks::{Finding, Record, Report, counted};

use super::gap;

pub fn asks_for_checks(settings: &Settings, checks_by_default: bool) -> bool {
    settings.check && !checks_by_default || settings.check_overflow || settings.check_nan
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
pub fn text(settings: &Settings, record: &Record, report: &Report, accepted: usize) -> String {
    let Record { launches, checked_launches, ref kernels, .. } = *record;
    let noun = if launches == 1 { "launch" } else { "launches" };
    let mut ran = format!("{launches} {noun} of {}", counted(kernels.len() as u64, "kernel"));
    if asks_for_checks(settings, false) && checked_launches < launches {
        ran += &format!(", {checked_launches} of them checked");
    }
    let checks = [
        (true, "bounds and other faults"),
        (settings.check || settings.explain.needs_checks(), "data races, uninitialised values"),
        (settings.check, "mistakes of the host"),
        (settings.check_overflow, "signed overflow"),
        (settings.check_nan, "NaNs and infinities"),
    ];
    let checks: Vec<_> = checks.iter().filter_map(|&(is_on, name)| is_on.then_some(name)).collect();
    let mut text = format!("refcl: {ran}; checks: {}\n{}", checks.join(", "), report.summary());
    if accepted > 0 {
        text +=
            &format!("refcl: the baseline accepts {}\n", counted(accepted as u64, "other finding"));
    }
    if settings.kernels != Default::default() {
        text += &format!("refcl: only kernels that match '{}' were checked\n", settings.kernels);
    }
    text
}
