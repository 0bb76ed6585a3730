//! Counts how many work-items run each line and take each branch of a program.
//!
//! Each block of the module gets a probe before any pass has run, so the counts are those of the
//! source however the code is then changed. A process appends what it has counted to the file as
//! records, which add up. It does so whenever a launch has reached something new, so that one which
//! is killed loses only repeats.

mod lcov;

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use lcov::{COVERAGE, merge_coverage};
use lcov::{Counted, Counts};
use parking_lot::Mutex;
use refcl_interp::{AllocationId, BatchObserver, BatchShape, Direction, Memory, Observer, Probe};
use refcl_ir::analysis::Cfg;
use refcl_ir::{Function, Module, Op, PRELUDE_NAME, ProbeId, SpanId, Terminator};

use crate::OutputError;
use crate::probes::FIRST_COVERAGE_PROBE;

#[derive(Debug)]
struct Stretch {
    /// What counts each time that a work-item runs the block.
    entered: Vec<(SpanId, Counted)>,
    /// What counts when its condition is true, and when it is false.
    branch: Option<(SpanId, [Counted; 2])>,
    /// With a false condition, or none, and with a true one.
    runs: [AtomicU64; 2],
}

#[derive(Debug)]
pub struct Coverage {
    /// The program with its probes.
    pub module: Module,
    stretches: Vec<Stretch>,
    has_news: AtomicBool,
    launches: AtomicU64,
    path: PathBuf,
    written: Mutex<Counts>,
}

impl Coverage {
    pub fn new(mut module: Module, path: PathBuf) -> Self {
        let (mut stretches, source) = (Vec::new(), &module.source);
        let is_counted =
            |it: &Function| !it.blocks.is_empty() && source.file_name(it.declared) != PRELUDE_NAME;
        for function in module.functions.values_mut().filter(|it| is_counted(it)) {
            let mut branches_at = BTreeMap::<_, u32>::new();
            for &block in Cfg::new(function).reverse_postorder() {
                let (terminator, end) =
                    (&function.blocks[block].terminator, function.blocks[block].site);
                // A jump only joins the pieces of a statement, and may have a neighbour's place.
                let own_end = Some(end).filter(|_| !matches!(terminator, Terminator::Jump(_)));
                let sites =
                    Vec::from_iter(function.insts_of(block).map(|it| it.site).chain(own_end));
                let line = |span| (span, Counted::Line(source.line(span)));
                let mut entered = Vec::from_iter(sites.iter().map(|site| line(site.span)));
                entered.dedup_by(|one, other| one.1 == other.1);
                if block == Function::ENTRY {
                    let (line, name) = (source.line(function.declared), function.name.clone());
                    entered.push((function.declared, Counted::Function { line, name }));
                }
                let condition =
                    terminator.operands().copied().next().filter(|_| terminator.edges().len() == 2);
                let branch = condition.map(|_| {
                    let (line, column) = (source.line(end.span), source.spans[end.span].column);
                    let ways =
                        branches_at.entry((line, column)).and_modify(|it| *it += 2).or_default();
                    (end.span, [*ways, *ways + 1].map(|way| Counted::Branch { line, column, way }))
                });
                if !entered.is_empty() {
                    let id = ProbeId::from_u32(FIRST_COVERAGE_PROBE + stretches.len() as u32);
                    let site = sites.last().copied().unwrap_or(end);
                    let probe = function.add_inst(Op::Probe(id), condition.as_slice(), &[], site);
                    function.blocks[block].insts.push(probe);
                    stretches.push(Stretch { entered, branch, runs: Default::default() });
                }
            }
        }
        let (has_news, launches, written) = Default::default();
        Self { module, stretches, has_news, launches, path, written }
    }

    /// Also writes after ever rarer launches, so that the counts are never far behind.
    pub fn after_launch(&self) -> Result<(), OutputError> {
        let is_due = (self.launches.fetch_add(1, Relaxed) + 1).is_power_of_two();
        if self.has_news.swap(false, Relaxed) || is_due { self.write() } else { Ok(()) }
    }

    /// Appends what the file does not have yet.
    pub fn write(&self) -> Result<(), OutputError> {
        let (mut written, mut counts) = (self.written.lock(), Counts::default());
        for Stretch { entered, branch, runs } in &self.stretches {
            let [if_false, if_true] = runs.each_ref().map(|it| it.load(Relaxed));
            let ways =
                branch.iter().flat_map(|(span, ways)| ways.iter().map(move |way| (span, way)));
            let entered = entered.iter().map(|(span, it)| ((span, it), if_false + if_true));
            for ((&span, counted), count) in entered.chain(ways.zip([if_true, if_false])) {
                // A line has run as often as the busiest of its blocks.
                let known = counts.entry(self.module.source.file_name(span), counted.clone());
                *known = count.max(*known);
            }
        }
        let news = counts.since(&written).to_string();
        *written = counts;
        if news.is_empty() { Ok(()) } else { COVERAGE.open(&self.path)?.append(news.as_bytes()) }
    }
}

impl Observer for Coverage {
    fn batch(&self, _shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(self)
    }
}

impl BatchObserver for &Coverage {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        false
    }

    fn probes(&self) -> Range<u32> {
        FIRST_COVERAGE_PROBE..u32::MAX
    }

    fn probe(&mut self, probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        probe.is_news = false;
        if let Some(index) = probe.id.as_u32().checked_sub(FIRST_COVERAGE_PROBE) {
            let is_true = |&lane: &usize| probe.operands.iter().any(|it| it.get(lane) != 0);
            let if_true = probe.mask.lanes().filter(is_true).count();
            let counts = [probe.mask.count() - if_true, if_true];
            for (runs, count) in self.stretches[index as usize].runs.iter().zip(counts) {
                if count > 0 && runs.fetch_add(count as u64, Relaxed) == 0 {
                    self.has_news.store(true, Relaxed);
                }
            }
        }
        ControlFlow::Continue(())
    }
}
