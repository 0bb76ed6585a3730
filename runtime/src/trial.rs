//! Builds and runs launch descriptions that are held in memory, for the grader and the playground.
//!
//! It needs no clock, no thread if the settings ask for one alone, and no file that the settings or
//! the sources do not name. Whatever goes wrong is part of the result.

use std::path::Path;

use refcl_explain::PageText;
use refcl_ir::TranslationUnit;
use refcl_launch::{Description, Mistake};

use crate::diagnostic::Diagnostic;
use crate::results::Results;
use crate::{Device, Error, Profile, Program, Result, Settings, Status};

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
    let (mut builds, mut launches) = (Builds::default(), Vec::new());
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
    fn of<'a>(description: &'a Description, settings: &Settings, builds: &mut Builds<'a>) -> Self {
        let built = settings_for(description, settings).map(|it| builds.build(description, it));
        let (log, results) = match built {
            Err(cause) => (String::new(), Err(Refusal::Launch(cause))),
            Ok(Err(cause)) => (cause.message, Err(Refusal::Build)),
            Ok(Ok(program)) => (program.log().into(), run(description, &program)),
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

fn settings_for(description: &Description, given: &Settings) -> Result<Settings> {
    let mut settings = Settings { seed: given.seed.or(description.seed), ..given.clone() };
    if let Some(name) = description.device.as_ref().filter(|_| given.profile == Profile::default())
    {
        let refused = |cause| Status::InvalidDevice.because(format!("device '{name}': {cause}"));
        settings.profile = Profile::named(name).map_err(refused)?;
    }
    Ok(settings)
}

fn run(description: &Description, program: &Program) -> Result<Results, Refusal> {
    let max_size = program.device().profile().max_allocation_bytes.try_into().unwrap_or(usize::MAX);
    let launch = description.bind(program.module(), max_size).map_err(Refusal::Description)?;
    Results::of(program, launch, |cause| Refusal::Description(description.refused(cause)))
}

/// The latest build, since a lesson's launches share their source.
#[derive(Default)]
struct Builds<'a>(Option<(Recipe<'a>, Result<Program>)>);

type Recipe<'a> = (&'a [TranslationUnit], &'a Path, Settings);

impl<'a> Builds<'a> {
    fn build(&mut self, description: &'a Description, settings: Settings) -> Result<Program> {
        let (units, folder) = (&description.units[..], description.folder());
        let recipe = (units, folder, settings);
        let is_of_use = |(known, built): &(Recipe, Result<Program>)| {
            *known == recipe && !built.as_ref().is_ok_and(Program::has_state)
        };
        let kept = self.0.take().filter(is_of_use).map(|(_, built)| built);
        let built = kept
            .unwrap_or_else(|| Program::from_units(&Device::new(recipe.2.clone()), units, folder));
        self.0.insert((recipe, built)).1.clone()
    }
}
