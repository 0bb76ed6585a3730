//! `refcl lesson`: runs a lesson that is built into the command, or one in a folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use refcl_course::{Folder, LessonLaunch};
use refcl_explain::Page;

use crate::course::{Material, as_argument, copy};
use crate::flags::Flags;
use crate::launch::{Output, Reader, launch_files};
use crate::verdict::{Tally, Verdict};

/// Students edit lessons, and a loop that they have made endless should say so.
const STEP_LIMIT: u64 = 1_000_000;

/// Learn how a GPU runs kernels, from a flawed kernel and a fixed one
///
/// With no name, it lists the lessons. With one, it runs the lesson's kernels and writes the page
/// NAME.html. The exit status is 1 only if a kernel that is not meant to be flawed goes wrong.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl lesson coalescing
  refcl lesson divergence --debug
  refcl lesson barriers --copy my-barriers
  refcl lesson ./my-barriers")]
pub struct Lesson {
    /// A built-in lesson, or a lesson's folder
    #[arg(value_parser = Material::Lesson)]
    name: Option<PathBuf>,
    /// Copy the lesson's files out to edit [default: a folder of its name]
    #[arg(long, value_name = "FOLDER", requires = "name")]
    copy: Option<Option<PathBuf>>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    flags: Flags,
}

impl Lesson {
    pub fn execute(self) -> Result<ExitCode> {
        let mut out = io::stdout();
        let Some(name) = &self.name else {
            Material::Lesson.list()?;
            writeln!(out, "\nRun one with 'refcl lesson NAME'. Add --copy to get its files.")?;
            return Ok(ExitCode::SUCCESS);
        };
        let folder = Material::Lesson.find(name, refcl_course::Lesson::FILE)?;
        let lesson = refcl_course::Lesson::read(&folder)?;
        let Some(place) = &self.copy else { return self.run(&lesson) };
        let place = place.as_deref().unwrap_or(lesson.name.as_ref());
        copy(&folder, &[place, &place.join(refcl_course::Lesson::ORIGINAL)])?;
        let source = place.join(source_of(&lesson).file_name().unwrap_or_default());
        writeln!(
            out,
            "Edit {}, then run:\n  refcl lesson {}",
            source.display(),
            as_argument(place)?
        )?;
        Ok(ExitCode::SUCCESS)
    }

    fn run(mut self, lesson: &refcl_course::Lesson) -> Result<ExitCode> {
        if self.flags.variables()?.get("REFCL_EXPLAIN").is_none() {
            self.flags.given.set("REFCL_EXPLAIN", format!("{}.html", lesson.name));
        }
        if self.flags.variables()?.get("REFCL_STEP_LIMIT").is_none() {
            self.flags.given.set("REFCL_STEP_LIMIT", STEP_LIMIT.to_string());
        }
        let (mut tally, variables) = Tally::start(&self.flags, source_of(lesson))?;
        // The flaw is meant, and is no fault of a run around this one.
        tally.enclosing = None;
        let opens_on = lesson.edited_launch();
        tally.page().iter().try_for_each(|page| page.add_lesson(&lesson.text, opens_on))?;
        match self.launch_all(lesson, Reader::new(variables)) {
            Ok(is_fixed) => Ok(Verdict { is_wrong: !is_fixed, ..tally.finish()? }.into()),
            Err(error) => {
                tally.abandon(&error);
                Err(error)
            }
        }
    }

    /// Says whether all went well that is meant to.
    fn launch_all(&self, lesson: &refcl_course::Lesson, mut reader: Reader) -> Result<bool> {
        write!(io::stdout(), "{}", lesson.text)?;
        let mut is_fixed = true;
        for launch @ LessonLaunch { name, description, .. } in &lesson.launches {
            writeln!(io::stdout(), "\n== {name} ==")?;
            let path = description.path();
            let results = self.output.launch(path, reader.load(description.clone(), path)?)?;
            let has_error =
                results.outcome.findings.iter().any(|it| it.severity == refcl::Severity::Error);
            is_fixed &= launch.is_flawed() || results.complaints().is_empty() && !has_error;
        }
        writeln!(io::stdout())?;
        Ok(is_fixed)
    }
}

/// For `refcl launch FOLDER`: if the folder holds a lesson, puts its text on the page.
pub fn introduce(page: &Page, folder: &Path) -> Result<()> {
    let Ok(lesson) = refcl_course::Lesson::read(&Folder::on_disk(folder)) else { return Ok(()) };
    let edited = lesson.edited_launch().map(|index| lesson.launches[index].description.path());
    let opens_on = launch_files(&[folder.into()])?.iter().position(|it| Some(&**it) == edited);
    Ok(page.add_lesson(&lesson.text, opens_on)?)
}

fn source_of(lesson: &refcl_course::Lesson) -> &Path {
    lesson.launches[0].description.units[0].name.as_ref()
}
