//! `refcl compare`: replays launches on another driver and says where its results differ.

mod json;
mod text;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use refcl::internal::Writer;
use refcl_checks::{Finding, Kind, Severity};
use refcl_launch::{Description, Difference, Tolerance};

use crate::flags::{Variables, variable};
use crate::foreign::{Driver, DriverChoice, Failure};
use crate::launch::{Reader, launch_files};
use crate::{FAULT_FOUND, NOT_DONE};

/// How often progress goes to a log. A terminal shows every launch, on one line.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

/// Replay launches on another driver, and show where its results differ
///
/// The exit status is 1 if a result is beyond the tolerance or the driver crashed or hung.
/// Otherwise it is 2 if a launch could not be compared, and 0 if all agree.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl run --capture runs -- ./app
  refcl compare runs --with pocl --ulps 4
  refcl compare runs --with /opt/vendor/libdriver.so --json > result.json")]
pub struct Compare {
    /// Folders from `refcl run --capture`, or launch files
    #[arg(required = true, value_name = "FOLDER")]
    launches: Vec<PathBuf>,
    #[command(flatten)]
    driver: DriverChoice,
    /// How many units in the last place a floating-point result may be off
    #[arg(long, value_name = "N", default_value_t = 0)]
    ulps: u64,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Identical,
    WithinTolerance,
    Different,
    Crashed,
    Hung,
    NotCompared,
}

impl Verdict {
    const ALL: [Self; 6] = [
        Self::Identical,
        Self::WithinTolerance,
        Self::Different,
        Self::Crashed,
        Self::Hung,
        Self::NotCompared,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::WithinTolerance => "within tolerance",
            Self::Different => "different",
            Self::Crashed => "crashed",
            Self::Hung => "hung",
            Self::NotCompared => "not compared",
        }
    }
}

/// What became of one launch.
struct Comparison {
    path: PathBuf,
    kernel: String,
    verdict: Verdict,
    /// Why there are no results.
    problem: Option<String>,
    buffers: Vec<BufferComparison>,
    /// Faults of the kernel's, which leave a device free to give other results.
    findings: Vec<Finding>,
}

struct BufferComparison {
    name: String,
    difference: Difference,
    /// Who wrote the first number that differs, on refcl. None if nobody did.
    writer: Option<Writer>,
}

impl Compare {
    pub fn execute(self) -> Result<ExitCode> {
        let files = launch_files(&self.launches)?;
        let mut driver = self.driver.open()?;
        let mut variables = Variables::default();
        variables.set("REFCL_CHECK", "1");
        variables.set("REFCL_QUIET", "1");
        variable("REFCL_STEP_LIMIT").inspect(|limit| variables.set("REFCL_STEP_LIMIT", limit));
        let (mut reader, mut progress) = (Reader::new(variables), Progress::new(files.len()));
        let mut comparisons = Vec::new();
        for (index, path) in files.iter().enumerate() {
            progress.show(index);
            let comparison = self.compare(path, &mut reader, &mut driver).unwrap_or_else(|error| {
                Comparison::new(path, "", Verdict::NotCompared, Some(format!("{error:#}")))
            });
            progress.clear();
            if !self.json {
                text::launch(&mut io::stdout(), &comparison)?;
            }
            comparisons.push(comparison);
        }
        match self.json {
            true => writeln!(
                io::stdout(),
                "{:#}",
                json::report(&driver.identity, self.ulps, &comparisons)
            )?,
            false => text::summary(&mut io::stdout(), &driver.identity, &comparisons)?,
        }
        let any = |verdict| comparisons.iter().any(|comparison| comparison.verdict == verdict);
        Ok(if [Verdict::Different, Verdict::Crashed, Verdict::Hung].into_iter().any(any) {
            FAULT_FOUND.into()
        } else if any(Verdict::NotCompared) {
            NOT_DONE.into()
        } else {
            ExitCode::SUCCESS
        })
    }

