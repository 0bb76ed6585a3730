//! The `refcl` command. Each subcommand has a module of its name.

// These panic if the stream is closed or full.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod accuracy;
mod build;
mod compare;
mod course;
mod doctor;
mod driver;
mod flags;
mod foreign;
mod grade;
mod install;
mod launch;
mod lesson;
mod profile;
mod results;
mod run;
mod verdict;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser};

/// The exit status when a kernel or a device is at fault.
const FAULT_FOUND: u8 = 1;
/// The exit status when refcl could not do what it was asked, or could not decide.
const NOT_DONE: u8 = 2;

/// Prints on standard error. If that fails there is nobody to tell, and the exit status still holds.
fn say(text: impl std::fmt::Display) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

/// An OpenCL device made purely of software
#[derive(Parser)]
#[command(
    name = "refcl",
    version,
    after_help = "Examples:
  refcl run --check -- ./my-tests      fail if a kernel has a bug
  refcl launch saxpy.toml              run one kernel, with no host code
  refcl lesson coalescing              see how a GPU would run a kernel
  refcl grade scan mine.cl             grade a solution to an exercise
  refcl build kernel.cl -- -DN=4       show a kernel's errors
  refcl run --capture runs -- ./app    record each launch,
  refcl compare runs --with pocl       then check another driver against it"
)]
enum Command {
    Run(run::Run),
    Launch(launch::Launch),
    Lesson(lesson::Lesson),
    Grade(grade::Grade),
    Build(build::Build),
    Compare(compare::Compare),
    Export(compare::Export),
    Accuracy(accuracy::Accuracy),
    Profile(profile::WriteProfile),
    /// Register the driver, so that every program sees it
    Install(install::Places),
    /// Undo `install`
    Uninstall(install::Places),
    /// Say why a program started from this shell would not see refcl
    Doctor,
    /// Print a folder that makes any loader see refcl alone
    #[command(after_help = "Example:\n  export OCL_ICD_VENDORS=$(refcl driver)")]
    Driver {
        /// Print the path of the driver library instead
        #[arg(long)]
        library: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(refcl completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    #[command(name = foreign::SUBCOMMAND, hide = true)]
    Serve(foreign::Serve),
}

impl Command {
    fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Launch(command) => command.execute(),
            Self::Lesson(command) => command.execute(),
            Self::Grade(command) => command.execute(),
            Self::Build(command) => command.execute(),
            Self::Compare(command) => command.execute(),
            Self::Export(command) => command.execute(),
            Self::Accuracy(command) => command.execute(),
            Self::Profile(command) => command.execute(),
            Self::Serve(command) => command.execute(),
            Self::Install(places) => places.install(),
            Self::Uninstall(places) => places.uninstall(),
            Self::Doctor => doctor::execute(),
            Self::Driver { library } => {
                let path = if library { driver::library() } else { driver::vendors_folder() };
                writeln!(io::stdout(), "{}", path?.display())?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "refcl", &mut script);
                io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// As [`Parser::parse`], with our word for a flag of Oclgrind's.
fn parse() -> Command {
    Command::try_parse().unwrap_or_else(|mut error| {
        if error.kind() == clap::error::ErrorKind::UnknownArgument
            && let Some(ContextValue::String(flag)) = error.get(ContextKind::InvalidArg)
            && let Some(advice) = refcl::internal::oclgrind_advice(flag)
        {
            error.remove(ContextKind::SuggestedArg);
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![advice.into()]));
        }
        error.exit()
    })
}

fn main() -> ExitCode {
    parse().execute().unwrap_or_else(|error| {
        let is_cut_off =
            error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == ErrorKind::BrokenPipe);
        let message = format!("{error:#}");
        // A build log or a mistake in a file already starts with its place, as editors expect.
        if message.contains("error: ") {
            say(format_args!("{}\n", message.trim_end()));
        } else if !is_cut_off {
            say(format_args!("refcl: error: {message}\n"));
        }
        ExitCode::from(NOT_DONE)
    })
}
