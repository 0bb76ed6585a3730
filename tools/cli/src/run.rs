//! `refcl run`: a program with refcl as its only platform.

use std::ffi::OsString;
use std::io::{self, ErrorKind, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::findings::Tally;
use crate::flags::Flags;
use crate::{FAULT_FOUND, driver};

/// The exit statuses that a shell gives.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;
const KILLED_BY_SIGNAL: i32 = 128;

/// Run a program with refcl as its only OpenCL platform
///
/// The exit status is the program's own if it fails. Otherwise it is 1 if there were findings, in
/// the program or in any process that it started, and 0 if there were none.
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
        let (tally, variables) = Tally::start(&self.flags)?;
        let (name, arguments) = (self.program[0].display(), &self.program[1..]);
        let mut program = Command::new(&self.program[0]);
        let _vendors =
            driver::select(&driver::library()?, program.args(arguments).envs(variables.iter()))?;
        let signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let status = match program.spawn() {
            Ok(child) => wait(child, signals)?,
            Err(cause) => {
                tally.abandon();
                eprintln!("refcl: error: cannot run {name}: {cause}");
                let is_missing = cause.kind() == ErrorKind::NotFound;
                return Ok(if is_missing { NOT_FOUND } else { CANNOT_EXECUTE }.into());
            }
        };
        let has_errors = tally.finish()?;
        Ok(match (status.signal(), status.code()) {
            (Some(signal), _) => {
                eprintln!("refcl: {name} ended with {status}");
                ((KILLED_BY_SIGNAL + signal) as u8).into()
            }
            (_, Some(0)) if has_errors => FAULT_FOUND.into(),
            (_, code) => (code.unwrap_or_default() as u8).into(),
        })
    }
}

/// Hands on the signals that would end refcl, which stays to sum up the findings.
fn wait(mut child: Child, mut signals: Signals) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for number in signals.wait() {
            // A terminal sends its signals to the program as well.
            let has_it = matches!(number, SIGINT | SIGQUIT) && io::stdin().is_terminal();
            if let Some(signal) =
                Signal::from_named_raw(number).filter(|_| number != SIGCHLD && !has_it)
            {
                kill_process(Pid::from_child(&child), signal)?;
            }
        }
    }
}
