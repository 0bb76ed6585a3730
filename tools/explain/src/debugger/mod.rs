//! The debugger's core. It reads and prints nothing: a [`Client`] is told of each stop, asks the
//! [`Stop`] for typed [`Value`]s, and says how to [`Resume`].
//!
//! The launch runs one work-group at a time on one thread, and stops by not returning from an
//! observer's callback. Requests are about one work-item, the *focus*; the rest of its group moves
//! in lock-step with it. As a batch is one group, a work-item's linear local id is also its lane.

mod client;
mod expression;
mod observer;
mod points;
mod scope;
mod stop;

use std::collections::HashSet;

pub use client::{Cause, Client, Event, Resume};
pub use expression::Expression;
use parking_lot::{Mutex, MutexGuard};
pub use points::{BreakRequest, Breakpoint, Place, Points, Watchpoint};
use refcl_checks::{Finding, Item, Kind};
use refcl_interp::{Launch, WorkItem};
pub use refcl_ir::Number;
pub use scope::Position;
pub use stop::{Lane, State, Stop};

use crate::ids::extents;
pub use crate::outline::Line;
use crate::outline::{Frame, Outline};
pub use crate::value::Value;

#[derive(Debug)]
pub(crate) struct Debugger {
    client: Mutex<Box<dyn Client>>,
    session: Mutex<Session>,
    /// Launches from several queues take turns.
    turn: Mutex<()>,
}

/// What lasts from stop to stop.
#[derive(Debug, Default)]
struct Session {
    points: Points,
    /// What the kernel is running towards.
    goal: Resume,
    focus: Item,
    /// The work-item and the chosen frame when the goal was set, and how many calls deep that was.
    resumed_in: (Item, Frame),
    resumed_depth: usize,
    finished_groups: HashSet<u64>,
    /// The findings that have not been stopped at yet, and the places of all there have been.
    pending: Vec<(Finding, WorkItem)>,
    noticed: HashSet<(Kind, Line, u32, refcl_checks::Severity)>,
}

impl Session {
    fn is_attached(&self) -> bool {
        !matches!(self.goal, Resume::Quit | Resume::Detach)
    }
}

impl Debugger {
    pub fn new(client: Box<dyn Client>) -> Self {
        Self { client: client.into(), session: Mutex::default(), turn: Mutex::default() }
    }

    pub fn attach<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        outline: &'a Outline,
    ) -> LaunchDebugger<'a> {
        let turn = self.turn.lock();
        let session = &mut *self.session.lock();
        session.focus = Item::default();
        session.finished_groups.clear();
        session.points.breakpoints.iter_mut().for_each(|it| it.place_in(launch, outline));
        if !matches!(session.goal, Resume::Continue | Resume::Detach) {
            session.goal = Resume::AnyLine;
            let (kernel, [global, local]) =
                (&launch.kernel.function().name, &extents(&launch.range));
            self.client.lock().tell(Event::Started { kernel, global, local });
        }
        LaunchDebugger {
            client: &self.client,
            session: &self.session,
            launch,
            outline,
            _turn: turn,
        }
    }
}

pub(crate) struct LaunchDebugger<'a> {
    client: &'a Mutex<Box<dyn Client>>,
    session: &'a Mutex<Session>,
    launch: &'a Launch<'a>,
    outline: &'a Outline,
    _turn: MutexGuard<'a, ()>,
}

impl LaunchDebugger<'_> {
    /// The launch stops at its next event, unless it has had this finding before.
    pub fn notice(&self, finding: Finding, work_item: WorkItem) {
        let (session, place) = (&mut *self.session.lock(), &finding.place);
        if session.noticed.insert((finding.kind, place.into(), place.column, finding.severity)) {
            session.pending.push((finding, work_item));
        }
    }

    pub fn finish(&self) {
        let session = &mut *self.session.lock();
        session.pending.clear();
        self.end_watchpoints(session, |_| true);
        match session.is_attached() {
            true => self.tell(Event::Finished { kernel: &self.launch.kernel.function().name }),
            false => session.goal = Resume::Detach,
        }
    }

    fn tell(&self, event: Event) {
        self.client.lock().tell(event);
    }

    fn end_watchpoints(&self, session: &mut Session, has_ended: impl Fn(&mut Watchpoint) -> bool) {
        let is_attached = session.is_attached();
        let ended = session.points.watchpoints.extract_if(.., has_ended);
        ended.filter(|_| is_attached).for_each(|it| self.tell(Event::WatchpointEnded(&it)));
    }
}
