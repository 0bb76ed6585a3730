//! Breakpoints and watchpoints, which share one series of numbers.

use std::collections::BTreeMap;
use std::path::Path;

use refcl_interp::{Launch, MemoryAccess};
use refcl_ir::Site;

use super::Expression;
use super::scope::function_of;
use crate::outline::{Frame, Line, Outline, Segment};
use crate::value::{Object, Value};

#[derive(Debug, Default)]
pub struct Points {
    pub breakpoints: Vec<Breakpoint>,
    pub watchpoints: Vec<Watchpoint>,
    last_number: u32,
}

#[derive(Clone, Debug)]
pub struct BreakRequest {
    pub place: Place,
    /// The global id of the only work-item that stops.
    pub item: Option<[u64; 3]>,
    pub condition: Option<Expression>,
    pub is_temporary: bool,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// The file may be given by the end of its path.
    Line(Line),
    Function(String),
}

#[derive(Debug)]
pub struct Breakpoint {
    pub number: u32,
    pub request: BreakRequest,
    pub hits: u64,
    /// Its first line in the running kernel, unless that has no code there.
    pub line: Option<Line>,
    /// All of them: indices of the outline's lines, with the inlined calls.
    pub(super) targets: Vec<(usize, Frame)>,
}

#[derive(Debug)]
pub struct Watchpoint {
    pub number: u32,
    pub expression: Expression,
    pub value: Value,
    pub(super) object: Object,
    pub(super) bytes: u64,
    /// Whose copy is watched, if the memory is local or private.
    pub(super) group: Option<u64>,
    pub(super) lane: Option<usize>,
    /// The lane that has written to it since `value` was read, and where.
    pub(super) writer: Option<(usize, Site)>,
}

impl Points {
    pub(super) fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    /// Deletes one, or all.
    pub fn delete(&mut self, number: Option<u32>) -> Result<(), String> {
        let count = |points: &Self| points.breakpoints.len() + points.watchpoints.len();
        let (before, stays) = (count(self), |it| number.is_some_and(|number| number != it));
        self.breakpoints.retain(|breakpoint| stays(breakpoint.number));
        self.watchpoints.retain(|watchpoint| stays(watchpoint.number));
        match number {
            Some(number) if count(self) == before => {
                Err(format!("nothing has the number {number}"))
            }
            _ => Ok(()),
        }
    }
}

impl Breakpoint {
    pub(super) fn is_at(&self, segment: Segment) -> bool {
        self.targets.contains(&(segment.line, segment.site.inlined_at))
    }

    /// Finds, in each inlined copy of the function that holds its place, the first line with code
    /// from there on.
    pub(super) fn place_in(&mut self, launch: &Launch, outline: &Outline) {
        let source = &launch.kernel.program().module().source;
        let mut first = BTreeMap::<Frame, usize>::new();
        for segment in outline.segments() {
            let (frame, (line, _)) = (segment.site.inlined_at, &outline.lines[segment.line]);
            let function = function_of(launch, frame);
            let is_candidate = match &self.request.place {
                Place::Function(name) => function.name == *name,
                Place::Line(Line { file, line: wanted }) => {
                    let heading = Line::of(source, function.declared);
                    Path::new(&line.file).ends_with(file)
                        && (line.line == *wanted
                            || heading.file == line.file
                                && (heading.line..line.line).contains(wanted))
                }
            };
            if is_candidate {
                let known = first.entry(frame).or_insert(segment.line);
                *known = segment.line.min(*known);
            }
        }
        self.line = first.values().min().map(|&line| outline.lines[line].0.clone());
        self.targets = first.into_iter().map(|(frame, line)| (line, frame)).collect();
    }
}

impl Watchpoint {
    /// Notes a write that work-items of `group` are about to make.
    pub(super) fn note_write(&mut self, group: u64, access: &MemoryAccess) {
        let Object { allocation, offset, .. } = self.object;
        if allocation != access.allocation || self.group.is_some_and(|own| own != group) {
            return;
        }
        let hits = |&lane: &usize| {
            let start = access.offset(lane);
            let is_own = self.lane.is_none_or(|own| own == lane);
            is_own && start < offset.saturating_add(self.bytes) && offset < start + access.bytes
        };
        self.writer =
            access.mask.lanes().filter(hits).last().map(|lane| (lane, access.site)).or(self.writer);
    }
}
