//! How refcl runs, and the `REFCL_*` variables that choose it.

use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use refcl_checks::{Finding, Journal, KernelFilter, Kind, Suppressions};
use refcl_explain::ChosenItems;
use refcl_explain::MAX_DETAILED_GROUPS;
use refcl_interp::MAX_LANES;

use crate::{Environment, Profile};

const MAX_THREADS: usize = 1024;
/// Only the `refcl` command sets it.
pub const JOURNAL_VARIABLE: &str = "REFCL_REPORT_COPY";

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The most threads that one launch uses.
    pub threads: usize,
    pub arithmetic: Arithmetic,
    pub simd: Simd,
    /// The number of lanes to aim for in a batch, if not the engine's choice.
    pub batch_lanes: Option<usize>,
    /// Whether passes may add, drop and move memory accesses.
    pub optimize: bool,
    /// Picks another legal order of work-groups, sub-groups and lanes.
    pub seed: Option<u64>,
    /// The most loop iterations that one batch may run.
    pub step_limit: Option<u64>,
    pub profile: Profile,
    /// Whether to look for races, uninitialised values and the host program's mistakes.
    pub check: bool,
    pub check_overflow: bool,
    /// Whether to report the operations that make a NaN or an infinity.
    pub check_nan: bool,
    /// The files that findings are appended to.
    pub reports: Vec<PathBuf>,
    /// Leads to the `refcl` command that this process runs under.
    #[doc(hidden)]
    pub journal: Option<Journal>,
    /// Whether findings are printed on standard error.
    pub print_findings: bool,
    pub suppressions: Suppressions,
    /// The kernels whose findings are wanted.
    pub kernels: KernelFilter,
    /// The folder that each launch is recorded in.
    pub capture: Option<PathBuf>,
    /// The page, the counts and the debugger.
    pub explain: refcl_explain::Options,
    /// The file that the accesses and barriers of `trace_items` are appended to.
    pub trace: Option<PathBuf>,
    pub trace_items: ChosenItems,
}

/// What computes basic floating-point operations. Both give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Simd,
    SoftFloat,
}

/// Which of the processor's instructions the engine uses. Both give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    Auto,
    Portable,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable}={value}: {problem}")]
pub struct SettingsError {
    pub variable: &'static str,
    pub value: String,
    pub problem: String,
}

/// Stores a variable's value, or says what is wrong with it.
type Setter = fn(&mut Settings, &str) -> Result<(), String>;

const VARIABLES: &[(&str, Setter)] = &[
    ("REFCL_THREADS", |settings, text| {
        number(text, 1..=MAX_THREADS).map(|threads| settings.threads = threads)
    }),
    ("REFCL_ARITHMETIC", |settings, text| {
        choice(text, [("simd", Arithmetic::Simd), ("soft", Arithmetic::SoftFloat)])
            .map(|arithmetic| settings.arithmetic = arithmetic)
    }),
    ("REFCL_SIMD", |settings, text| {
        choice(text, [("auto", Simd::Auto), ("portable", Simd::Portable)])
            .map(|simd| settings.simd = simd)
    }),
    ("REFCL_BATCH", |settings, text| {
        number(text, 1..=MAX_LANES).map(|lanes| settings.batch_lanes = Some(lanes))
    }),
    ("REFCL_OPTIMIZE", |settings, text| switch(text).map(|on| settings.optimize = on)),
    ("REFCL_SEED", |settings, text| {
        number(text, 0..=u64::MAX).map(|seed| settings.seed = Some(seed))
    }),
    ("REFCL_STEP_LIMIT", |settings, text| {
        number(text, 1..=u64::MAX).map(|limit| settings.step_limit = Some(limit))
    }),
    ("REFCL_CHECK", |settings, text| switch(text).map(|on| settings.check = on)),
    ("REFCL_CHECK_OVERFLOW", |settings, text| switch(text).map(|on| settings.check_overflow = on)),
    ("REFCL_CHECK_NAN", |settings, text| switch(text).map(|on| settings.check_nan = on)),
    ("REFCL_REPORT", |settings, text| path(text).map(|path| settings.reports.push(path))),
    (JOURNAL_VARIABLE, |settings, text| {
        let journal = Journal::open(text.as_ref()).map_err(|cause| cause.to_string());
        journal.map(|journal| settings.journal = Some(journal))
    }),
    ("REFCL_QUIET", |settings, text| switch(text).map(|on| settings.print_findings = !on)),
    ("REFCL_CAPTURE", |settings, text| path(text).map(|path| settings.capture = Some(path))),
    ("REFCL_TRACE", |settings, text| path(text).map(|path| settings.trace = Some(path))),
    ("REFCL_TRACE_ITEMS", |settings, text| text.parse().map(|items| settings.trace_items = items)),
    ("REFCL_EXPLAIN", |settings, text| path(text).map(|path| settings.explain.page = Some(path))),
    ("REFCL_EXPLAIN_GROUPS", |settings, text| {
        group_ids(text).map(|ids| settings.explain.detailed_groups = ids)
    }),
    ("REFCL_STATS", |settings, text| switch(text).map(|on| settings.explain.stats_table = on)),
    ("REFCL_STATS_JSON", |settings, text| {
        path(text).map(|path| settings.explain.stats_json = Some(path))
    }),
    ("REFCL_DEBUG", |settings, text| switch(text).map(|on| settings.explain.debug = on)),
    ("REFCL_DEBUG_SCRIPT", |settings, text| {
        let script = std::fs::read(text).map_err(|cause| cause.to_string())?;
        settings.explain.debug_script = Some(String::from_utf8_lossy(&script).into());
        Ok(())
    }),
    ("REFCL_SUPPRESS", |settings, text| {
        let loaded = Suppressions::load(text.as_ref()).map_err(|cause| cause.to_string());
        loaded.map(|suppressions| settings.suppressions = suppressions)
    }),
    ("REFCL_KERNEL", |settings, text| {
        settings.kernels = KernelFilter::new(text);
        Ok(())
    }),
    ("REFCL_DEVICE", |settings, text| {
        Profile::named(text).map(|profile| settings.profile = profile)
    }),
];

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            arithmetic: Arithmetic::Simd,
            simd: Simd::Auto,
            batch_lanes: None,
            optimize: true,
            seed: None,
            step_limit: None,
            profile: Profile::default(),
            check: false,
            check_overflow: false,
            check_nan: false,
            reports: Vec::new(),
            journal: None,
            print_findings: true,
            suppressions: Suppressions::default(),
            kernels: KernelFilter::default(),
            capture: None,
            explain: refcl_explain::Options::default(),
            trace: None,
            trace_items: ChosenItems::default(),
        }
    }
}

