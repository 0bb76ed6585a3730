//! Cuts a kernel into *segments*, the stretches of a block that belong to one source line, and
//! puts a probe before each. Counts, timelines and the debugger all move by segments.

use std::collections::{BTreeMap, BTreeSet};

use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_checks::Place;
use refcl_ir::analysis::{Cfg, Dominators};
use refcl_ir::{
    Block, CallSiteId, Function, Inst, InstData, Module, Op, ProbeId, Site, Slot, SourceInfo,
    SpanId, Terminator, Value, ValueDef,
};
use serde::Serialize;

/// How far back to look for the line that a statement began on.
const MAX_STATEMENT_LINES: usize = 64;

/// A line as users name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Line {
    pub file: String,
    pub line: u32,
}

impl Line {
    pub(crate) fn of(source: &SourceInfo, span: SpanId) -> Self {
        Self { file: source.file_name(span).into(), line: source.line(span) }
    }
}

impl From<&Place> for Line {
    fn from(place: &Place) -> Self {
        Self { file: place.file.clone(), line: place.line }
    }
}

/// The inlined call that code belongs to, or None for the kernel itself.
pub type Frame = Option<CallSiteId>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Begins an iteration of a loop.
    LoopHeader,
    /// Comes back to a line in the middle of a statement that takes several.
    Resumption,
    /// Ends the work-item. It does no work, so it is not counted.
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub site: Site,
    /// Indexes [`Outline::lines`].
    pub line: usize,
    pub role: Role,
}

/// What a probe stands for.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Segment(Segment),
    /// Its operand is the condition.
    Branch {
        line: usize,
    },
    /// A floating-point addition or subtraction. Its operands are the two terms and the result.
    Addition {
        line: usize,
        ty: ScalarType,
    },
}

#[derive(Debug, Default)]
pub struct Outline {
    /// The lines that have code, in order, each with a span on it.
    pub(crate) lines: Vec<(Line, SpanId)>,
    /// By the index of the probe.
    pub(crate) marks: Vec<Mark>,
}

impl Outline {
    /// Adds probes to a function that was prepared at `Level::Debug`.
    pub fn instrument(function: &mut Function, module: &Module) -> Self {
        let source = &module.source;
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(function, &cfg);
        let blocks = cfg.reverse_postorder();
        let mut cutter = Cutter::new(function, module, blocks);
        for &block in blocks {
            let is_latch = |&from: &Block| dominators.dominates(block, from);
            cutter.cut(block, cfg.predecessors(block).iter().any(is_latch), source);
        }
        cutter.outline
    }

    /// None for a probe that someone else added.
    pub(crate) fn mark(&self, probe: ProbeId) -> Option<Mark> {
        self.marks.get(probe.as_u32() as usize).copied()
    }

    pub(crate) fn segments(&self) -> impl Iterator<Item = Segment> {
        self.marks.iter().filter_map(|mark| match mark {
            Mark::Segment(segment) => Some(*segment),
            _ => None,
        })
    }

    fn line_index(&self, source: &SourceInfo, span: SpanId) -> usize {
        let wanted = (source.file_name(span), source.line(span));
        self.lines.partition_point(|(line, _)| (line.file.as_str(), line.line) < wanted)
    }
}

struct Cutter<'a> {
    function: &'a mut Function,
    outline: Outline,
    /// The instructions that copy arguments into parameters, which are no statement of the user's.
    prologue: BTreeSet<Inst>,
    /// The blocks whose terminators are written in the source.
    explicit_ends: BTreeSet<Block>,
}

impl<'a> Cutter<'a> {
    fn new(function: &'a mut Function, module: &Module, blocks: &[Block]) -> Self {
        let source = &module.source;
        let prologue = prologue(function);
        let insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let mut sites: Vec<Site> = (insts.filter(|inst| !prologue.contains(inst)))
            .map(|&inst| function.insts[inst].site)
            .collect();

        // Most jumps only join the pieces of a statement, and borrow a neighbour's place or their
        // function's. One that has a line to itself is a call, a `break` or the like.
        let place = |site: Site| {
            (source.spans[site.span].file, source.spans[site.span].line, site.inlined_at)
        };
        let is_jump =
            |block: Block| matches!(function.blocks[block].terminator, Terminator::Jump(_));
        let end = |&block: &Block| function.blocks[block].site;
        sites.extend(blocks.iter().filter(|&&block| !is_jump(block)).map(end));
        let occupied: BTreeSet<_> = sites.iter().copied().map(place).collect();
        let stands_alone = |site: Site| {
            let callee = site.inlined_at.map(|call| function.call_sites[call].callee);
            let declared = callee.map_or(function.declared, |it| module.functions[it].declared);
            site.span != declared && !occupied.contains(&place(site))
        };
        let explicit_ends: BTreeSet<Block> = (blocks.iter().copied())
            .filter(|block| !is_jump(*block) || stands_alone(end(block)))
            .collect();
        sites.extend(explicit_ends.iter().map(end));

        let spans: BTreeSet<SpanId> = sites.iter().map(|site| site.span).collect();
        let lines: BTreeMap<_, _> =
            spans.into_iter().map(|it| (Line::of(source, it), it)).collect();
        let outline = Outline { lines: lines.into_iter().collect(), marks: Vec::new() };
        Self { function, outline, prologue, explicit_ends }
    }

