//! A stopped kernel, and the requests that a client can make of it.

use refcl_builtins::types::AddressSpace;
use refcl_checks::Describer;
use refcl_interp::Memory;
use refcl_ir::Site;

use super::expression::Context;
use super::observer::Group;
use super::scope::visible_from;
use super::{BreakRequest, Breakpoint, Expression, Points, Position, Session, Value, Watchpoint};
use crate::ids::locate;
use crate::words::counted;

/// Requests are about the focus, in the chosen frame. An error is a message for the user.
pub struct Stop<'a> {
    pub(super) group: &'a Group<'a>,
    pub(super) session: &'a mut Session,
    pub(super) memory: &'a dyn Memory,
    /// That of the focus.
    pub(super) lane: usize,
    /// The chosen one of the focus's calls, from the innermost.
    pub(super) frame: usize,
}

/// A work-item of the stopped group.
#[derive(Clone, Debug)]
pub struct Lane<'a> {
    /// A coordinate for each dimension of the launch.
    pub global_id: Vec<u64>,
    pub state: State,
    pub position: Position<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// It is after the last line that it ran, while others take another way.
    Waiting,
    Finished,
}

impl<'a> Stop<'a> {
    /// The work-items of the group, in the order of their local ids.
    pub fn lanes(&self) -> Vec<Lane<'a>> {
        (0..self.group.lanes.len()).map(|lane| self.lane(lane)).collect()
    }

    pub fn focus(&self) -> Lane<'a> {
        self.lane(self.lane)
    }

    /// `work-item 5 (group 1, local 1)`, of the one that was last stopped in or switched to.
    pub fn focus_name(&self) -> String {
        Describer::new(self.group.launch).item(self.session.focus)
    }

    /// Moves the focus to the work-item with a global id, and says whether that is in this group.
    /// If not, requests stay with the old one, and `Resume::Step(1)` runs on to the new.
    pub fn switch_to(&mut self, global_id: [u64; 3]) -> Result<bool, String> {
        let focus = locate(&self.group.launch.range, global_id);
        let focus = focus.ok_or("the launch has no such work-item")?;
        if self.session.finished_groups.contains(&focus.group) {
            return Err("that work-item's group has finished".into());
        }
        let is_here = focus.group == self.group.shape.first_group;
        (self.session.focus, self.frame) = (focus, 0);
        self.lane = if is_here { focus.local } else { self.lane };
        Ok(is_here)
    }

    /// The frames of the focus: where it is, then the calls that led there.
    pub fn backtrace(&self) -> Vec<Position<'a>> {
        self.group.calls(self.lane).iter().map(|&it| Position::of(self.group.launch, it)).collect()
    }

    /// The index of the chosen frame in the backtrace.
    pub fn frame(&self) -> usize {
        self.frame
    }

    /// Where the chosen frame is.
    pub fn position(&self) -> Position<'a> {
        Position::of(self.group.launch, self.site())
    }

    pub fn choose_frame(&mut self, frame: usize) -> Result<(), String> {
        let count = self.group.calls(self.lane).len();
        if frame >= count {
            return Err(format!("the backtrace has {}", counted(count as u64, "frame")));
        }
        self.frame = frame;
        Ok(())
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value, String> {
        self.evaluate_for(self.lane, expression)
    }

    /// With the variables of one of [`Self::lanes`].
    pub fn evaluate_for(&self, lane: usize, expression: &Expression) -> Result<Value, String> {
        self.group.lanes.get(lane).ok_or("the group has no such work-item")?;
        self.context(lane).value(&expression.root)
    }

    /// The function's variables that are in scope, by name.
    pub fn locals(&self) -> Vec<(&'a str, Result<Value, String>)> {
        let reader = self.group.reader(self.memory, self.lane);
        let locals = visible_from(reader.launch, self.site()).into_iter().filter(|it| it.is_local);
        locals.map(|it| (&*it.variable.name, reader.value(it.object))).collect()
    }

    /// The breakpoints and watchpoints.
    pub fn points(&mut self) -> &mut Points {
        &mut self.session.points
    }

    pub fn add_breakpoint(&mut self, request: BreakRequest) -> &Breakpoint {
        let (number, targets) = (self.points().next_number(), Vec::new());
        let mut breakpoint = Breakpoint { number, request, hits: 0, line: None, targets };
        breakpoint.place_in(self.group.launch, self.group.debugger.outline);
        self.points().breakpoints.push_mut(breakpoint)
    }

    pub fn add_watchpoint(&mut self, expression: Expression) -> Result<&Watchpoint, String> {
        let (context, group) = (self.context(self.lane), self.group.shape.first_group);
        let object = context.place(&expression.root)?;
        let (value, bytes) = (context.reader.value(object)?, context.reader.whole(object).size);
        let (group, lane) = match self.group.launch.allocations[object.allocation].space {
            AddressSpace::Private => (Some(group), Some(self.lane)),
            AddressSpace::Local => (Some(group), None),
            _ => (None, None),
        };
        let (number, writer) = (self.points().next_number(), None);
        let watchpoint =
            Watchpoint { number, expression, value, object, bytes, group, lane, writer };
        Ok(self.points().watchpoints.push_mut(watchpoint))
    }

    pub(super) fn site(&self) -> Site {
        self.group.calls(self.lane)[self.frame]
    }

    fn context(&self, lane: usize) -> Context<'a> {
        self.group.context(self.memory, lane, self.site())
    }

    fn lane(&self, lane: usize) -> Lane<'a> {
        let Group { launch, shape, lanes, active, .. } = self.group;
        let state = if lanes[lane].has_finished() { State::Finished } else { State::Waiting };
        let global_id = shape.work_item(&launch.range, lane).global;
        Lane {
            global_id: global_id[..launch.range.dimensions.into()].into(),
            state: if active.contains(lane) { State::Running } else { state },
            position: Position::of(launch, self.group.calls(lane)[0]),
        }
    }
}
