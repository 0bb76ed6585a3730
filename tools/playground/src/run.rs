//! Runs launch files, and tells what became of each.

use refcl::internal::{Diagnostic, Refusal, Results, Trial, try_launches};
use refcl::{Finding, Kind, Settings, Severity};
use refcl_explain::results::plain_complaint;
use refcl_launch::{Description, Mistake};
use serde::{Deserialize, Serialize};

use crate::files::Contents;

/// A browser takes seconds to lay out much more.
const MAX_PRINTED_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    files: Contents,
    launches: Vec<String>,
    step_limit: Option<u64>,
}

#[derive(Serialize)]
pub struct Run {
    launches: Vec<LaunchResult>,
    page: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct LaunchResult {
    diagnostics: Vec<Diagnostic>,
    findings: Vec<Finding>,
    /// Why it could not run, if its source builds.
    refusal: Option<String>,
    /// What is wrong with each buffer that is not as expected.
    complaints: Vec<String>,
    outcome: Outcome,
    printed: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome {
    #[default]
    NotRun,
    /// It reached the step limit, so its results mean nothing.
    Unfinished,
    Wrong,
    /// A check gave up.
    Undecided,
    /// It has no fault, and nothing is expected of its results.
    Faultless,
    Right,
}

impl Request {
    pub fn answer(self) -> Result<Run, Mistake> {
        let files = self.files.to_files();
        let read = |launch: &String| Description::read_from(&files, launch.as_ref());
        let descriptions = self.launches.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let settings = Settings { step_limit: self.step_limit, ..crate::settings() };
        let mut run = Run::of(&descriptions, settings);
        // This limit is no rule that a kernel must keep, so reaching it decides nothing.
        let findings = run.launches.iter_mut().flat_map(|it| &mut it.findings);
        findings
            .filter(|it| it.kind == Kind::StepLimit)
            .for_each(|it| it.severity = Severity::Undecided);
        Ok(run)
    }
}

impl Run {
    pub fn of(descriptions: &[Description], mut settings: Settings) -> Self {
        settings.explain.returns_page = true;
        let trials = try_launches(descriptions, None, &settings);
        Self { launches: trials.launches.into_iter().map(Into::into).collect(), page: trials.page }
    }
}

impl From<Trial> for LaunchResult {
    fn from(trial: Trial) -> Self {
        let not_run = Self { diagnostics: trial.diagnostics, ..Self::default() };
        match trial.results {
            Err(Refusal::Build) => not_run,
            Err(Refusal::Description(it)) => Self { refusal: Some(it.cause), ..not_run },
            Err(Refusal::Launch(it)) => Self { refusal: Some(it.to_string()), ..not_run },
            Ok(results) => Self {
                complaints: results.buffers().filter_map(|it| plain_complaint(&it)).collect(),
                outcome: Outcome::of(&results),
                printed: shortened(&results.outcome.printed),
                findings: results.outcome.findings,
                ..not_run
            },
        }
    }
}

impl Outcome {
    fn of(results: &Results) -> Self {
        let findings = &results.outcome.findings;
        let has = |severity| findings.iter().any(|it| it.severity == severity);
        if findings.iter().any(|it| it.kind == Kind::StepLimit) {
            Self::Unfinished
        } else if has(Severity::Error) || !results.complaints().is_empty() {
            Self::Wrong
        } else if has(Severity::Undecided) {
            Self::Undecided
        } else if results.buffers().any(|it| it.difference.is_some()) {
            Self::Right
        } else {
            Self::Faultless
        }
    }
}

fn shortened(printed: &[u8]) -> String {
    let (shown, rest) = printed.split_at(printed.len().min(MAX_PRINTED_BYTES));
    let shown = String::from_utf8_lossy(shown);
    match rest.len() {
        0 => shown.into(),
        bytes => format!("{shown}\n[{bytes} more bytes are not shown]"),
    }
}
