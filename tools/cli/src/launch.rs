//! `refcl launch`: runs the kernels that launch files describe, in this process.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
pub use refcl::internal::MAX_KEPT_PROGRAMS;
use refcl::internal::{Builds, Replay, Results};
use refcl::{Program, Status};
use refcl_launch::{Description, Print};

use crate::flags::{Flags, Variables, variable};
use crate::verdict::{Tally, Verdict};
use crate::{results, say};

/// Run a kernel from a launch file, with no host code
///
/// The exit status is 1 if there were errors or the results are not the expected ones, and 2 if a
/// launch could not be made or was not judged.
#[derive(clap::Args)]
#[command(after_help = r#"A launch file:
  version = 2
  source = "saxpy.cl"
  global = 8

  [arguments]
  a = 2.0
  x = { range = [0, 8] }
  y = { fill = 1, count = 8, expect = [1, 3, 5, 7, 9, 11, 13, 15] }

Examples:
  refcl launch saxpy.toml
  refcl launch reduce.sim
  refcl launch --no-check captured-folder"#)]
pub struct Launch {
    /// TOML launch files, Oclgrind's .sim files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Leave out the checks of --check, which are on by default
    #[arg(long, conflicts_with = "REFCL_CHECK", help_heading = "Checks")]
    no_check: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    flags: Flags,
}

/// How much of a launch's results to print.
#[derive(clap::Args)]
pub struct Output {
    /// Print every element of the results
    #[arg(long)]
    all: bool,
    /// Print only what differs from the expected results
    #[arg(short, long, conflicts_with = "all")]
    quiet: bool,
}

impl Launch {
    pub fn execute(mut self) -> Result<ExitCode> {
        let is_unsaid =
            self.flags.given.get("REFCL_CHECK").is_none() && variable("REFCL_CHECK").is_none();
        if is_unsaid || self.no_check {
            self.flags.given.set("REFCL_CHECK", if self.no_check { "0" } else { "1" });
        }
        let (mut tally, variables) = Tally::start(&self.flags, &self.files[0])?;
        tally.checks_by_default = is_unsaid;
        if let (Some(page), [folder]) = (tally.page(), &self.files[..]) {
            crate::lesson::introduce(page, folder)?;
        }
        match self.launch_all(Reader::new(variables)) {
            Ok(is_as_expected) => {
                let verdict = tally.finish()?;
                Ok(Verdict { is_wrong: verdict.is_wrong || !is_as_expected, ..verdict }.into())
            }
            Err(error) => {
                tally.abandon(&error);
                Err(error)
            }
        }
    }

    /// Says whether all results are as expected.
    fn launch_all(&self, mut reader: Reader) -> Result<bool> {
        let files = launch_files(&self.files)?;
        let mut is_as_expected = true;
        for path in &files {
            if files.len() > 1 && !self.output.quiet {
                writeln!(io::stdout(), "{}:", path.display())?;
            }
            is_as_expected &= self.output.launch(path, reader.read(path)?)?.complaints().is_empty();
        }
        Ok(is_as_expected)
    }
}

impl Output {
    /// Runs a launch, and prints its results and what is wrong with them.
    pub fn launch(&self, path: &Path, loaded: Loaded) -> Result<Results> {
        say(&loaded.warnings);
        let Loaded { description, program, launch, .. } = loaded;
        let results = Results::of(&program, launch, |cause| anyhow!(description.refused(cause)))?;
        let mut out = io::BufWriter::new(io::stdout().lock());
        out.write_all(&results.outcome.printed)?;
        for buffer in results.buffers() {
            let print = match buffer.memory.print {
                _ if self.quiet => Print::Never,
                Print::Summary if self.all => Print::All,
                print => print,
            };
            results::print(&mut out, buffer.binding, buffer.bytes, print)?;
            if buffer.difference.is_some() && buffer.first_wrong().is_none() && !self.quiet {
                writeln!(out, "{} is as expected", buffer.binding.name)?;
            }
        }
        out.flush()?;
        for complaint in results.complaints() {
            say(format_args!("{}: error: {complaint}\n", path.display()));
        }
        Ok(results)
    }
}

/// Puts the launch files in each folder in its place, in the order of their names.
pub fn launch_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            ensure!(path.exists(), "{} does not exist", path.display());
            files.push(path.clone());
            continue;
        }
        let entries = path.read_dir().with_context(|| format!("cannot list {}", path.display()))?;
        let mut inside = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        inside.retain(|file| file.extension().is_some_and(|it| it == "toml" || it == "sim"));
        ensure!(!inside.is_empty(), "{} has no launch files", path.display());
        inside.sort();
        files.append(&mut inside);
    }
    Ok(files)
}

/// Reads launch files and builds their programs.
pub struct Reader {
    variables: Variables,
    builds: Builds,
}

pub struct Loaded {
    description: Description,
    program: Program,
    pub launch: refcl_launch::Launch,
    /// Those of the build, the first time that the program is used.
    warnings: String,
}

impl Loaded {
    /// Why no other device's results can be compared with refcl's, if that is so.
    pub fn obstacle_to_comparison(&self) -> Option<&'static str> {
        let kernel = self.program.kernel(&self.launch.kernel).ok()?;
        let parameters = || kernel.info().parameters.iter();
        if parameters().any(|it| it.pipe.is_some()) {
            return Some("the host cannot fill or read another device's pipe");
        }
        (kernel.uses_device_queues() || parameters().any(|it| it.is_queue))
            .then_some("it uses device queues, whose launches a comparison cannot follow")
    }
}

impl Reader {
    /// `variables` win over what a file asks for.
    pub fn new(variables: Variables) -> Self {
        Self { variables, builds: Builds::new(refcl_terminal::device) }
    }

    pub fn read(&mut self, path: &Path) -> Result<Loaded> {
        self.load(Description::read(path)?, path)
    }

    pub fn load(&mut self, mut description: Description, path: &Path) -> Result<Loaded> {
        // Settings cannot show that the default device was asked for by name.
        description.device.take_if(|_| self.variables.get("REFCL_DEVICE").is_some());
        let built = self.builds.build(&description, &self.variables.settings()?);
        let built = built.map_err(|error| match error.status {
            Status::InvalidDevice => anyhow!("{}: {}", path.display(), error.message),
            _ => anyhow!(error.message),
        })?;
        let launch = built.bind(&description)?;
        let warnings = if built.is_new { built.program.log().into() } else { String::new() };
        Ok(Loaded { description, program: built.program, launch, warnings })
    }
}

impl Loaded {
    pub fn has_state(&self) -> bool {
        self.program.has_state()
    }

    pub fn device(&self) -> &refcl::Device {
        self.program.device()
    }

    pub fn replay(&self) -> Result<Replay> {
        Ok(Replay::new(&self.program, &self.launch)
            .map_err(|it| self.description.refused(it.message))?)
    }
}
