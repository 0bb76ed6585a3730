//! How refcl runs, and the `REFCL_*` variables that choose it.
//!
//! A setting is a field of [`Settings`] and a row of [`VARIABLES`]. The command makes its flags and
//! their help from the same rows.

#![allow(clippy::unit_arg, reason = "`Ok(field = parse(text)?)` keeps a row short")]

pub mod environment;
pub mod oclgrind;
pub mod variable;

use std::num::NonZero;
use std::path::PathBuf;

use refcl_checks::{Baseline, Finding, Journal, KernelFilter, Kind, Suppressions};
use refcl_explain::{ChosenItems, MAX_DETAILED_GROUPS};
use refcl_interp::NARROW_LANES;

use self::environment::Environment;
use self::variable::Form::{Choice, Input, NameOrInput, Off, Output, Switch, Text};
use self::variable::{Variable, number, row};
use crate::Profile;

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
    /// Added to the options of every build.
    pub build_options: String,
    /// Whether `#include` may read files. If not, it finds only the headers that a build is given.
    pub includes_files: bool,
    /// Whether to look for races, undefined values and the host program's mistakes.
    pub check: bool,
    /// How many launches of each kernel run with `check` and `check_nan`, if not all.
    pub check_first: Option<u64>,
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
    /// The findings that are not printed.
    pub baseline: Baseline,
    /// The lcov file that counts of lines and branches are appended to.
    pub coverage: Option<PathBuf>,
    /// The folder that sources which are given as text are saved in.
    pub saved_sources: Option<PathBuf>,
    /// The kernels whose findings are wanted.
    pub kernels: KernelFilter,
    /// The folder that each launch is recorded in.
    pub capture: Option<PathBuf>,
    /// The page, the counts and the debugger.
    pub explain: refcl_explain::Options,
    /// The file that the accesses and barriers of `trace_items` are appended to.
    pub trace: Option<PathBuf>,
    pub trace_items: ChosenItems,
    /// Whether the trace also has each operation, with its operands and its result.
    pub trace_operations: bool,
}

/// What computes basic floating-point operations. Both give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arithmetic {
    Simd,
    SoftFloat,
}

/// Which of the processor's instructions the engine uses. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    Auto,
    Portable,
    /// The best there are, but nothing wider than AVX2.
    Avx2,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable}={value}: {problem}")]
#[non_exhaustive]
pub struct SettingsError {
    pub variable: &'static str,
    pub value: String,
    pub problem: String,
}

/// The variables, under the headings of the command's help. One with no help has no flag.
pub const VARIABLES: [(&str, &[Variable]); 4] =
    [("Checks", CHECKS), ("Device", DEVICE), ("Explanation", EXPLANATION), ("Engine", ENGINE)];

#[rustfmt::skip]
const CHECKS: &[Variable] = &[
    row("REFCL_CHECK", "Also look for data races, undefined values and mistakes of the host",
        Switch(|it, on| it.check = on)),
    row("REFCL_CHECK_OVERFLOW", "Report signed integer overflow",
        Switch(|it, on| it.check_overflow = on)),
    row("REFCL_CHECK_NAN", "Report the operation that first makes a NaN or an infinity",
        Switch(|it, on| it.check_nan = on)),
    row("REFCL_KERNEL",
        "Check and explain only these kernels: names or patterns, with commas between them",
        Text("NAMES", |it, text| Ok(it.kernels = KernelFilter::new(text)))),
    row("REFCL_CHECK_FIRST", "Check only the first N launches of each kernel in each process",
        Text("N", |it, text| Ok(it.check_first = Some(number(text, 1..=u64::MAX)?)))),
    row("REFCL_BASELINE", "Accept the findings that this file has, and fail only on new ones",
        Input(|it, path| Ok(it.baseline = Baseline::load(path)?))),
    row("REFCL_SUPPRESS", "Leave out the findings that this file lists",
        Input(|it, path| Ok(it.suppressions = Suppressions::load(path)?))),
    row("REFCL_STEP_LIMIT", "End a launch after this many loop iterations of one batch",
        Text("N", |it, text| Ok(it.step_limit = Some(number(text, 1..=u64::MAX)?)))),
    row("REFCL_REPORT", "Append the findings to this file, as JSON Lines",
        Output("FILE", |it, path| it.reports.push(path))),
    row("REFCL_COVERAGE", "Write which lines and branches of the kernels ran, as lcov does",
        Output("FILE", |it, path| it.coverage = Some(path))),
    row("REFCL_SAVE_SOURCES", "Save the sources that are given as text in this folder",
        Output("FOLDER", |it, path| it.saved_sources = Some(path))),
    row("REFCL_QUIET", "", Switch(|it, on| it.print_findings = !on)),
];