impl Settings {
    /// The defaults, changed by the process's `REFCL_*` variables.
    pub fn from_environment() -> Result<Self, SettingsError> {
        let environment = Environment::read();
        Self::from_variables(|name| Some(environment.get(name)?.to_string_lossy().into_owned()))
    }

    /// As [`Self::from_environment`], with `look_up` in its place. An empty variable is unset.
    pub fn from_variables(look_up: impl Fn(&str) -> Option<String>) -> Result<Self, SettingsError> {
        let mut settings = Self::default();
        for &(variable, set) in VARIABLES {
            if let Some(value) = look_up(variable).filter(|value| !value.is_empty()) {
                set(&mut settings, &value).map_err(|problem| SettingsError {
                    variable,
                    value,
                    problem,
                })?;
            }
        }
        Ok(settings)
    }
}

impl SettingsError {
    /// Tells the `refcl` command, if this process runs under it. A program that is offered no
    /// platform may well pass without one.
    #[doc(hidden)]
    pub fn tell_command(&self) {
        if let Some(journal) = Environment::read().journal() {
            let message = format!("a process was offered no platform: {self}");
            journal.add(&[Finding::on_host(Kind::Unchecked, None, message, "")]);
        }
    }
}

fn group_ids(text: &str) -> Result<Vec<u64>, String> {
    if text.split(',').count() > MAX_DETAILED_GROUPS {
        return Err(format!("expected at most {MAX_DETAILED_GROUPS} work-groups"));
    }
    text.split(',').map(|id| number(id.trim(), 0..=u64::MAX)).collect()
}

/// Absolute, as the host program may change its directory later.
fn path(text: &str) -> Result<PathBuf, String> {
    // Bytes that are not UTF-8 have been replaced, which gives the name of another file.
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("expected a path in UTF-8".into());
    }
    std::path::absolute(text).map_err(|cause| cause.to_string())
}

fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: std::str::FromStr + PartialOrd + std::fmt::Display,
{
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
}

fn choice<T: Copy, const N: usize>(text: &str, choices: [(&str, T); N]) -> Result<T, String> {
    let chosen = choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value);
    chosen.ok_or_else(|| format!("expected {}", choices.map(|(name, _)| name).join(" or ")))
}

fn switch(text: &str) -> Result<bool, String> {
    choice(text, [("0", false), ("1", true)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(variable: &str, value: &str) -> Result<Settings, SettingsError> {
        Settings::from_variables(|name| (name == variable).then(|| value.to_owned()))
    }

    #[test]
    fn a_variable_changes_its_setting_alone() {
        let expected = Settings { seed: Some(7), ..Settings::default() };
        assert_eq!(with("REFCL_SEED", "7"), Ok(expected));
        assert_eq!(with("REFCL_SEED", ""), Ok(Settings::default()));
    }

    #[test]
    fn a_bad_value_names_the_variable_and_what_fits() {
        let message = |variable, value| with(variable, value).unwrap_err().to_string();
        assert_eq!(message("REFCL_SIMD", "avx"), "REFCL_SIMD=avx: expected auto or portable");
        assert_eq!(
            message("REFCL_THREADS", "0"),
            "REFCL_THREADS=0: expected a number from 1 to 1024"
        );
    }
}
