//! `refcl run`: a program with refcl as its only platform.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::Result;
use refcl_system::processes::{Processes, status_if_killed};

use crate::flags::Flags;
use crate::say;
use crate::verdict::Tally;

/// The exit statuses that a shell gives.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// A process that is left may be a test that is about to end, or a server that never will.
const LONGEST_LINGER: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(5);

/// Run a program with refcl as its only OpenCL platform
///
/// The exit status is the program's own if it fails. Otherwise it is 1 if there were errors, in the
/// program or in any process that it started; 2 if part of the run was not judged, or a check was
/// asked for and nothing was checked; and else 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl run -- clinfo
  refcl run --check --sarif findings.sarif -- ctest
  refcl run --device wide64 --seed 7 -- python3 train.py")]
pub struct Run {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

impl Run {
    pub fn execute(self) -> Result<ExitCode> {
        let (mut tally, variables) = Tally::start(&self.flags, self.subject())?;
        let (name, arguments) = (self.program[0].display(), &self.program[1..]);
        let mut program = Command::new(&self.program[0]);
        tally.folder.select(variables, program.args(arguments))?;
        let mut processes = Processes::adopt()?;
        let status = match program.spawn() {
            Ok(child) => processes.wait(child)?,
            Err(cause) => {
                let problem = format!("cannot run {name}: {cause}");
                tally.abandon(&problem);
                say(format_args!("refcl: error: {problem}\n"));
                let is_missing = cause.kind() == ErrorKind::NotFound;
                return Ok(if is_missing { NOT_FOUND } else { CANNOT_EXECUTE }.into());
            }
        };
        if status.success() {
            linger(&mut processes, || tally.folder.ledger.try_close());
        }
        if !tally.folder.ledger.try_close() {
            tally.leave_undecided(
                "a process that uses refcl is still running after the program has ended",
                "make the program wait for the processes that it starts",
            );
        } else if status.success() && processes.any_left() {
            say(format_args!("refcl: {name} left a process running, which cannot use refcl now\n"));
        }
        tally.is_cut_short = !status.success();
        let verdict = tally.finish()?;
        Ok(match (status_if_killed(status), status.code()) {
            (Some(code), _) => {
                say(format_args!("refcl: {name} ended with {status}\n"));
                code.into()
            }
            (_, Some(0)) => verdict.into(),
            (_, code) => (code.unwrap_or_default() as u8).into(),
        })
    }

    /// The first word that names a file in the working folder, such as a script; else the program.
    fn subject(&self) -> &Path {
        let here = std::env::current_dir().unwrap_or_default();
        let is_here = |file: &&Path| {
            file.is_file() && dunce::canonicalize(file).is_ok_and(|it| it.starts_with(&here))
        };
        self.program.iter().map(Path::new).find(is_here).unwrap_or(Path::new(&self.program[0]))
    }
}

/// Waits for a while, or until it is interrupted, for no process to be left and `is_idle` to hold.
fn linger(processes: &mut Processes, is_idle: impl Fn() -> bool) {
    let start = Instant::now();
    while (processes.any_left() || !is_idle())
        && start.elapsed() < LONGEST_LINGER
        && !processes.is_interrupted()
    {
        std::thread::sleep(PAUSE);
    }
}
