//! A terminal debugger with gdb's habits.
//!
//! The launch runs one work-group at a time on one thread, and stops by not returning from an
//! observer's callback. Commands are about one work-item, the *focus*; the rest of its group moves
//! in lock-step with it.

mod command;
mod console;
mod expression;
mod inspect;
mod observer;
mod points;
mod prompt;
mod scope;

use std::collections::HashSet;

use command::Command;
use console::Console;
use parking_lot::{Mutex, MutexGuard};
use points::Points;
use refcl_checks::{Finding, Kind};
use refcl_interp::{Launch, WorkItem};

use crate::outline::{Frame, Line, Outline};
use crate::words::sizes;

#[derive(Debug)]
pub struct Debugger {
    session: Mutex<Session>,
    /// Launches from several queues take turns.
    turn: Mutex<()>,
}

/// What lasts from launch to launch.
#[derive(Debug)]
struct Session {
    console: Console,
    points: Points,
    goal: Goal,
    focus: Focus,
    /// The work-item and the call that the last stop was in.
    shown: Option<(Focus, Frame)>,
    /// What an empty line does.
    repeatable: Option<Command>,
    /// The findings that have not been stopped at yet, and the places of all there have been.
    pending: Vec<(Finding, WorkItem)>,
    noticed: HashSet<(Kind, Line, u32, bool)>,
}

/// What the kernel is running towards. A breakpoint, a watchpoint or a finding may come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    /// The next line that any work-item starts.
    AnyLine,
    /// The focus starting so many lines, of those that are at most `depth` calls deep.
    Lines {
        count: u32,
        depth: usize,
    },
    /// The focus being fewer than `depth` calls deep.
    Return {
        depth: usize,
    },
    Nothing,
    /// The end of the launch, at once.
    Quit,
    /// Nothing stops it any more.
    Detached,
}

/// A work-item, by linear ids. As a batch is one group, `local` is also its lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Focus {
    group: u64,
    local: usize,
}

impl Debugger {
    /// Without a script, it reads standard input.
    pub fn new(script: Option<&str>) -> Self {
        let session = Session {
            console: Console::new(script),
            points: Points::default(),
            goal: Goal::AnyLine,
            focus: Focus::default(),
            shown: None,
            repeatable: None,
            pending: Vec::new(),
            noticed: HashSet::new(),
        };
        Self { session: Mutex::new(session), turn: Mutex::default() }
    }

    pub fn attach<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        outline: &'a Outline,
    ) -> LaunchDebugger<'a> {
        let turn = self.turn.lock();
        let session = &mut *self.session.lock();
        session.focus = Focus::default();
        session.points.place_in(launch, outline);
        if !matches!(session.goal, Goal::Nothing | Goal::Detached) {
            session.goal = Goal::AnyLine;
            let (range, name) = (&launch.range, &launch.kernel.function().name);
            let [global, local] = [range.global, range.local.map(u64::from)]
                .map(|extent| sizes(&extent[..range.dimensions.into()]));
            session.console.say(&format!(
                "Kernel '{name}' starts: {global} work-items in groups of {local}. 'help' lists the commands."
            ));
        }
        let started = Mutex::default();
        LaunchDebugger { session: &self.session, launch, outline, started, _turn: turn }
    }
}

pub struct LaunchDebugger<'a> {
    session: &'a Mutex<Session>,
    launch: &'a Launch<'a>,
    outline: &'a Outline,
    /// The groups that have started, each with whether it has ended.
    started: Mutex<rustc_hash::FxHashMap<u64, bool>>,
    _turn: MutexGuard<'a, ()>,
}

impl LaunchDebugger<'_> {
    /// The launch stops at its next event, unless it has had this finding before.
    pub fn notice(&self, finding: Finding, work_item: WorkItem) {
        let session = &mut *self.session.lock();
        let line = Line { file: finding.place.file.clone(), line: finding.place.line };
        if session.noticed.insert((finding.kind, line, finding.place.column, finding.same_value)) {
            session.pending.push((finding, work_item));
        }
    }

    pub fn finish(&self) {
        let session = &mut *self.session.lock();
        session.pending.clear();
        session.end_watchpoints(|_| true);
        let name = &self.launch.kernel.function().name;
        match session.goal {
            Goal::Detached => {}
            Goal::Quit => session.goal = Goal::Detached,
            _ => session.console.say(&format!("Kernel '{name}' has finished.")),
        }
    }
}

impl Session {
    fn is_attached(&self) -> bool {
        !matches!(self.goal, Goal::Quit | Goal::Detached)
    }

    fn end_watchpoints(&mut self, has_ended: impl Fn(&points::Watchpoint) -> bool) {
        let ended: Vec<_> = self.points.watchpoints.extract_if(.., |it| has_ended(it)).collect();
        for watchpoint in ended.iter().filter(|_| self.is_attached()) {
            let number = watchpoint.number;
            self.console.say(&format!("Watchpoint {number} is deleted: its memory is gone."));
        }
    }
}