#[rustfmt::skip]
const DEVICE: &[Variable] = &[
    row("REFCL_DEVICE",
        "The device to stand in for: default, opencl30, wide32, wide64, minimum, embedded or FILE.toml",
        NameOrInput("PROFILE", |it, text| Ok(it.profile = Profile::named(text)?))),
    row("REFCL_BUILD_OPTIONS", "Add these options to every build",
        Text("OPTIONS", |it, text| Ok(it.build_options = text.into()))),
    row("REFCL_SEED", "Pick another legal order of work-groups, sub-groups and lanes",
        Text("N", |it, text| Ok(it.seed = Some(number(text, 0..=u64::MAX)?)))),
    row("REFCL_CAPTURE", "Record each launch in this folder, with its inputs and outputs",
        Output("FOLDER", |it, path| it.capture = Some(path))),
    row("REFCL_TRACE",
        "Append the memory accesses and barriers of some work-items to this file, as JSON Lines",
        Output("FILE", |it, path| it.trace = Some(path))),
    row("REFCL_TRACE_ITEMS",
        "The linear global ids of the work-items to trace, such as 0,32-63 [default: 0]",
        Text("IDS", |it, text| Ok(it.trace_items = text.parse()?))),
    row("REFCL_TRACE_OPERATIONS", "Also trace each operation, with its operands and its result",
        Switch(|it, on| it.trace_operations = on)),
];

#[rustfmt::skip]
const EXPLANATION: &[Variable] = &[
    row("REFCL_EXPLAIN",
        "Write a page that shows each launch's divergence, memory accesses, barriers and findings",
        Output("PAGE.html", |it, path| it.explain.page = Some(path))),
    row("REFCL_EXPLAIN_GROUPS",
        "The work-groups that the page follows, by linear id [default: the first and the last]",
        Text("N,N", |it, text| Ok(it.explain.detailed_groups = group_ids(text)?))),
    row("REFCL_STATS", "Print each launch's counts, line by line",
        Switch(|it, on| it.explain.stats_table = on)),
    row("REFCL_STATS_JSON", "Append each launch's counts to this file, as JSON Lines",
        Output("FILE", |it, path| it.explain.stats_json = Some(path))),
    row("REFCL_DEBUG", "Step through the kernels in a debugger",
        Switch(|it, on| it.explain.debug = on)),
    row("REFCL_DEBUG_SCRIPT", "Run the debugger on the commands in this file",
        Input(|it, path| {
            Ok(it.explain.debug_script = Some(String::from_utf8_lossy(&std::fs::read(path)?).into()))
        })),
];

#[rustfmt::skip]
const ENGINE: &[Variable] = &[
    row("REFCL_THREADS", "The most threads for one launch [default: one for each processor]",
        Text("N", |it, text| Ok(it.threads = number(text, 1..=MAX_THREADS)?))),
    row("REFCL_ARITHMETIC", "What computes basic floating-point operations",
        Choice(&["simd", "soft"], |it, chosen| {
            it.arithmetic = [Arithmetic::Simd, Arithmetic::SoftFloat][chosen];
        })),
    row("REFCL_SIMD", "Which of the processor's instructions to use",
        Choice(&["auto", "avx2", "portable"], |it, chosen| {
            it.simd = [Simd::Auto, Simd::Avx2, Simd::Portable][chosen];
        })),
    row("REFCL_BATCH", "The number of work-items to run in step",
        Text("N", |it, text| Ok(it.batch_lanes = Some(number(text, 1..=NARROW_LANES)?)))),
    row("REFCL_OPTIMIZE", "Keep every memory access of the source", Off(|it, on| it.optimize = on)),
    row(JOURNAL_VARIABLE, "",
        Text("", |it, text| Ok(it.journal = Some(Journal::open(text.as_ref())?)))),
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
            build_options: String::new(),
            includes_files: true,
            check: false,
            check_first: None,
            check_overflow: false,
            check_nan: false,
            reports: Vec::new(),
            journal: None,
            print_findings: true,
            suppressions: Suppressions::default(),
            baseline: Baseline::default(),
            coverage: None,
            saved_sources: None,
            kernels: KernelFilter::default(),
            capture: None,
            explain: refcl_explain::Options::default(),
            trace: None,
            trace_items: ChosenItems::default(),
            trace_operations: false,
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
        for variable in VARIABLES.into_iter().flat_map(|(_, variables)| variables) {
            if let Some(value) = look_up(variable.name).filter(|value| !value.is_empty()) {
                variable.store(&mut settings, &value).map_err(|problem| SettingsError {
                    variable: variable.name,
                    value,
                    problem: problem.to_string(),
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
    fn the_manual_has_every_variable() {
        let manual =
            [include_str!("../../../docs/command.md"), include_str!("../../../docs/teaching.md")];
        for variable in VARIABLES.into_iter().flat_map(|(_, variables)| variables) {
            assert!(manual.concat().contains(variable.name), "{}", variable.name);
        }
    }

    #[test]
    fn a_bad_value_names_the_variable_and_what_fits() {
        let message = |variable, value| with(variable, value).unwrap_err().to_string();
        assert_eq!(
            message("REFCL_SIMD", "avx"),
            "REFCL_SIMD=avx: expected auto or avx2 or portable"
        );
        assert_eq!(
            message("REFCL_THREADS", "0"),
            "REFCL_THREADS=0: expected a number from 1 to 1024"
        );
    }
}
