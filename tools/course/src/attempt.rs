//! What the runs of one source on one input come to.
//!
//! Each stage is reached only if those before it found no error: the build, the kernel's parameters,
//! the findings and answers of each run in turn, and last the budgets.

use refcl::internal::{Diagnostic, Refusal, Results, try_launches};
use refcl::{Kind, Severity};

use crate::answers::wrong_answers;
use crate::budget::Counts;
use crate::case::Case;
use crate::signature::counterpart;
use crate::source::{Built, Source};
use crate::verdict::place;
use crate::{Budget, Cause, Fault, Outcome, Problem};

#[derive(Default)]
pub struct Attempt {
    pub problems: Vec<Problem>,
    /// For each of the input's budgets, if the answers were right.
    pub spent: Vec<u64>,
    /// Whether the other inputs would only fail in the same way, and perhaps slowly.
    pub is_hopeless: bool,
}

/// The results, or why the launch could not be made.
pub type Run = Result<Results, String>;

/// Only the run with no seed is counted.
pub fn run(case: &Case, seed: Option<u64>, source: Source) -> Run {
    let mut settings = case.settings.clone();
    settings.explain.returns_counts = seed.is_none() && !case.input.budgets.is_empty();
    let trial = try_launches(&[case.description(seed, source)], None, &settings).launches.remove(0);
    trial.results.map_err(|refusal| match refusal {
        Refusal::Build => trial.log,
        Refusal::Description(mistake) => mistake.cause,
        Refusal::Launch(cause) => cause.message,
    })
}

/// Leaves out those that are known already.
pub fn add_new(known: &mut Vec<Problem>, problems: Vec<Problem>) {
    let is_new = |problem: &Problem| !known.iter().any(|it| it.repeats(problem));
    let news = Vec::from_iter(problems.into_iter().filter(is_new));
    known.extend(news);
}

impl Attempt {
    /// It takes no more of `runs`, each with its seed, than it needs.
    pub fn of(
        case: &Case,
        source: Source,
        is_strict: bool,
        runs: impl Iterator<Item = (Option<u64>, Run)>,
    ) -> Self {
        let mut attempt = Self::default();
        let Some(built) = attempt.build(case, source) else {
            return Self { is_hopeless: true, ..attempt };
        };
        let on_input =
            |seed, problem| Problem { input: Some(case.input.name.clone()), seed, ..problem };
        let mut counts = None;
        for (seed, run) in runs {
            let problems = match run {
                Ok(mut results) => {
                    counts = counts.or(results.outcome.explanation.counts.take());
                    judge(case, seed, source, &results, is_strict)
                }
                Err(cause) => {
                    let message = format!("the kernel cannot be launched: {cause}");
                    vec![Problem::new(Fault::Launch, built.at_kernel(message), "")]
                }
            };
            attempt.is_hopeless = problems
                .iter()
                .any(|it| matches!(it.kind, Cause::Finding(Kind::StepLimit | Kind::EndlessWait)));
            add_new(
                &mut attempt.problems,
                problems.into_iter().map(|it| on_input(seed, it)).collect(),
            );
            if Outcome::of(&attempt.problems) == Outcome::Failed {
                return attempt;
            }
        }
        let problems = attempt.count(&case.input.budgets, source, &built, counts.as_deref());
        attempt.problems.extend(problems.into_iter().map(|it| on_input(None, it)));
        attempt
    }

    fn build(&mut self, case: &Case, source: Source) -> Option<Built> {
        let program = source.build(&case.input.description, &case.settings);
        let log = program.as_ref().map_or_else(|error| &*error.message, |it| it.log());
        self.problems.extend(Diagnostic::all_in(log).into_iter().map(|diagnostic| {
            let Diagnostic { severity, mut place, related, .. } = diagnostic;
            if place.file.is_empty() {
                place.file = source.name.into();
            }
            Problem { severity, related, ..Problem::new(Fault::Build, place, "") }
        }));
        let built = match program {
            Ok(program) => counterpart(&case.starter, program, source.name),
            Err(_) if Outcome::of(&self.problems) == Outcome::Failed => return None,
            Err(error) => {
                let place = place(source.name, 0, error.message.trim_end().into());
                Err(Box::new(Problem::new(Fault::Build, place, "")))
            }
        };
        built.map_err(|problem| self.problems.push(*problem)).ok()
    }

    /// Notes what was spent, and gives a problem for each budget that this is over.
    fn count(
        &mut self,
        budgets: &[Budget],
        source: Source,
        built: &Built,
        counts: Option<&str>,
    ) -> Vec<Problem> {
        if budgets.is_empty() {
            return Vec::new();
        }
        // The counts leave out the launches that a kernel enqueues.
        let counts = counts.filter(|_| !built.kernel.uses_device_queues());
        let Some(counts) = counts.and_then(|it| serde_json::from_str::<Counts>(it).ok()) else {
            let place = built.at_kernel("what this kernel costs could not be counted".into());
            let problem = Problem::new(Kind::Unchecked, place, "do all the work in the one launch");
            return vec![Problem { severity: Severity::Undecided, ..problem }];
        };
        let excesses = budgets.iter().filter_map(|&Budget { count, limit }| {
            let by_line = counts.by_line(count);
            let total = by_line.values().sum();
            self.spent.push(total);
            let costliest = by_line.into_iter().rev().max_by_key(|it| it.1);
            let (line, share) = costliest.filter(|_| total > limit)?;
            let share = if share == total { "all".into() } else { share.to_string() };
            let message = format!(
                "the answer is right, but takes {} where the budget is {limit}; this line takes {share} of them",
                count.amount(total)
            );
            let place = source.at_line(&line.file, line.line, message);
            Some(Problem::new(Fault::Budget, place, count.help()))
        });
        excesses.collect()
    }
}

/// The findings of a run come first, since they are often why its answers are wrong.
fn judge(
    case: &Case,
    seed: Option<u64>,
    source: Source,
    results: &Results,
    is_strict: bool,
) -> Vec<Problem> {
    let mut problems = Vec::from_iter(results.outcome.findings.iter().cloned().map(Problem::from));
    for warning in problems.iter_mut().filter(|it| is_strict && it.severity == Severity::Warning) {
        warning.severity = Severity::Error;
    }
    if !results.outcome.aborted {
        problems.extend(wrong_answers(case, seed, source, results));
    } else if Outcome::of(&problems) != Outcome::Failed {
        let place = place(source.name, 0, "the launch ended early".into());
        problems.push(Problem::new(Fault::Launch, place, ""));
    }
    problems
}
