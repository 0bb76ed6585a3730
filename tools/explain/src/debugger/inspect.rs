//! Describes a stopped work-group: its places, its source and its variables.

use refcl_checks::{Describer, coordinates};
use refcl_interp::Memory;
use refcl_ir::{Site, SourceInfo};

use super::expression::Context;
use super::observer::Group;
use super::scope::{function_of, visible_from};
use crate::outline::call_chain;
use crate::value::{Radix, Reader};

/// `list` shows this many lines on each side.
const LISTED_LINES: i64 = 5;

impl<'a> Group<'a> {
    fn source(&self) -> &'a SourceInfo {
        &self.debugger.launch.kernel.program().module().source
    }

    pub fn reader(&self, memory: &'a dyn Memory, lane: usize) -> Reader<'a> {
        Reader { launch: self.debugger.launch, memory, lane }
    }

    pub fn context(&self, memory: &'a dyn Memory, lane: usize, site: Site) -> Context<'a> {
        Context { reader: self.reader(memory, lane), shape: self.shape, site }
    }

    /// Where a lane is, then the calls that led there.
    pub fn calls(&self, lane: usize) -> Vec<Site> {
        let function = self.debugger.launch.kernel.function();
        let heading = Site { span: function.declared, inlined_at: None };
        call_chain(function, self.lanes[lane].segment.map_or(heading, |it| it.site)).collect()
    }

    /// None for a lane that is running.
    pub fn state(&self, lane: usize) -> Option<&'static str> {
        let state = if self.lanes[lane].has_finished() { "finished" } else { "waiting" };
        (!self.active.contains(lane)).then_some(state)
    }

    pub fn work_item_name(&self, lane: usize) -> String {
        let launch = self.debugger.launch;
        Describer::new(launch).work_item(self.shape.work_item(&launch.range, lane))
    }

    /// `blur at filters.cl:12`
    pub fn place(&self, site: Site) -> String {
        let (source, name) =
            (self.source(), &function_of(self.debugger.launch, site.inlined_at).name);
        format!("{name} at {}:{}", source.file_name(site.span), source.line(site.span))
    }

    pub fn source_line(&self, site: Site) -> String {
        format!("{:<6}{}", self.source().line(site.span), self.source().line_text(site.span))
    }

    pub fn backtrace(&self, lane: usize) -> String {
        let calls = self.calls(lane).into_iter().enumerate();
        calls.map(|(frame, site)| format!("#{frame}  {}\n", self.place(site))).collect()
    }

    /// The lines around `line`, or around the site, which is marked.
    pub fn listing(&self, site: Site, line: Option<u32>) -> Result<String, String> {
        let source = self.source();
        let (file, here) = (&source.files[source.spans[site.span].file], source.line(site.span));
        let middle = i64::from(line.unwrap_or(here));
        let lines = (1..).map(|line| file.shifted(line)).zip(file.text.lines());
        let shown = lines.filter(|&(number, _)| (i64::from(number) - middle).abs() <= LISTED_LINES);
        let marked = |(number, text)| {
            format!("{number:<4}{} {text}\n", if number == here { '>' } else { ' ' })
        };
        let listing: String = shown.map(marked).collect();
        Some(listing)
            .filter(|it| !it.is_empty())
            .ok_or_else(|| format!("{} has no line {middle}", file.name))
    }

    pub fn locals(&self, memory: &dyn Memory, lane: usize, site: Site) -> String {
        let visible = visible_from(self.debugger.launch, site);
        let lines = visible.iter().filter(|it| it.is_local).map(|it| {
            let value = self.reader(memory, lane).text(it.address, it.variable.ty, Radix::Decimal);
            format!(
                "{} = {}\n",
                it.variable.name,
                value.unwrap_or_else(|problem| format!("<{problem}>"))
            )
        });
        lines.collect()
    }

    /// A line for each run of work-items that have the same text and state.
    pub fn by_lanes(&self, text: impl Fn(usize) -> String) -> String {
        let range = &self.debugger.launch.range;
        let id = |lane| {
            coordinates(&self.shape.work_item(range, lane).global[..range.dimensions.into()])
        };
        let rows: Vec<_> =
            (0..self.lanes.len()).map(|lane| (lane, (text(lane), self.state(lane)))).collect();
        let runs = rows.chunk_by(|one, next| one.1 == next.1).map(|run| {
            let ((first, (text, state)), last) = (&run[0], run[run.len() - 1].0);
            let ids =
                if *first == last { id(last) } else { format!("{} to {}", id(*first), id(last)) };
            let state = state.map(|state| format!(" ({state})")).unwrap_or_default();
            format!("{ids:>12}: {text}{state}\n")
        });
        runs.collect()
    }
}
