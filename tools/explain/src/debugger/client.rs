//! What passes between the debugger and whatever drives it.

use refcl_checks::Finding;

use super::{Expression, Position, Stop, Value, Watchpoint};

/// A terminal, a page or a script. Its methods are called on the thread that runs the launch.
pub trait Client: std::fmt::Debug + Send {
    fn tell(&mut self, event: Event);

    /// The kernel stands still until this returns.
    fn stopped(&mut self, stop: &mut Stop, cause: Cause) -> Resume;
}

/// News that needs no answer.
#[derive(Debug)]
pub enum Event<'a> {
    /// A launch is about to stop at its first line. There is a size for each dimension.
    Started {
        kernel: &'a str,
        global: &'a [u64],
        local: &'a [u64],
    },
    Finished {
        kernel: &'a str,
    },
    /// The focus has no more lines to step to, so the next line of any work-item stops.
    FocusFinished,
    /// The watchpoint still has the old value. A stop follows.
    WatchpointChanged {
        watchpoint: &'a Watchpoint,
        new: &'a Value,
        written_at: Position<'a>,
    },
    /// Its memory is gone, and so it is deleted.
    WatchpointEnded(&'a Watchpoint),
    /// A breakpoint's condition has no value. It counts as true.
    ConditionFailed {
        condition: &'a Expression,
        problem: &'a str,
    },
}

/// Why the kernel has stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause<'a> {
    /// It has gone as far as it was asked to, in the work-item and the call that it resumed in.
    Step,
    /// The same, but in another work-item or call.
    Arrival,
    Breakpoint(u32),
    Watchpoint,
    Finding(&'a Finding),
}

/// How far to run. A breakpoint, a watchpoint or a finding may come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Resume {
    /// To the next line that any work-item starts.
    #[default]
    AnyLine,
    /// Until the focus has started so many lines.
    Step(u32),
    /// The same, but lines in calls that the chosen frame makes do not count.
    Next(u32),
    /// Until the chosen frame has returned.
    Finish,
    Continue,
    /// The launch ends at once, and then the debugger detaches.
    Quit,
    /// Nothing stops this launch or a later one.
    Detach,
}
