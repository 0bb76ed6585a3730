//! The `refcl` command. Each subcommand has a module of its name.

mod accuracy;
mod build;
mod compare;
mod doctor;
mod driver;
mod findings;
mod flags;
mod foreign;
mod install;
mod launch;
mod lesson;
mod results;
mod run;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The exit status when a kernel or a device is at fault.
const FAULT_FOUND: u8 = 1;
/// The exit status when refcl could not do what it was asked.
const NOT_DONE: u8 = 2;

/// An OpenCL device made purely of software
#[derive(Parser)]
#[command(
    name = "refcl",
    version,
    after_help = "Examples:
  refcl run --check -- ./my-tests      fail if a kernel has a bug
  refcl launch saxpy.toml              run one kernel, with no host code
  refcl lesson coalescing              see how a GPU would run a kernel
  refcl build kernel.cl -- -DN=4       show a kernel's errors
  refcl run --capture runs -- ./app    record each launch,
  refcl compare runs --with pocl       then check another driver against it"
)]
enum Command {
    Run(run::Run),
    Launch(launch::Launch),
    Lesson(lesson::Lesson),
    Build(build::Build),
    Compare(compare::Compare),
    Accuracy(accuracy::Accuracy),
    /// Register the driver, so that every program sees it
    Install(install::Places),
    /// Undo `install`
    Uninstall(install::Places),
    /// Say why a program started from this shell would not see refcl
    Doctor,
    /// Print the path of the driver library
    #[command(after_help = "Example:\n  export OCL_ICD_VENDORS=$(refcl driver)")]
    Driver,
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
            Self::Build(command) => command.execute(),
            Self::Compare(command) => command.execute(),
            Self::Accuracy(command) => command.execute(),
            Self::Serve(command) => command.execute(),
            Self::Install(places) => places.install(),
            Self::Uninstall(places) => places.uninstall(),
            Self::Doctor => doctor::execute(),
            Self::Driver => {
                writeln!(io::stdout(), "{}", driver::library()?.display())?;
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

fn main() -> ExitCode {
    Command::parse().execute().unwrap_or_else(|error| {
        let is_cut_off =
            error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == ErrorKind::BrokenPipe);
        let message = format!("{error:#}");
        // A build log or a mistake in a file already starts with its place, as editors expect.
        if message.contains("error: ") {
            eprintln!("{}", message.trim_end());
        } else if !is_cut_off {
            eprintln!("refcl: error: {message}");
        }
        ExitCode::from(NOT_DONE)
    })
}
