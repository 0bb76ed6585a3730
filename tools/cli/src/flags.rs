//! The flags that `run` and `launch` share. Each one only sets a `REFCL_*` variable, so the bare
//! library can do all that the command can, short of judging a whole run.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use refcl::{Environment, Settings};

#[derive(clap::Args)]
pub struct Flags {
    /// Also look for data races, uninitialised values and mistakes of the host
    #[arg(long, help_heading = "Checks")]
    check: bool,
    /// Report signed integer overflow
    #[arg(long, help_heading = "Checks")]
    check_overflow: bool,
    /// Report the operation that first makes a NaN or an infinity
    #[arg(long, help_heading = "Checks")]
    check_nan: bool,
    /// Check and explain only these kernels: names or patterns, with commas between them
    #[arg(long, value_name = "NAMES", help_heading = "Checks")]
    kernel: Option<String>,
    /// Pass even if nothing was checked, or a pattern of --kernel matched no launch
    #[arg(long, help_heading = "Checks")]
    allow_empty: bool,
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    suppress: Option<PathBuf>,
    /// End a launch after this many loop iterations of one batch
    #[arg(long, value_name = "N", help_heading = "Checks")]
    step_limit: Option<u64>,
    /// Append the findings to this file, as JSON Lines
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    report: Option<PathBuf>,
    /// Write the findings to this file, as SARIF
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    pub sarif: Option<PathBuf>,

    /// The device to stand in for: default, wide32, wide64, minimum, embedded or FILE.toml
    #[arg(long, value_name = "PROFILE", help_heading = "Device")]
    device: Option<String>,
    /// Pick another legal order of work-groups, sub-groups and lanes
    #[arg(long, value_name = "N", help_heading = "Device")]
    seed: Option<u64>,
    /// Record each launch in this folder, with its inputs and outputs
    #[arg(long, value_name = "FOLDER", help_heading = "Device")]
    capture: Option<PathBuf>,
    /// Append the memory accesses and barriers of some work-items to this file, as JSON Lines
    #[arg(long, value_name = "FILE", help_heading = "Device")]
    trace: Option<PathBuf>,
    /// The linear global ids of the work-items to trace, such as 0,32-63 [default: 0]
    #[arg(long, value_name = "IDS", help_heading = "Device")]
    trace_items: Option<String>,

    /// Write a page that shows each launch's divergence, memory accesses, barriers and findings
    #[arg(long, value_name = "PAGE.html", help_heading = "Explanation")]
    pub explain: Option<PathBuf>,
    /// The work-groups that the page follows, by linear id [default: the first and the last]
    #[arg(long, value_name = "N,N", help_heading = "Explanation")]
    explain_groups: Option<String>,
    /// Print each launch's counts, line by line
    #[arg(long, help_heading = "Explanation")]
    stats: bool,
    /// Append each launch's counts to this file, as JSON Lines
    #[arg(long, value_name = "FILE", help_heading = "Explanation")]
    stats_json: Option<PathBuf>,
    /// Step through the kernels in a debugger
    #[arg(long, help_heading = "Explanation")]
    debug: bool,
    /// Run the debugger on the commands in this file
    #[arg(long, value_name = "FILE", help_heading = "Explanation")]
    debug_script: Option<PathBuf>,

    /// The most threads for one launch [default: one for each processor]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    threads: Option<usize>,
    /// What computes basic floating-point operations
    #[arg(long, value_parser = ["simd", "soft"], help_heading = "Engine")]
    arithmetic: Option<String>,
    /// Which of the processor's instructions to use
    #[arg(long, value_parser = ["auto", "portable"], help_heading = "Engine")]
    simd: Option<String>,
    /// The number of work-items to run in step
    #[arg(long, value_name = "N", help_heading = "Engine")]
    batch: Option<usize>,
    /// Keep every memory access of the source
    #[arg(long, help_heading = "Engine")]
    no_optimize: bool,
}

impl Flags {
    pub fn allows_empty(&self) -> Result<bool> {
        let value = variable("REFCL_ALLOW_EMPTY").unwrap_or("0".into());
        ensure!(
            value == "0" || value == "1",
            "REFCL_ALLOW_EMPTY={}: expected 0 or 1",
            value.display()
        );
        Ok(self.allow_empty || value == "1")
    }

