//! Follows a work-group, and decides when to stop.
//!
//! Most stops come at the probe before a segment. An observer hears of a write before it is made,
//! so a watchpoint only notes its writer then, and compares values at the next segment. A finding
//! comes from another observer, which runs first, and stops at the same or the next event.

use std::ops::{ControlFlow, Range};

use refcl_checks::Item;
use refcl_interp::{
    ALL_PROBES, AtomicAccess, BatchObserver, BatchShape, Direction, Fault, Launch, Mask, Memory,
    MemoryAccess, Observer, Probe,
};
use refcl_ir::Site;

use super::expression::{Context, Expression};
use super::{BreakRequest, Cause, Event, LaunchDebugger, Position, Resume, Session, Stop};
use crate::outline::{Mark, Progress, Role, Segment};
use crate::value::Reader;

/// Where the work-items of one group are.
pub(super) struct Group<'a> {
    pub debugger: &'a LaunchDebugger<'a>,
    pub launch: &'a Launch<'a>,
    pub shape: BatchShape,
    pub lanes: Vec<Progress>,
    /// The lanes that are running. The others wait after the last segment that they ran.
    pub active: Mask,
}

impl Observer for LaunchDebugger<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        let lanes = vec![Progress::default(); shape.lanes()];
        Box::new(Group { debugger: self, launch: self.launch, shape, lanes, active: Mask::EMPTY })
    }
}

