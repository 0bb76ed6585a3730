//! `refcl lesson`: the lessons in `tools/course/lessons`, which are built into the command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use refcl_launch::Description;

use crate::flags::Flags;
use crate::launch::{Output, Reader};
use crate::verdict::{Tally, Verdict};

const SOURCE: &str = "kernels.cl";

struct Material {
    name: &'static str,
    /// A title, then paragraphs.
    text: &'static str,
    source: &'static str,
    flawed: &'static str,
    fixed: &'static str,
}

macro_rules! lessons {
    ($($name:literal),*) => {
        [$(Material {
            name: $name,
            text: include_str!(concat!("../../course/lessons/", $name, "/lesson.txt")),
            source: include_str!(concat!("../../course/lessons/", $name, "/kernels.cl")),
            flawed: include_str!(concat!("../../course/lessons/", $name, "/flawed.toml")),
            fixed: include_str!(concat!("../../course/lessons/", $name, "/fixed.toml")),
        }),*]
    };
}

const LESSONS: &[Material] = &lessons![
    "index-space",
    "divergence",
    "coalescing",
    "bank-conflicts",
    "barriers",
    "atomics",
    "reduction",
    "float-order"
];

/// Learn how a GPU runs kernels, from a flawed kernel and a fixed one
///
/// With no name, it lists the lessons. With one, it runs both kernels and writes the page
/// NAME.html. The exit status is 1 only if the fixed kernel goes wrong.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl lesson coalescing
  refcl lesson divergence --debug
  refcl lesson barriers --copy my-barriers")]
pub struct Lesson {
    #[arg(value_parser = PossibleValuesParser::new(LESSONS.iter().map(|lesson| lesson.name)))]
    name: Option<String>,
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
        let Some(lesson) = LESSONS.iter().find(|it| Some(it.name) == self.name.as_deref()) else {
            for Material { name, text, .. } in LESSONS {
                writeln!(out, "{name:<16}{}", text.lines().next().unwrap_or_default())?;
            }
            writeln!(out, "\nRun one with 'refcl lesson NAME'. Add --copy to get its files.")?;
            return Ok(ExitCode::SUCCESS);
        };
        let Some(folder) = &self.copy else { return self.run(lesson) };
        let folder = folder.as_deref().unwrap_or(lesson.name.as_ref());
        lesson.copy_to(folder)?;
        let (source, folder) = (folder.join(SOURCE), folder.to_string_lossy());
        let folder = shlex::try_quote(&folder)?;
        writeln!(
            out,
            "Edit {}, then run:\n  refcl launch {folder} --explain page.html",
            source.display()
        )?;
        Ok(ExitCode::SUCCESS)
    }

    fn run(mut self, lesson: &Material) -> Result<ExitCode> {
        if self.flags.variables()?.get("REFCL_EXPLAIN").is_none() {
            self.flags.given.set("REFCL_EXPLAIN", format!("{}.html", lesson.name));
        }
        let (mut tally, variables) = Tally::start(&self.flags, SOURCE.as_ref())?;
        // The flaw is meant, and is no fault of a run around this one.
        tally.enclosing = None;
        tally.page().iter().try_for_each(|page| page.add_lesson(lesson.text))?;
        let folder = tally.folder.path().join("lesson");
        lesson.copy_to(&folder)?;

        write!(io::stdout(), "{}", lesson.text)?;
        let mut reader = Reader::new(variables);
        let mut launch = |kernel: &str| {
            writeln!(io::stdout(), "\n== {kernel} ==")?;
            let file = PathBuf::from(format!("{kernel}.toml"));
            let mut description = Description::read(&folder.join(&file))?;
            description.rename(&file);
            description.units[0].name = SOURCE.into();
            self.output.launch(&file, reader.load(description, &file)?)
        };
        launch("flawed")?;
        let is_fixed = launch("fixed")?.complaints().is_empty();
        writeln!(io::stdout())?;
        Ok(Verdict { is_wrong: !is_fixed, ..tally.finish()? }.into())
    }
}

impl Material {
    /// It never overwrites a file, which may hold a student's work.
    fn copy_to(&self, folder: &Path) -> Result<()> {
        let files = [
            ("lesson.txt", self.text),
            (SOURCE, self.source),
            ("flawed.toml", self.flawed),
            ("fixed.toml", self.fixed),
        ];
        let files = files.map(|(name, text)| (folder.join(name), text));
        for (path, _) in &files {
            ensure!(
                !path.exists(),
                "{} exists already; name another folder after --copy",
                path.display()
            );
        }
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        files.iter().try_for_each(|(path, text)| {
            let written =
                File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
            written.with_context(|| format!("cannot write {}", path.display()))
        })
    }
}
