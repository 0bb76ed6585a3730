//! Puts the places, memory and work-items of a launch into the words of its source.

use std::fmt::Display;

use refcl_builtins::types::AddressSpace;
use refcl_interp::{AllocationId, Argument, Direction, Launch, Origin, WorkItem};
use refcl_ir::{Function, Module, Part, Site, SpanId, Variable, marked_line};

use crate::cause::MACRO_NOTE;
use crate::finding::counted;
use crate::lanes::Item;
use crate::layout::Layout;
use crate::{Finding, Kind, Place};

/// A report shows this many of the calls that led to a place.
const MAX_SHOWN_CALLS: usize = 16;

#[derive(Clone, Copy)]
pub struct Describer<'a> {
    pub launch: &'a Launch<'a>,
    pub function: &'a Function,
    module: &'a Module,
}

impl<'a> Describer<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        Self {
            launch,
            function: launch.kernel.function(),
            module: launch.kernel.program().module(),
        }
    }

    pub fn finding(&self, kind: Kind, site: Site, message: String, help: &str) -> Finding {
        let finding = Finding::new(kind, &self.function.name, self.place(site.span, message), help);
        Finding { related: self.backtrace(site).collect(), ..finding }
    }

    /// A remark on a site, followed by the way there.
    pub fn note(&self, site: Site, message: String) -> impl Iterator<Item = Place> {
        std::iter::once(self.place(site.span, message)).chain(self.backtrace(site))
    }

    fn place(&self, span: SpanId, message: String) -> Place {
        let source = &self.module.source;
        let (column, length) = (source.spans[span].column, source.spans[span].length);
        let excerpt = marked_line(source.line_text(span), column, length);
        Place {
            file: source.file_name(span).into(),
            line: source.line(span),
            column,
            message,
            excerpt,
        }
    }

    /// The macro that the code came from, then the calls that led to it, innermost first.
    fn backtrace(&self, site: Site) -> impl Iterator<Item = Place> {
        let expansion = self.module.source.spans[site.span]
            .origin
            .as_ref()
            .map(|origin| self.place(origin.definition, format!("{MACRO_NOTE} '{}'", origin.name)));
        let calls = self.function.calls_to(site);
        expansion.into_iter().chain(calls.take(MAX_SHOWN_CALLS).map(|call| {
            let callee = &self.module.functions[call.callee].name;
            self.place(call.site.span, format!("in '{callee}', called from here"))
        }))
    }

    /// `work-item 5 (group 1, local 1)`
    pub fn work_item(&self, item: WorkItem) -> String {
        let (group, local) = (self.point(item.group), self.point(item.local));
        format!("work-item {} (group {group}, local {local})", self.point(item.global))
    }

    pub fn item(&self, item: Item) -> String {
        self.work_item(item.in_range(&self.launch.range))
    }

    fn point(&self, point: [impl Display; 3]) -> String {
        coordinates(&point[..self.launch.range.dimensions.into()])
    }

    pub fn variable(&self, origin: Origin) -> Option<&'a Variable> {
        match origin {
            Origin::Global(global) => Some(&self.module.globals[global].variable),
            Origin::Slot(slot) => self.function.slots[slot].variable.as_ref(),
            Origin::Nowhere | Origin::Parameter(_) | Origin::Indirect => None,
        }
    }

    pub fn name(&self, origin: Origin) -> Option<&'a str> {
        let name = match origin {
            Origin::Parameter(index) => self.function.kernel_parameters().get(index)?.name.as_str(),
            _ => &self.variable(origin)?.name,
        };
        Some(name).filter(|name| !name.is_empty())
    }

    pub fn layout(&self, origin: Origin) -> Option<Layout<'a>> {
        let ty = match origin {
            Origin::Parameter(index) => self.function.kernel_parameters().get(index)?.ty,
            _ => self.variable(origin)?.ty,
        };
        let whole = Part::whole(&self.module.source, ty);
        let pointee = whole.pointee().filter(|_| matches!(origin, Origin::Parameter(_)));
        Some(pointee.or(whole.element()).map_or(Layout::One(whole), Layout::ArrayOf))
    }

    /// `'tile'`, or what the memory is if it has no name.
    pub fn memory(&self, origin: Origin) -> String {
        match (self.name(origin), origin) {
            (Some(name), _) => format!("'{name}'"),
            (None, Origin::Slot(_)) => "a temporary".into(),
            (None, Origin::Global(_)) => "a literal".into(),
            (None, Origin::Parameter(index)) => format!("argument {index}"),
            (None, Origin::Indirect | Origin::Nowhere) => "a shared allocation".into(),
        }
    }

    /// `tile[2][16]`, or `byte 12 of 'data'`.
    pub fn element(&self, allocation: AllocationId, offset: i64, bytes: u64) -> String {
        let origin = self.launch.allocations[allocation].origin;
        let offset = match self.argument(origin) {
            Some(&Argument::Buffer { offset: start, .. }) => offset.wrapping_sub(start as i64),
            _ => offset,
        };
        let path = self.layout(origin).and_then(|layout| layout.path(offset, bytes));
        match self.name(origin).zip(path) {
            Some((name, path)) => format!("{name}{path}"),
            None => format!("byte {offset} of {}", self.memory(origin)),
        }
    }

    pub fn argument(&self, origin: Origin) -> Option<&'a Argument> {
        let Origin::Parameter(index) = origin else { return None };
        self.launch.arguments.get(index)
    }

    /// `6 elements of int (24 bytes of global memory)`
    pub fn extent(&self, allocation: AllocationId) -> String {
        let allocation = &self.launch.allocations[allocation];
        let bytes = format!("{} of {}", counted(allocation.size, "byte"), memory(allocation.space));
        match self.layout(allocation.origin).and_then(|layout| layout.element()) {
            Some(element) => {
                let count = counted(allocation.size / element.size, "element");
                format!("{count} of {} ({bytes})", element.ty().name)
            }
            None => bytes,
        }
    }

    /// Where a variable is declared. An argument has no such place of its own.
    pub fn declaration(&self, origin: Origin) -> Option<Place> {
        let message = format!("{} is declared here", self.memory(origin));
        Some(self.place(self.variable(origin)?.declared.span, message))
    }
}

/// `5`, or `(5, 0)`.
pub fn coordinates(point: &[impl Display]) -> String {
    let numbers = point.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if point.len() == 1 { numbers } else { format!("({numbers})") }
}

pub fn memory(space: AddressSpace) -> String {
    format!("{} memory", space.name())
}

pub fn verb(direction: Direction) -> &'static str {
    match direction {
        Direction::Read => "reads",
        Direction::Write => "writes",
    }
}