impl BatchObserver for Group<'_> {
    fn access(&mut self, access: &MemoryAccess, memory: &dyn Memory) {
        self.stop_at_findings(memory);
        if access.direction == Direction::Write {
            self.note_write(access);
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note_write(&MemoryAccess { mask: atomic.wrote, ..atomic.access });
    }

    fn fault(&mut self, _fault: &Fault, _lanes: &Mask, memory: &dyn Memory) {
        self.stop_at_findings(memory);
    }

    fn probes(&self) -> Range<u32> {
        ALL_PROBES
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        self.stop_at_findings(memory);
        let session = &mut *self.debugger.session.lock();
        if let Some(Mark::Segment(segment)) = self.debugger.outline.mark(probe.id)
            && session.is_attached()
        {
            self.enter(session, segment, probe.mask, memory);
        }
        if session.goal == Resume::Quit {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        let (session, group) = (&mut *self.debugger.session.lock(), self.shape.first_group);
        session.finished_groups.insert(group);
        self.debugger.end_watchpoints(session, |it| it.group == Some(group));
    }
}

impl<'a> Group<'a> {
    pub fn reader(&self, memory: &'a dyn Memory, lane: usize) -> Reader<'a> {
        Reader { launch: self.launch, memory, lane }
    }

    pub fn context(&self, memory: &'a dyn Memory, lane: usize, site: Site) -> Context<'a> {
        Context { reader: self.reader(memory, lane), shape: self.shape, site }
    }

    /// Where a lane is, then the calls that led there.
    pub fn calls(&self, lane: usize) -> Vec<Site> {
        let function = self.launch.kernel.function();
        let heading = Site { span: function.declared, inlined_at: None };
        let site = self.lanes[lane].segment.map_or(heading, |it| it.site);
        std::iter::once(site).chain(function.calls_to(site).map(|call| call.site)).collect()
    }

    /// Makes `lane` the focus, and waits for the client to set the next goal.
    fn stop(&self, session: &mut Session, memory: &dyn Memory, lane: usize, cause: Cause) {
        session.focus = Item::of_lane(self.shape, lane);
        let mut stop = Stop { group: self, session, memory, lane, frame: 0 };
        let goal = self.debugger.client.lock().stopped(&mut stop, cause);
        let (item, site) = (Item::of_lane(self.shape, stop.lane), stop.site());
        (session.goal, session.resumed_in) = (goal, (item, site.inlined_at));
        session.resumed_depth = self.launch.kernel.function().calls_to(site).count();
    }

    fn note_write(&self, access: &MemoryAccess) {
        for watchpoint in &mut self.debugger.session.lock().points.watchpoints {
            watchpoint.note_write(self.shape.first_group, access);
        }
    }

    fn stop_at_findings(&self, memory: &dyn Memory) {
        let session = &mut *self.debugger.session.lock();
        for (finding, work_item) in std::mem::take(&mut session.pending) {
            let is_it = |&lane: &usize| self.shape.work_item(&self.launch.range, lane) == work_item;
            let lane = (0..self.lanes.len()).find(is_it).or(self.active.first());
            if let Some(lane) = lane.filter(|_| session.is_attached()) {
                self.stop(session, memory, lane, Cause::Finding(&finding));
            }
        }
    }

    fn enter(&mut self, session: &mut Session, segment: Segment, mask: &Mask, memory: &dyn Memory) {
        let is_first = self.active.is_empty();
        let focus = Some(session.focus).filter(|it| it.group == self.shape.first_group);
        let focus = focus.map(|it| it.local);
        self.leave_finished_focus(session, focus);

        // A line is not started again by the rest of its statement, or by a call's return to it.
        self.active = *mask;
        let mut starting = Mask::EMPTY;
        for lane in mask.lanes() {
            let previous = self.lanes[lane].segment;
            if self.lanes[lane].advance(segment)
                && segment.role != Role::Resumption
                && !previous.is_some_and(|previous| self.returns_to(previous, segment))
            {
                starting.insert(lane);
            }
        }

        if let Some(lane) = self.changed_watchpoint(session, memory) {
            return self.stop(session, memory, lane, Cause::Watchpoint);
        }
        if session.goal == Resume::AnyLine
            && let Some(lane) = starting.first()
        {
            self.stop(session, memory, lane, Cause::Arrival);
            // A breakpoint that was just set on the first line is still to come.
            if !is_first || session.goal != Resume::Continue {
                return;
            }
        }
        if let Some((number, lane)) = self.hit_breakpoint(session, segment, &starting, memory) {
            self.stop(session, memory, lane, Cause::Breakpoint(number));
        } else if let Some(lane) = focus.filter(|&lane| mask.contains(lane))
            && self.reaches_goal(session, segment, starting.contains(lane))
        {
            let has_moved = session.resumed_in != (session.focus, segment.site.inlined_at);
            self.stop(session, memory, lane, if has_moved { Cause::Arrival } else { Cause::Step });
        }
    }

    /// A work-item that has finished cannot step, so whichever runs next takes over.
    fn leave_finished_focus(&self, session: &mut Session, focus: Option<usize>) {
        let has_finished = match focus {
            Some(lane) => self.lanes[lane].has_finished(),
            None => session.finished_groups.contains(&session.focus.group),
        };
        if has_finished
            && matches!(session.goal, Resume::Step(_) | Resume::Next(_) | Resume::Finish)
        {
            self.debugger.tell(Event::FocusFinished);
            session.goal = Resume::AnyLine;
        }
    }

    /// Whether `previous` is inside a call that was made on the line of `next`.
    fn returns_to(&self, previous: Segment, next: Segment) -> bool {
        let spans = &self.launch.kernel.program().module().source.spans;
        let line = |site: Site| (spans[site.span].line, site.inlined_at);
        self.launch
            .kernel
            .function()
            .calls_to(previous.site)
            .any(|it| line(it.site) == line(next.site))
    }

    fn reaches_goal(&self, session: &mut Session, segment: Segment, starts_line: bool) -> bool {
        let depth = self.launch.kernel.function().calls_to(segment.site).count();
        match &mut session.goal {
            Resume::Next(_) if depth > session.resumed_depth => false,
            Resume::Step(count) | Resume::Next(count) if starts_line => {
                *count = count.saturating_sub(1);
                *count == 0
            }
            Resume::Finish => depth < session.resumed_depth,
            _ => false,
        }
    }

    /// Tells of the watchpoints that look different now, and gives a lane that changed one.
    fn changed_watchpoint(&self, session: &mut Session, memory: &dyn Memory) -> Option<usize> {
        let mut changer = None;
        for watchpoint in &mut session.points.watchpoints {
            if let Some((lane, site)) = watchpoint.writer.take()
                && let Ok(new) = self.reader(memory, lane).value(watchpoint.object)
                && new.to_string() != watchpoint.value.to_string()
            {
                let written_at = Position::of(self.launch, site);
                self.debugger.tell(Event::WatchpointChanged { watchpoint, new: &new, written_at });
                (watchpoint.value, changer) = (new, Some(lane));
            }
        }
        changer
    }

    /// A group stops once however many of its lanes hit, with the focus if that is one of them.
    fn hit_breakpoint(
        &self,
        session: &mut Session,
        segment: Segment,
        starting: &Mask,
        memory: &dyn Memory,
    ) -> Option<(u32, usize)> {
        let breakpoints = &mut session.points.breakpoints;
        let mut here = breakpoints.iter_mut().enumerate().filter(|(_, it)| it.is_at(segment));
        let (index, breakpoint, lane) = here.find_map(|(index, breakpoint)| {
            let focus =
                starting.lanes().filter(|&it| Item::of_lane(self.shape, it) == session.focus);
            let hits = |&lane: &usize| self.meets(&breakpoint.request, memory, lane, segment.site);
            let lane = focus.chain(starting.lanes()).find(hits)?;
            Some((index, breakpoint, lane))
        })?;
        let number = breakpoint.number;
        breakpoint.hits += 1;
        if breakpoint.request.is_temporary {
            breakpoints.remove(index);
        }
        Some((number, lane))
    }

    /// Whether a lane is the breakpoint's work-item and meets its condition, if it has them.
    fn meets(&self, request: &BreakRequest, memory: &dyn Memory, lane: usize, site: Site) -> bool {
        let holds = |condition: &Expression| {
            let failed = |problem: &String| {
                self.debugger.tell(Event::ConditionFailed { condition, problem })
            };
            self.context(memory, lane, site)
                .holds(&condition.root)
                .inspect_err(failed)
                .unwrap_or(true)
        };
        request.item.is_none_or(|id| id == self.shape.work_item(&self.launch.range, lane).global)
            && request.condition.as_ref().is_none_or(holds)
    }
}
