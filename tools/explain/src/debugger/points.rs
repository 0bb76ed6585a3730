//! Breakpoints and watchpoints, which share one series of numbers.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use refcl_interp::{Launch, MemoryAccess};
use refcl_ir::{Site, SourceTypeId};

use super::Focus;
use super::command::{BreakRequest, Place};
use super::scope::function_of;
use crate::outline::{Frame, Line, Outline, Segment};
use crate::value::Address;

#[derive(Debug, Default)]
pub struct Points {
    pub breakpoints: Vec<Breakpoint>,
    pub watchpoints: Vec<Watchpoint>,
    last_number: u32,
}

#[derive(Debug)]
pub struct Breakpoint {
    pub number: u32,
    /// Its place is complete: it has a file, if it is a line.
    pub request: BreakRequest,
    pub hits: u64,
    /// Where it is in the running kernel: indices of the outline's lines, with the inlined calls.
    targets: Vec<(usize, Frame)>,
    /// The first of those lines.
    line: Option<Line>,
}

#[derive(Debug)]
pub struct Watchpoint {
    pub number: u32,
    pub text: String,
    pub address: Address,
    pub ty: SourceTypeId,
    pub bytes: u64,
    pub owner: Owner,
    pub value: String,
    /// The lane that has written to it since `value` was read, and where.
    pub writer: Option<(usize, Site)>,
}

/// Whose copy of the memory is watched.
#[derive(Clone, Copy, Debug)]
pub enum Owner {
    WorkItem(Focus),
    Group(u64),
    Launch,
}

impl Owner {
    pub fn group(self) -> Option<u64> {
        match self {
            Self::WorkItem(Focus { group, .. }) | Self::Group(group) => Some(group),
            Self::Launch => None,
        }
    }
}

impl Points {
    pub fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    pub fn add_breakpoint(
        &mut self,
        request: BreakRequest,
        launch: &Launch,
        outline: &Outline,
    ) -> &Breakpoint {
        let number = self.next_number();
        let mut breakpoint =
            Breakpoint { number, request, hits: 0, targets: Vec::new(), line: None };
        breakpoint.place_in(launch, outline);
        self.breakpoints.push_mut(breakpoint)
    }

    pub fn place_in(&mut self, launch: &Launch, outline: &Outline) {
        self.breakpoints.iter_mut().for_each(|breakpoint| breakpoint.place_in(launch, outline));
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
    pub fn is_at(&self, segment: Segment) -> bool {
        self.targets.contains(&(segment.line, segment.site.inlined_at))
    }

    /// Finds, in each inlined copy of the function that holds its place, the first line with code
    /// from there on.
    fn place_in(&mut self, launch: &Launch, outline: &Outline) {
        let source = &launch.kernel.program().module().source;
        let mut first = BTreeMap::<Frame, usize>::new();
        for segment in outline.segments() {
            let (frame, (line, _)) = (segment.site.inlined_at, &outline.lines[segment.line]);
            let function = function_of(launch, frame);
            let is_candidate = match &self.request.place {
                Some(Place::Function(name)) => function.name == *name,
                Some(Place::Line { file: Some(file), line: wanted }) => {
                    let heading = Line::of(source, function.declared);
                    Path::new(&line.file).ends_with(file)
                        && (line.line == *wanted
                            || heading.file == line.file
                                && (heading.line..line.line).contains(wanted))
                }
                _ => false,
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
    pub fn note_write(&mut self, group: u64, access: &MemoryAccess) {
        let Address { allocation, offset } = self.address;
        if allocation != access.allocation || self.owner.group().is_some_and(|own| own != group) {
            return;
        }
        let hits = |&lane: &usize| {
            let start = access.offset(lane);
            let is_own = !matches!(self.owner, Owner::WorkItem(item) if item.local != lane);
            is_own && start < offset.saturating_add(self.bytes) && offset < start + access.bytes
        };
        self.writer =
            access.mask.lanes().filter(hits).last().map(|lane| (lane, access.site)).or(self.writer);
    }
}

impl Display for Breakpoint {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let BreakRequest { place, item, condition, is_temporary } = &self.request;
        let noun = if *is_temporary { "Temporary breakpoint" } else { "Breakpoint" };
        write!(f, "{noun} {}", self.number)?;
        match (&self.line, place) {
            (Some(Line { file, line }), _) | (_, Some(Place::Line { file: Some(file), line })) => {
                write!(f, " at {file}:{line}")?;
            }
            (_, Some(Place::Function(name))) => write!(f, " at {name}")?,
            _ => {}
        }
        if let Some(id) = item {
            let used = id.iter().rposition(|&coordinate| coordinate != 0).unwrap_or(0);
            write!(f, " for work-item {}", refcl_checks::coordinates(&id[..=used]))?;
        }
        if let Some(condition) = condition {
            write!(f, " if {}", condition.text)?;
        }
        if self.line.is_none() {
            write!(f, " (this kernel has no code there)")?;
        }
        Ok(())
    }
}
