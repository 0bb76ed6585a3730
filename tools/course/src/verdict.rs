//! What the grader says of one submission, as JSON and as text.

use std::fmt::{self, Display, Formatter};

use refcl::{Finding, Kind, Place, Severity};
use refcl_ir::printable;
use serde::{Deserialize, Serialize};

use crate::{Count, Exercise};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub version: u32,
    pub exercise: String,
    pub file: String,
    pub outcome: Outcome,
    /// The reason for the outcome, on one line.
    pub summary: String,
    /// The gravest come first.
    pub problems: Vec<Problem>,
    pub inputs: Vec<InputOutcome>,
    pub budgets: Vec<Spending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub kind: Cause,
    /// The input and the seed under which it first showed.
    pub input: Option<String>,
    pub seed: Option<u64>,
    /// Its line is 0 if no one line is to blame.
    #[serde(flatten)]
    pub place: Place,
    pub related: Vec<Place>,
    pub help: String,
}

/// What kind of problem it is. Both sorts are a plain name in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cause {
    Grader(Fault),
    Finding(Kind),
}

/// What the grader finds, beside the findings of the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Unreadable,
    Build,
    Signature,
    Launch,
    WrongAnswer,
    Unwritten,
    Budget,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputOutcome {
    pub name: String,
    /// None if it was not run.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub input: String,
    pub count: Count,
    pub limit: u64,
    /// In the usual order of work-items. None unless the answer was right, since a wrong one is cheap to get.
    pub actual: Option<u64>,
}

impl Verdict {
    /// For a submission that could not be graded at all.
    pub fn undecided(exercise: &Exercise, file: &str, kind: Cause, message: String) -> Self {
        let problem = Problem::new(kind, place(file, 0, message), "");
        let mut verdict = Self::start(exercise, file);
        verdict.problems.push(Problem { severity: Severity::Undecided, ..problem });
        verdict.conclude()
    }

    /// One in which nothing has run yet.
    pub(crate) fn start(exercise: &Exercise, file: &str) -> Self {
        let inputs = exercise.inputs.iter();
        let budgets = inputs.clone().flat_map(|input| {
            input.budgets.iter().map(|budget| Spending {
                input: input.name.clone(),
                count: budget.count,
                limit: budget.limit,
                actual: None,
            })
        });
        Self {
            version: VERSION,
            exercise: exercise.name.clone(),
            file: file.into(),
            outcome: Outcome::Undecided,
            summary: "it was not run on every input".into(),
            problems: Vec::new(),
            inputs: inputs
                .map(|it| InputOutcome { name: it.name.clone(), outcome: None })
                .collect(),
            budgets: budgets.collect(),
        }
    }

    /// A pass takes more than a lack of problems: every input must have run and passed.
    pub(crate) fn conclude(mut self) -> Self {
        self.problems.sort_by_key(|problem| problem.severity);
        match Outcome::of(&self.problems) {
            Outcome::Passed if self.inputs.iter().any(|it| it.outcome != Some(Outcome::Passed)) => {
            }
            Outcome::Passed => {
                self.outcome = Outcome::Passed;
                self.summary = "right on every input".into();
                if !self.budgets.is_empty() {
                    self.summary += ", and within budget";
                }
            }
            outcome => {
                let Place { line, message, .. } = &self.problems[0].place;
                let line = if *line > 0 { &format!("line {line}: ") } else { "" };
                (self.outcome, self.summary) = (outcome, printable(&format!("{line}{message}")));
            }
        }
        self
    }

    /// The file, the outcome and the reason, on one line.
    pub fn headline(&self) -> String {
        printable(&format!("{}: {}: {}", self.file, self.outcome, self.summary))
    }
}

impl Outcome {
    pub(crate) fn of(problems: &[Problem]) -> Self {
        match problems.iter().map(|problem| problem.severity).min() {
            Some(Severity::Error) => Self::Failed,
            Some(Severity::Undecided) => Self::Undecided,
            Some(Severity::Warning) | None => Self::Passed,
        }
    }
}

impl Problem {
    /// An error.
    pub(crate) fn new(kind: impl Into<Cause>, place: Place, help: &str) -> Self {
        let (input, seed, related) = Default::default();
        let (severity, kind, help) = (Severity::Error, kind.into(), help.into());
        Self { severity, kind, input, seed, place, related, help }
    }

    /// Whether the two tell of one fault, as another input or order shows it again.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        let identity = |it: &Self| (it.severity, it.kind, it.place.line, it.place.column);
        identity(self) == identity(other) && self.place.file == other.place.file
    }
}

impl From<Finding> for Problem {
    fn from(finding: Finding) -> Self {
        let Finding { severity, kind, place, related, help, .. } = finding;
        Self { severity, related, ..Self::new(kind, place, &help) }
    }
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        Self::Grader(fault)
    }
}

impl From<Kind> for Cause {
    fn from(kind: Kind) -> Self {
        Self::Finding(kind)
    }
}

/// A remark on a whole line of a file, or with line 0 on the file.
pub(crate) fn place(file: &str, line: u32, message: String) -> Place {
    let mut place = Place::default();
    (place.file, place.line, place.message) = (file.into(), line, message);
    place
}

fn write_place(f: &mut Formatter, place: &Place, label: impl Display, tail: &str) -> fmt::Result {
    let Place { file, line, column, message, excerpt, .. } = place;
    let numbers = [line, column].into_iter().take_while(|&&number| number > 0);
    let numbers = String::from_iter(numbers.map(|number| format!(":{number}")));
    writeln!(f, "{}", printable(&format!("{file}{numbers}: {label}: {message}{tail}")))?;
    excerpt.lines().try_for_each(|line| writeln!(f, "{}", printable(line)))
}

impl Display for Problem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_place(f, &self.place, self.severity, &format!(" [{}]", self.kind))?;
        self.related.iter().try_for_each(|place| write_place(f, place, "note", ""))?;
        if let Some(input) = &self.input {
            let order =
                self.seed.map(|seed| format!(", in the order of work-items of seed {seed}"));
            writeln!(f, "  on input '{}'{}", printable(input), order.unwrap_or_default())?;
        }
        if self.help.is_empty() { Ok(()) } else { writeln!(f, "  help: {}", printable(&self.help)) }
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.problems.iter().try_for_each(|problem| writeln!(f, "{problem}"))?;
        for InputOutcome { name, outcome } in &self.inputs {
            let Some(outcome) = outcome else { continue };
            write!(f, "input '{}': {outcome}", printable(name))?;
            for Spending { count, limit, actual, .. } in
                self.budgets.iter().filter(|it| it.input == *name)
            {
                actual
                    .iter()
                    .try_for_each(|&it| write!(f, ", {} ({limit} allowed)", count.amount(it)))?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{}: {}", printable(&self.file), self.outcome)
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Undecided => "not decided",
        })
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
