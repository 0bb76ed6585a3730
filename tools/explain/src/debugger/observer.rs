//! Follows a work-group, and decides when to stop.

use std::ops::ControlFlow;

use refcl_interp::{
    AtomicAccess, BatchObserver, BatchShape, Direction, Fault, Mask, Memory, MemoryAccess,
    Observer, Probe,
};

use super::prompt::Stop;
use super::{Focus, Goal, LaunchDebugger, Session};
use crate::outline::{Mark, Progress, Role, Segment, call_chain};
use crate::value::Radix;

/// Where the work-items of one group are.
pub struct Group<'a> {
    pub debugger: &'a LaunchDebugger<'a>,
    pub shape: BatchShape,
    pub lanes: Vec<Progress>,
    /// The lanes that are running. The others wait after the last segment that they ran.
    pub active: Mask,
}

impl Observer for LaunchDebugger<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        self.started.lock().insert(shape.first_group, false);
        let lanes = vec![Progress::default(); shape.lanes()];
        Box::new(Group { debugger: self, shape, lanes, active: Mask::EMPTY })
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

    fn fault(&mut self, _fault: &Fault, _lane: usize, memory: &dyn Memory) {
        self.stop_at_findings(memory);
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        self.stop_at_findings(memory);
        let session = &mut *self.debugger.session.lock();
        if let Some(Mark::Segment(segment)) = self.debugger.outline.mark(probe.id)
            && session.is_attached()
        {
            self.enter(session, segment, probe.mask, memory);
        }
        if session.goal == Goal::Quit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        let group = self.shape.first_group;
        self.debugger.started.lock().insert(group, true);
        self.debugger.session.lock().end_watchpoints(|it| it.owner.group() == Some(group));
    }
}

impl Group<'_> {
    fn note_write(&self, access: &MemoryAccess) {
        for watchpoint in &mut self.debugger.session.lock().points.watchpoints {
            watchpoint.note_write(self.shape.first_group, access);
        }
    }

    fn stop_at_findings(&self, memory: &dyn Memory) {
        let session = &mut *self.debugger.session.lock();
        for (finding, work_item) in std::mem::take(&mut session.pending) {
            let range = &self.debugger.launch.range;
            let is_it = |&lane: &usize| self.shape.work_item(range, lane) == work_item;
            let lane = (0..self.lanes.len()).find(is_it).or(self.active.first());
            if let Some(lane) = lane.filter(|_| session.is_attached()) {
                session.console.say(&finding.to_string());
                Stop::new(self, session, memory, lane).prompt("Finding, ");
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
            return Stop::new(self, session, memory, lane).prompt("Now in ");
        }
        if session.goal == Goal::AnyLine
            && let Some(lane) = starting.first()
        {
            Stop::new(self, session, memory, lane).prompt("In ");
            // A breakpoint that was just set on the first line is still to come.
            if !is_first || session.goal != Goal::Nothing {
                return;
            }
        }
        if let Some((number, lane)) = self.hit_breakpoint(session, segment, &starting, memory) {
            Stop::new(self, session, memory, lane).prompt(&format!("Breakpoint {number}, "));
        } else if let Some(lane) = focus.filter(|&lane| mask.contains(lane))
            && self.reaches_goal(&mut session.goal, segment, starting.contains(lane))
        {
            Stop::new(self, session, memory, lane).prompt_after_step();
        }
    }

    /// A work-item that has finished cannot step, so whichever runs next takes over.
    fn leave_finished_focus(&self, session: &mut Session, focus: Option<usize>) {
        let has_finished = match focus {
            Some(lane) => self.lanes[lane].has_finished(),
            None => self.debugger.started.lock().get(&session.focus.group) == Some(&true),
        };
        if has_finished && matches!(session.goal, Goal::Lines { .. } | Goal::Return { .. }) {
            session.console.say("The work-item has finished.");
            session.goal = Goal::AnyLine;
        }
    }

    /// Whether `previous` is inside a call that was made on the line of `next`.
    fn returns_to(&self, previous: Segment, next: Segment) -> bool {
        let kernel = self.debugger.launch.kernel;
        let spans = &kernel.program().module().source.spans;
        call_chain(kernel.function(), previous.site).skip(1).any(|call| {
            call.inlined_at == next.site.inlined_at
                && spans[call.span].line == spans[next.site.span].line
        })
    }

    fn reaches_goal(&self, goal: &mut Goal, segment: Segment, starts_line: bool) -> bool {
        let depth_here = call_chain(self.debugger.launch.kernel.function(), segment.site).count();
        match goal {
            Goal::Lines { count, depth } if starts_line && depth_here <= *depth => {
                *count -= 1;
                *count == 0
            }
            Goal::Return { depth } => depth_here < *depth,
            _ => false,
        }
    }

    /// Tells of the watchpoints that have changed, and gives a lane that changed one.
    fn changed_watchpoint(&self, session: &mut Session, memory: &dyn Memory) -> Option<usize> {
        let mut changer = None;
        for watchpoint in &mut session.points.watchpoints {
            let Some((lane, site)) = watchpoint.writer.take() else { continue };
            let value =
                self.reader(memory, lane).text(watchpoint.address, watchpoint.ty, Radix::Decimal);
            if let Some(new) = value.ok().filter(|new| *new != watchpoint.value) {
                let (number, text, old) = (watchpoint.number, &watchpoint.text, &watchpoint.value);
                session.console.say(&format!(
                    "Watchpoint {number}: {text}, written in {}\nOld value = {old}\nNew value = {new}", self.place(site)
                ));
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
        let Session { points, console, focus, .. } = session;
        let group = self.shape.first_group;
        let (index, lane) =
            points.breakpoints.iter().enumerate().find_map(|(index, breakpoint)| {
                let request = Some(&breakpoint.request).filter(|_| breakpoint.is_at(segment))?;
                let hits = |&lane: &usize| {
                    let id = self.shape.work_item(&self.debugger.launch.range, lane).global;
                    request.item.is_none_or(|item| item == id)
                        && request.condition.as_ref().is_none_or(|condition| {
                            let truth = self.context(memory, lane, segment.site).truth(condition);
                            truth.unwrap_or_else(|problem| {
                                console.say(&format!(
                                    "error: in the condition '{}': {problem}",
                                    condition.text
                                ));
                                true
                            })
                        })
                };
                let preferred = starting.lanes().filter(|&local| *focus == Focus { group, local });
                Some((index, preferred.chain(starting.lanes()).find(hits)?))
            })?;
        let breakpoint = &mut points.breakpoints[index];
        let number = breakpoint.number;
        breakpoint.hits += 1;
        if breakpoint.request.is_temporary {
            points.breakpoints.remove(index);
        }
        Some((number, lane))
    }
}
