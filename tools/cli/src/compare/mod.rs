//! `refcl compare`: replays launches on another device, and says whether its results are legal.

mod buffer;
mod comparison;
mod dumps;
mod guards;
mod json;
mod page;
mod pattern;
mod text;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use refcl_launch::Tolerance;

use self::comparison::{Comparer, Comparison, Subject, Verdict};
pub use self::dumps::Export;
use crate::flags::{Variables, variable};
use crate::foreign::{Driver, TimeLimit};
use crate::launch::{Reader, launch_files};
use crate::{FAULT_FOUND, NOT_DONE};

/// How often progress goes to a log. A terminal shows every launch, on one line.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

/// Replay launches on another device, and say whether its results are legal
///
/// With no tolerance, each result is judged by what the specification allows for that kernel and
/// those inputs. The exit status is 1 if a result is illegal or beyond a tolerance, or the driver
/// crashed or hung. Otherwise it is 2 if a launch was not decided or not compared, and else 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl run --capture runs -- ./app
  refcl compare runs --with pocl
  refcl compare runs --with /opt/vendor/libdriver.so --locate --page result.html
  refcl compare runs --with pocl --ulps 4 --json > result.json
  refcl compare runs --results dumps")]
pub struct Compare {
    /// Folders from `refcl run --capture`, or launch files
    #[arg(required = true, value_name = "FOLDER")]
    launches: Vec<PathBuf>,
    /// The path of a driver's library, or part of the name of a platform or a device
    #[arg(long, value_name = "DRIVER", required_unless_present = "results")]
    with: Option<String>,
    /// Judge the memory dumps in a folder from `refcl export`, in place of a driver's results
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["with", "locate"])]
    results: Option<PathBuf>,
    /// Give the driver this SPIR-V module, or this binary of its own, in place of each launch's source
    #[arg(long, value_name = "FILE", conflicts_with_all = ["results", "locate"])]
    program: Option<PathBuf>,
    #[command(flatten)]
    time_limit: TimeLimit,
    /// The device's profile, in place of the one that each launch names
    #[arg(long, value_name = "PROFILE")]
    device: Option<String>,
    /// Ask for results within this many units in the last place. 0 asks for equal bits
    #[arg(long, value_name = "N")]
    ulps: Option<u64>,
    /// Ask for results within this distance
    #[arg(long, value_name = "ERROR", value_parser = error_size)]
    absolute: Option<f64>,
    /// Ask for results within this share of the expected value
    #[arg(long, value_name = "SHARE", value_parser = error_size)]
    relative: Option<f64>,
    /// Run a wrong launch again with probes, to find the first line whose value is illegal
    #[arg(long)]
    locate: bool,
    /// Write the comparison as one HTML page
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

fn error_size(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&it: &f64| it >= 0.0).ok_or("expected a number that is not negative")
}

impl Compare {
    pub fn execute(self) -> Result<ExitCode> {
        let files = launch_files(&self.launches)?;
        self.page.iter().try_for_each(|path| page::FORMAT.check(path))?;
        let mut variables = Variables::default();
        variables.set("REFCL_CHECK", "1");
        variables.set("REFCL_QUIET", "1");
        variable("REFCL_STEP_LIMIT").inspect(|limit| variables.set("REFCL_STEP_LIMIT", limit));
        self.device.iter().for_each(|profile| variables.set("REFCL_DEVICE", profile));
        variables.settings()?;
        let subject = match (&self.with, &self.results) {
            (Some(name), _) => {
                let program = self
                    .program
                    .as_deref()
                    .map(|it| refcl_launch::Files::Disk.program(it))
                    .transpose();
                let program = program.map_err(anyhow::Error::msg)?;
                let mut driver = Driver::open(name, &self.time_limit)?;
                driver.program = program.map(|bytes| bytes[..].into());
                Subject::Driver(Box::new(driver))
            }
            (None, results) => {
                let folder = results.clone().unwrap_or_default();
                ensure!(folder.is_dir(), "{} is not a folder", folder.display());
                dumps::check_names(&files)?;
                Subject::Dumps(folder)
            }
        };
        let tolerance = Tolerance::of_parts(self.ulps, self.absolute, self.relative);
        let mut comparer = Comparer {
            reader: Reader::new(variables),
            subject,
            profile: self.device.clone(),
            tolerance,
            locates: self.locate,
            draws: self.page.is_some(),
            warnings: Vec::new(),
        };
        let (mut comparisons, mut progress) = (Vec::new(), Progress::new(files.len()));
        for (index, path) in files.iter().enumerate() {
            progress.show(index);
            let warned = comparer.warnings.len();
            let comparison = comparer.compare(path).unwrap_or_else(|error| {
                Comparison::new(path, "").ended(Verdict::NotCompared, format!("{error:#}"))
            });
            progress.clear();
            comparer.warnings[warned..]
                .iter()
                .for_each(|it| crate::say(format_args!("refcl: warning: {it}\n")));
            if !self.json {
                text::launch(&mut io::stdout(), &comparison)?;
            }
            comparisons.push(comparison);
        }
        match self.json {
            true => writeln!(io::stdout(), "{:#}", json::report(&comparer, &comparisons))?,
            false => writeln!(io::stdout(), "{}", text::summary(&comparer.subject, &comparisons))?,
        }
        if let Some(path) = &self.page {
            page::FORMAT.open(path)?.replace(page::render(&comparer, &comparisons)?.as_bytes())?;
        }
        let any = |is: fn(Verdict) -> bool| comparisons.iter().any(|it| is(it.verdict));
        Ok(match (any(Verdict::is_wrong), any(Verdict::is_open)) {
            (true, _) => FAULT_FOUND.into(),
            (_, true) => NOT_DONE.into(),
            _ => ExitCode::SUCCESS,
        })
    }
}

struct Progress {
    total: usize,
    is_terminal: bool,
    last_shown: Instant,
}

impl Progress {
    fn new(total: usize) -> Self {
        Self { total, is_terminal: io::stderr().is_terminal(), last_shown: Instant::now() }
    }

    fn show(&mut self, done: usize) {
        if self.is_terminal || self.last_shown.elapsed() >= PROGRESS_INTERVAL {
            let ending = if self.is_terminal { "" } else { "\n" };
            // Progress that cannot be shown is no reason to stop.
            let _ = write!(
                io::stderr(),
                "refcl: compared {done} of {} launches so far{ending}",
                self.total
            );
            self.last_shown = Instant::now();
        }
    }

    fn clear(&self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