    fn cut(&mut self, block: Block, is_loop_header: bool, source: &SourceInfo) {
        let mut visited: Vec<(usize, Frame)> = Vec::new();
        let mut enter = |cutter: &mut Self, site: Site, exits: bool| {
            let line = cutter.outline.line_index(source, site.span);
            let place = (line, site.inlined_at);
            let role = match visited.last() {
                _ if exits => Role::Exit,
                Some(&last) if last == place => return line,
                None if is_loop_header => Role::LoopHeader,
                _ if visited.iter().rev().take(MAX_STATEMENT_LINES).any(|&it| it == place) => {
                    Role::Resumption
                }
                _ => Role::Plain,
            };
            visited.push(place);
            cutter.probe(block, Mark::Segment(Segment { site, line, role }), &[], site);
            line
        };

        for inst in std::mem::take(&mut self.function.blocks[block].insts) {
            let InstData { op, args, results, site } = self.function.insts[inst].clone();
            let line = (!self.prologue.contains(&inst)).then(|| enter(self, site, false));
            self.function.blocks[block].insts.push(inst);
            if let Op::Scalar(ScalarOp::Float(FloatOp::Add | FloatOp::Sub, ty)) = op
                && let Some(line) = line
            {
                let operands = [args[0], args[1], results[0]];
                self.probe(block, Mark::Addition { line, ty }, &operands, site);
            }
        }
        if self.explicit_ends.contains(&block) {
            let data = &self.function.blocks[block];
            let (site, terminator) = (data.site, data.terminator.clone());
            let line = enter(self, site, terminator.edges().is_empty());
            if let Terminator::Branch { condition, .. } = terminator {
                self.probe(block, Mark::Branch { line }, &[condition], site);
            }
        }
    }

    fn probe(&mut self, block: Block, mark: Mark, operands: &[Value], site: Site) {
        let id = ProbeId::from_u32(self.outline.marks.len() as u32);
        self.outline.marks.push(mark);
        let inst = self.function.add_inst(Op::Probe(id), operands, &[], site);
        self.function.blocks[block].insts.push(inst);
    }
}

/// A parameter is a variable with no `Declare`, and its first value is stored where it is named.
fn prologue(function: &Function) -> BTreeSet<Inst> {
    let declaration = |inst: &InstData| match inst.op {
        Op::Declare(slot) => Some(slot),
        _ => None,
    };
    let declared: BTreeSet<Slot> = function.insts.values().filter_map(declaration).collect();
    let sets_parameter = |inst: &InstData| {
        let destination = inst.args.first().map(|&pointer| function.values[pointer].def);
        let Some(ValueDef::SlotAddress(slot)) = destination else { return false };
        let variable = function.slots[slot].variable.as_ref();
        !declared.contains(&slot) && variable.is_some_and(|it| it.declared == inst.site)
    };
    function.insts.iter().filter(|(_, inst)| sets_parameter(inst)).map(|(id, _)| id).collect()
}

/// Follows a work-item or a sub-group from segment to segment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub segment: Option<Segment>,
    /// Whether a loop has begun an iteration since the line was reached.
    has_looped: bool,
}

impl Progress {
    /// Moves on, and says whether that starts a line: another one, or the next iteration of a loop
    /// that fits on this one.
    pub fn advance(&mut self, next: Segment) -> bool {
        let place = |segment: Segment| (segment.line, segment.site.inlined_at);
        let is_header = next.role == Role::LoopHeader;
        let starts = self.segment.map(place) != Some(place(next)) || is_header && self.has_looped;
        *self = Self { segment: Some(next), has_looped: is_header || self.has_looped && !starts };
        starts
    }

    pub fn has_finished(&self) -> bool {
        self.segment.is_some_and(|segment| segment.role == Role::Exit)
    }
}
