//! Judges submissions to one exercise.
//!
//! A submission takes the place of the source in each input's launch file. It is built with no access
//! to any file, and run with the checks on: in the usual order of work-items, then under each seed.
//! Every input gets an outcome, but a student is told only what is wrong with the first that fails.

use refcl::{Kind, Settings, Severity};
use refcl_launch::{Description, text_of};

use crate::attempt::{Attempt, add_new, run};
use crate::case::Case;
use crate::source::Source;
use crate::{Cause, Exercise, Fault, Outcome, Result, Verdict};

pub const MAX_SUBMISSION_BYTES: usize = 256 << 10;
/// Later problems mostly follow from the first ones.
const MAX_PROBLEMS: usize = 10;

pub struct Grader {
    exercise: Exercise,
    cases: Vec<Case>,
}

impl Grader {
    /// Runs the reference. It fails if the exercise could not judge fairly, as when the reference has a
    /// race or is over budget.
    pub fn new(exercise: &Exercise) -> Result<Self> {
        let mut grader = Self { exercise: exercise.clone(), cases: Vec::new() };
        for input in &exercise.inputs {
            let mut case = Case::new(exercise, input, &grader.settings())?;
            if let Some(text) = &exercise.reference {
                grader.consult_reference(&mut case, text)?;
            }
            case.check_tolerances(exercise)?;
            grader.cases.push(case);
        }
        let launches = grader.cases.iter().map(|case| case.launch(None));
        let names = Vec::from_iter(launches.flat_map(|it| it.memories().map(|it| &it.0.name)));
        let cause = match exercise.scratch.iter().find(|name| !names.contains(name)) {
            Some(name) => format!("'scratch' names '{name}', which is no buffer of the kernel"),
            None if grader.cases.iter().any(Case::demands_work) => return Ok(grader),
            None => format!(
                "a kernel that does nothing would pass; the exercise needs a {} that writes \
                 results, or 'expect' in its launch files",
                Exercise::REFERENCE
            ),
        };
        Err(exercise.folder.mistake(Exercise::FILE, cause))
    }

    pub fn exercise(&self) -> &Exercise {
        &self.exercise
    }

    /// What submissions are built and run with. No variable of the environment changes them.
    pub fn settings(&self) -> Settings {
        Settings {
            threads: 1,
            check: true,
            print_findings: false,
            includes_files: false,
            step_limit: Some(self.exercise.step_limit),
            ..Settings::default()
        }
    }

    /// The launch of a source on one input, with what is expected of it.
    pub fn launch(&self, input: usize, seed: Option<u64>, file: &str, source: &str) -> Description {
        self.cases[input].description(seed, Source { name: file, text: source })
    }

    /// The launch that shows a verdict's first problem, or else that of the last input.
    pub fn telling_launch(&self, verdict: &Verdict, source: &str) -> Description {
        let shown = verdict.problems.iter().find_map(|problem| {
            let is_its = |case: &Case| Some(&case.input.name) == problem.input.as_ref();
            Some((self.cases.iter().position(is_its)?, problem.seed))
        });
        let (input, seed) = shown.unwrap_or((self.cases.len() - 1, None));
        self.launch(input, seed, &verdict.file, source)
    }

    /// Messages call the submission `file`.
    pub fn grade(&self, file: &str, submission: &[u8]) -> Verdict {
        let text = match submission.len() {
            ..=MAX_SUBMISSION_BYTES => text_of(submission).map_err(|cause| cause.to_string()),
            _ => Err(format!("the file is over the limit of {} KiB", MAX_SUBMISSION_BYTES >> 10)),
        };
        match text {
            Ok(text) => self.grade_source(Source { name: file, text: &text }),
            Err(cause) => Verdict::undecided(&self.exercise, file, Fault::Unreadable.into(), cause),
        }
    }

    fn grade_source(&self, source: Source) -> Verdict {
        let mut verdict = Verdict::start(&self.exercise, source.name);
        for (index, case) in self.cases.iter().enumerate() {
            let seeds = [None].into_iter().chain((1..=self.exercise.seeds).map(Some));
            let runs = seeds.map(|seed| (seed, run(case, seed, source)));
            let Attempt { problems, spent, is_hopeless } =
                Attempt::of(case, source, self.exercise.is_strict, runs);
            verdict.inputs[index].outcome = Some(Outcome::of(&problems));
            let budgets = verdict.budgets.iter_mut().filter(|it| it.input == case.input.name);
            budgets.zip(spent).for_each(|(budget, spent)| budget.actual = Some(spent));
            if Outcome::of(&verdict.problems) != Outcome::Failed {
                add_new(&mut verdict.problems, problems);
            }
            if is_hopeless {
                break;
            }
        }
        let mut verdict = verdict.conclude();
        verdict.problems.truncate(MAX_PROBLEMS);
        verdict
    }

    /// Makes the case expect the reference's results, and holds the reference to the same rules as
    /// a submission.
    fn consult_reference(&self, case: &mut Case, text: &str) -> Result<()> {
        let name = self.exercise.folder.path(Exercise::REFERENCE).display().to_string();
        let source = Source { name: &name, text };
        let seeds = [None, Some(1)];
        let runs = seeds.map(|seed| run(case, seed, source));
        if let [Ok(first), Ok(second)] = &runs {
            case.learn_from([first, second], &self.exercise.scratch);
        }
        let attempt =
            Attempt::of(case, source, self.exercise.is_strict, seeds.into_iter().zip(runs));
        let mut problems = attempt.problems.iter().filter(|it| it.severity != Severity::Warning);
        let Some(problem) = problems.next() else { return Ok(()) };
        let mut cause = format!("the reference does not pass its own exercise:\n{problem}");
        cause += match problem.kind {
            Cause::Finding(Kind::Uninitialized) => {
                "  a buffer with no data counts as unwritten; give it 'fill = 0' to start as zeros"
            }
            Cause::Finding(Kind::StepLimit) => "  if the loop does end, raise 'step_limit'",
            _ => "",
        };
        Err(self.exercise.folder.mistake(Exercise::REFERENCE, cause))
    }
}