    pub fn variables(&self) -> Result<Variables> {
        fn text(value: &Option<impl ToString>) -> Option<OsString> {
            value.as_ref().map(|value| value.to_string().into())
        }
        let switch = |is_on: bool| is_on.then(|| "1".into());
        let path = |path: &Option<PathBuf>| path.clone().map(Into::into);
        let given = [
            ("REFCL_CHECK", switch(self.check)),
            ("REFCL_CHECK_OVERFLOW", switch(self.check_overflow)),
            ("REFCL_CHECK_NAN", switch(self.check_nan)),
            ("REFCL_KERNEL", text(&self.kernel)),
            ("REFCL_SUPPRESS", path(&self.suppress)),
            ("REFCL_STEP_LIMIT", text(&self.step_limit)),
            ("REFCL_REPORT", path(&self.report)),
            ("REFCL_QUIET", None),
            ("REFCL_DEVICE", text(&self.device)),
            ("REFCL_SEED", text(&self.seed)),
            ("REFCL_CAPTURE", path(&self.capture)),
            ("REFCL_TRACE", path(&self.trace)),
            ("REFCL_TRACE_ITEMS", text(&self.trace_items)),
            ("REFCL_EXPLAIN", path(&self.explain)),
            ("REFCL_EXPLAIN_GROUPS", text(&self.explain_groups)),
            ("REFCL_STATS", switch(self.stats)),
            ("REFCL_STATS_JSON", path(&self.stats_json)),
            ("REFCL_DEBUG", switch(self.debug)),
            ("REFCL_DEBUG_SCRIPT", path(&self.debug_script)),
            ("REFCL_THREADS", text(&self.threads)),
            ("REFCL_ARITHMETIC", text(&self.arithmetic)),
            ("REFCL_SIMD", text(&self.simd)),
            ("REFCL_BATCH", text(&self.batch)),
            ("REFCL_OPTIMIZE", self.no_optimize.then(|| "0".into())),
        ];
        let mut variables = Variables::default();
        for (name, value) in given {
            match value.or_else(|| variable(name)).filter(|it| !it.is_empty()) {
                Some(path) if is_path(name, &path) => variables.set(name, lasting(name, path)?),
                Some(value) => variables.set(name, value),
                None => {}
            }
        }
        variables.settings()?;
        Ok(variables)
    }
}

/// An empty variable is unset.
pub fn variable(name: &str) -> Option<OsString> {
    Environment::read().get(name)
}

/// A path that every process of a run can use, whichever folder it works in.
fn lasting(variable: &str, path: OsString) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    ensure!(path.to_str().is_some(), "the path {} is not UTF-8", path.display());
    let is_input = ["REFCL_SUPPRESS", "REFCL_DEBUG_SCRIPT", "REFCL_DEVICE"].contains(&variable);
    ensure!(
        !(is_input && path.metadata().is_ok_and(|it| it.file_type().is_fifo())),
        "{} is a pipe, but it is read more than once: save it to a file",
        path.display()
    );
    Ok(path)
}

fn is_path(variable: &str, value: &OsStr) -> bool {
    match variable {
        "REFCL_DEVICE" => value.as_encoded_bytes().contains(&b'.'),
        _ => [
            "REFCL_SUPPRESS",
            "REFCL_REPORT",
            "REFCL_CAPTURE",
            "REFCL_TRACE",
            "REFCL_EXPLAIN",
            "REFCL_STATS_JSON",
            "REFCL_DEBUG_SCRIPT",
        ]
        .contains(&variable),
    }
}

/// Values of `REFCL_*` variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variables(BTreeMap<&'static str, OsString>);

impl Variables {
    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.0.insert(name, value.into());
    }

    pub fn set_if_unset(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.0.entry(name).or_insert_with(|| value.into());
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(name).map(OsString::as_os_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.0.iter().map(|(name, value)| (*name, value.as_os_str()))
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings::from_variables(|name| Some(self.get(name)?.to_string_lossy().into_owned()))?)
    }
}
