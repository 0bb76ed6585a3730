//! Builds and runs launch descriptions that are held in memory, for the grader and the playground.
//!
//! It needs no clock, no thread if the settings ask for one alone, and no file that the settings or
//! the sources do not name. Whatever goes wrong is part of the result. The command takes the same
//! steps, [`Builds`] and then [`Results`], but prints between them and writes its page to a file.

use refcl_explain::PageText;
use refcl_launch::{Description, Mistake};

use crate::builds::{Builds, Built};
use crate::diagnostic::Diagnostic;
use crate::results::Results;
use crate::{Device, Error, Result, Settings, Status};

#[derive(Clone, Debug)]
pub struct Trials {
    pub launches: Vec<Trial>,
    /// The lesson and all the launches, if the settings ask for a page to be returned.
    pub page: Option<String>,
}

/// What became of one description.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The build's errors and warnings as text.
    pub log: String,
    /// The same, one by one.
    pub diagnostics: Vec<Diagnostic>,
    pub results: Result<Results, Refusal>,
}

/// Why a launch has no results.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// The log tells why.
    Build,
    /// It does not fit the kernel, or the device cannot run it.
    Description(Mistake),
    Launch(Error),
}

impl From<Error> for Refusal {
    fn from(cause: Error) -> Self {
        Self::Launch(cause)
    }
}

/// Tries each description in turn. Its `device` and `seed` apply where `settings` leave the default.
/// `lesson` is a text to put above the launches on the page.
pub fn try_launches(
    descriptions: &[Description],
    lesson: Option<&str>,
    settings: &Settings,
) -> Trials {
    let mut page = settings.explain.returns_page.then(|| PageText::new(lesson));
    let (mut builds, mut launches) = (Builds::new(Device::new), Vec::new());
    for description in descriptions {
        let mut trial = Trial::of(description, settings, &mut builds);
        let own = trial.results.as_mut().ok().and_then(|it| it.outcome.explanation.page.take());
        if let Some(page) = &mut page {
            own.inspect(|own| page.add_launches_of(own));
            trial.refusal_text().inspect(|text| page.add_refusal(text));
        }
        launches.push(trial);
    }
    Trials { launches, page: page.map(String::from) }
}

impl Trial {
    fn of(description: &Description, settings: &Settings, builds: &mut Builds) -> Self {
        let (log, results) = match builds.build(description, settings) {
            Err(cause) if cause.status == Status::InvalidDevice => {
                (String::new(), Err(cause.into()))
            }
            Err(cause) => (cause.message, Err(Refusal::Build)),
            Ok(built) => (built.program.log().into(), run(description, &built)),
        };
        Self { diagnostics: Diagnostic::all_in(&log), log, results }
    }

    /// Why it has no results, as the command would say it.
    pub fn refusal_text(&self) -> Option<String> {
        Some(match self.results.as_ref().err()? {
            Refusal::Build => self.log.clone(),
            Refusal::Description(mistake) => mistake.to_string(),
            Refusal::Launch(cause) => format!("error: {cause}"),
        })
    }
}

fn run(description: &Description, built: &Built) -> Result<Results, Refusal> {
    let launch = built.bind(description).map_err(Refusal::Description)?;
    Results::of(&built.program, launch, |cause| Refusal::Description(description.refused(cause)))
}
