//! Waits for a program, and knows of the processes that it has left running.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use rustix::process::{Pid, Signal, WaitOptions, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::this::{adopt_orphans, children};

pub struct Processes {
    signals: Signals,
    /// Children from before the command started, as for the shell's `2> >(tee log)`.
    inherited: BTreeSet<String>,
}

impl Processes {
    /// To be called before the program starts.
    pub fn adopt() -> io::Result<Self> {
        adopt_orphans();
        let signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        Ok(Self { signals, inherited: children() })
    }

    /// Hands on the signals that would end this process, which stays to sum up the findings.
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

    /// Whether this process has been asked to end since the program did.
    pub fn is_interrupted(&mut self) -> bool {
        self.signals.pending().any(|number| number != SIGCHLD)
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

/// The status that a shell gives for a program that was killed.
pub fn status_if_killed(status: ExitStatus) -> Option<u8> {
    status.signal().map(|signal| 128 + signal as u8)
}
