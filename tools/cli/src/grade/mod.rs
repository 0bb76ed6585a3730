//! `refcl grade`: hands out an exercise, and grades solutions to it.

mod apart;
mod class;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use refcl::internal::try_launches;
use refcl_checks::counted;
use refcl_course::{Exercise, Grader, MAX_SEEDS, Outcome, Verdict};
use refcl_explain::PAGE;
use refcl_launch::Files;

use crate::course::{Material, as_argument, copy, hand_out};
use crate::{say, verdict};

/// Hand out an exercise, or grade solutions to it
///
/// With no name, it lists the exercises. With no file, it prints the task. The exit status is 0 if
/// every file passed, 1 if one failed, and else 2: a file was not decided, or nothing could be graded.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl grade scan --starter
  refcl grade scan scan.cl --explain page.html
  refcl grade scan --copy my-exercise
  refcl grade ./my-exercise submissions --json > verdicts.jsonl")]
pub struct Grade {
    /// A built-in exercise, or an exercise's folder
    #[arg(value_parser = Material::Exercise)]
    exercise: Option<PathBuf>,
    /// Solutions, or folders to search for .cl files
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the kernel to start from [default: NAME.cl]
    #[arg(long, value_name = "FILE", requires = "exercise", conflicts_with_all = ["files", "copy"])]
    starter: Option<Option<PathBuf>>,
    /// Copy the whole exercise out, with its reference, to make another from [default: a folder of its name]
    #[arg(long, value_name = "FOLDER", requires = "exercise", conflicts_with = "files")]
    copy: Option<Option<PathBuf>>,
    /// Print each verdict as a line of JSON
    #[arg(long, requires = "files")]
    json: bool,
    /// Print the whole verdict on each of several files, and not one line
    #[arg(long, requires = "files", conflicts_with = "json")]
    details: bool,
    /// Write a page that shows the launch in which one file went wrong
    #[arg(long, value_name = "PAGE.html", requires = "files")]
    explain: Option<PathBuf>,
    /// Try this many other orders of work-items [default: the exercise's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_SEEDS))]
    seeds: Option<u64>,
    /// Fail a kernel after this many loop iterations of one batch [default: the exercise's]
    #[arg(long, value_name = "N")]
    step_limit: Option<NonZero<u64>>,
    /// Leave a file not decided after this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    time_limit: NonZero<u64>,
    /// Grade the file in this very process, for the command that started it
    #[arg(long, hide = true, requires = "files")]
    apart: bool,
}

impl Grade {
    pub fn execute(self) -> Result<ExitCode> {
        let mut out = io::stdout();
        let Some(name) = &self.exercise else {
            Material::Exercise.list()?;
            writeln!(out, "\nStart one with 'refcl grade NAME --starter'.")?;
            return Ok(ExitCode::SUCCESS);
        };
        let mut exercise = Exercise::read(&Material::Exercise.find(name, Exercise::FILE)?)?;
        exercise.seeds = self.seeds.unwrap_or(exercise.seeds);
        exercise.step_limit = self.step_limit.map_or(exercise.step_limit, NonZero::get);
        let command = format!("refcl grade {}", shlex::try_quote(&name.to_string_lossy())?);
        if self.apart {
            apart::serve(Grader::new(&exercise)?, &self.files[0], self.time_limit)?;
        } else if !self.files.is_empty() {
            return self.grade(name, &Grader::new(&exercise)?);
        } else if let Some(place) = &self.copy {
            let place = place.as_deref().unwrap_or(exercise.name.as_ref());
            copy(&exercise.folder, &[place])?;
            let (place, reference) =
                (as_argument(place)?, as_argument(&place.join(Exercise::REFERENCE))?);
            writeln!(
                out,
                "Edit the files, then try them with:\n  refcl grade {place} {reference}"
            )?;
        } else if let Some(file) = &self.starter {
            let file = file.clone().unwrap_or_else(|| format!("{}.cl", exercise.name).into());
            hand_out(&[(file.clone(), exercise.starter.as_bytes())], "--starter")?;
            print_task(&exercise)?;
            writeln!(
                out,
                "\nEdit {}, then run:\n  {command} {}",
                file.display(),
                as_argument(&file)?
            )?;
        } else {
            print_task(&exercise)?;
            writeln!(out, "\nGet the kernel to start from with:\n  {command} --starter")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn grade(&self, name: &Path, grader: &Grader) -> Result<ExitCode> {
        let files = class::submissions(&self.files)?;
        let is_class = files.len() > 1 || self.files[0].is_dir();
        ensure!(self.explain.is_none() || !is_class, "--explain takes one file, not a class");
        let grade = |file: &PathBuf| apart::grade(name, grader.exercise(), file, self.time_limit);
        let verdicts: Vec<_> = files.par_iter().map(grade).collect();
        let count = |outcome| verdicts.iter().filter(|it| it.outcome == outcome).count();
        let [passed, failed, undecided] =
            [Outcome::Passed, Outcome::Failed, Outcome::Undecided].map(count);
        let mut out = io::stdout().lock();
        for verdict in &verdicts {
            match self {
                Self { json: true, .. } => writeln!(out, "{}", serde_json::to_string(verdict)?),
                _ if !is_class => write!(out, "{verdict}"),
                Self { details: true, .. } => writeln!(out, "{verdict}"),
                _ => writeln!(out, "{}", verdict.headline()),
            }?;
        }
        if is_class {
            let files = counted(verdicts.len() as u64, "file");
            say(format_args!(
                "refcl: {files}: {passed} passed, {failed} failed, {undecided} not decided\n"
            ));
        }
        if let Some(page) = &self.explain {
            explain(grader, &files[0], &verdicts[0], page)?;
        }
        Ok(verdict::Verdict { is_wrong: failed > 0, is_undecided: undecided > 0 }.into())
    }
}

fn print_task(exercise: &Exercise) -> io::Result<()> {
    writeln!(io::stdout(), "{}\nTo pass:", exercise.task)?;
    exercise.rules().iter().try_for_each(|rule| writeln!(io::stdout(), "- {rule}"))
}

fn explain(grader: &Grader, file: &Path, verdict: &Verdict, page: &Path) -> Result<()> {
    // A file that could not be graded in a process of its own is not to be run in this one.
    let was_run = verdict.inputs.iter().any(|input| input.outcome.is_some());
    ensure!(was_run, "{} was not graded, so {} was not written", file.display(), page.display());
    let launch = grader.telling_launch(verdict, &Files::Disk.text(file)?);
    let mut settings = grader.settings();
    settings.explain.returns_page = true;
    let text = format!("{}\n{}\n", grader.exercise().task, verdict.headline());
    let html = try_launches(&[launch], Some(&text), &settings).page.unwrap_or_default();
    PAGE.open(page)?.replace(html.as_bytes())?;
    say(format_args!("refcl: open {} in a browser\n", page.display()));
    Ok(())
}