    fn compare(&self, path: &Path, reader: &mut Reader, driver: &mut Driver) -> Result<Comparison> {
        let description = Description::read(path)?;
        let is_capture = description.is_capture;
        driver.follow(&description);
        let loaded = reader.load(description, path)?;
        let launch = &loaded.launch;
        let (outcome, references) = loaded.replay()?.run()?;
        let ended = |verdict, problem: Option<String>| Comparison {
            findings: outcome
                .findings
                .iter()
                .filter(|it| it.severity == Severity::Error)
                .cloned()
                .collect(),
            ..Comparison::new(path, &launch.kernel, verdict, problem)
        };
        if outcome.aborted {
            return Ok(ended(Verdict::NotCompared, Some("a fault ends it early on refcl".into())));
        }
        let results = match driver.run(launch, loaded.has_state()) {
            Ok(results) => results,
            Err(failure) => {
                let verdict = match failure {
                    Failure::Refused(_) => Verdict::NotCompared,
                    Failure::Crashed(_) => Verdict::Crashed,
                    Failure::Hung => Verdict::Hung,
                };
                return Ok(ended(verdict, Some(failure.to_string())));
            }
        };
        let (mut buffers, mut first_bytes) = (Vec::new(), Vec::new());
        // With a race, refcl itself may give other results this time, and a warning says why.
        let must_repeat =
            is_capture && !outcome.findings.iter().any(|it| it.kind == Kind::DataRace);
        for (binding, memory) in launch.memories() {
            let tolerance =
                Tolerance { ulps: self.ulps.max(memory.tolerance.ulps), ..memory.tolerance };
            let reference = memory.expected.as_deref().unwrap_or(memory.bytes(&references));
            let difference =
                Difference::between(&binding.element, reference, memory.bytes(&results), tolerance);
            let is_stale = || {
                let on_refcl = memory.difference(&binding.element, &references, tolerance);
                on_refcl.is_some_and(|it| it.beyond_tolerance > 0)
            };
            if difference.beyond_tolerance > 0 && must_repeat && is_stale() {
                let problem = format!(
                    "refcl itself no longer gives what was captured in '{}', so that cannot judge \
                     a device; capture again, or remove 'expect'",
                    binding.name
                );
                return Ok(ended(Verdict::NotCompared, Some(problem)));
            }
            first_bytes.extend(
                difference.first.iter().map(|it| (memory.storage, memory.range.start + it.offset)),
            );
            buffers.push(BufferComparison { name: binding.name.clone(), difference, writer: None });
        }
        if !first_bytes.is_empty() {
            // Reading it again gives program-scope variables their first values.
            let writers = reader.read(path)?.replay()?.last_writers(&first_bytes)?;
            let differing = buffers.iter_mut().filter(|buffer| buffer.difference.first.is_some());
            differing.zip(writers).for_each(|(buffer, writer)| buffer.writer = writer);
        }
        let verdict = match buffers.iter().any(|buffer| buffer.difference.beyond_tolerance > 0) {
            true => Verdict::Different,
            false if first_bytes.is_empty() => Verdict::Identical,
            false => Verdict::WithinTolerance,
        };
        Ok(Comparison { buffers, ..ended(verdict, None) })
    }
}

impl Comparison {
    fn new(path: &Path, kernel: &str, verdict: Verdict, problem: Option<String>) -> Self {
        let (path, kernel) = (path.into(), kernel.into());
        Self { path, kernel, verdict, problem, buffers: Vec::new(), findings: Vec::new() }
    }
}

fn count(comparisons: &[Comparison], verdict: Verdict) -> usize {
    comparisons.iter().filter(|comparison| comparison.verdict == verdict).count()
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
            let _ =
                write!(io::stderr(), "refcl: compared {done} of {} launches{ending}", self.total);
            self.last_shown = Instant::now();
        }
    }

    fn clear(&self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
