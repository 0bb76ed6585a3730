//! Waits for a program, and then for the processes that it has left running.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Child, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

/// A process that is left may be a test that is about to end, or a server that never will.
const LONGEST_LINGER: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(5);

pub struct Processes {
    signals: Signals,
    /// Children from before the command started, as for the shell's `2> >(tee log)`.
    inherited: BTreeSet<String>,
}

impl Processes {
    /// To be called before the program starts. Its orphans become the command's children.
    pub fn adopt() -> io::Result<Self> {
        // Where this fails, those that have loaded the driver are still noticed.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        Ok(Self { signals, inherited: children() })
    }

    /// Hands on the signals that would end refcl, which stays to sum up the findings.
    pub fn wait(&mut self, program: Child) -> io::Result<ExitStatus> {
        let program = Pid::from_child(&program);
        loop {
            if let Some((_, status)) = ended().find(|&(child, _)| child == program) {
                return Ok(status);
            }
            for number in self.signals.wait() {
                // A terminal sends its signals to the program as well.
                let has_it = matches!(number, SIGINT | SIGQUIT) && io::stdin().is_terminal();
                if let Some(signal) =
                    Signal::from_named_raw(number).filter(|_| number != SIGCHLD && !has_it)
                {
                    // One that has become another user's is out of reach, and is still waited for.
                    let _ = kill_process(program, signal);
                }
            }
        }
    }

    /// Waits for a while, or until a signal comes, for no process to be left and `is_idle` to hold.
    pub fn linger(&mut self, is_idle: impl Fn() -> bool) {
        let start = Instant::now();
        while (self.any_left() || !is_idle())
            && start.elapsed() < LONGEST_LINGER
            && self.signals.pending().all(|number| number == SIGCHLD)
        {
            std::thread::sleep(PAUSE);
        }
    }

    pub fn any_left(&self) -> bool {
        ended().for_each(drop);
        !children().is_subset(&self.inherited)
    }
}

/// Collects the children that have ended.
fn ended() -> impl Iterator<Item = (Pid, ExitStatus)> {
    let next = || rustix::process::wait(WaitOptions::NOHANG).ok().flatten();
    std::iter::from_fn(next).map(|(child, status)| (child, ExitStatus::from_raw(status.as_raw())))
}

/// Their ids. Empty on a system that does not list them.
fn children() -> BTreeSet<String> {
    let list = std::fs::read_to_string(format!("/proc/self/task/{}/children", process::id()));
    list.unwrap_or_default().split_whitespace().map(Into::into).collect()
}
