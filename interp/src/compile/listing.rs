//! The steps in their final order, as one list of segments.
//!
//! A block is one segment, unless independent lanes must gather in it for a barrier, or lanes that leave a
//! loop must copy values on their way out. Other lanes can only run between segments.

use std::ops::RangeInclusive;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use refcl_builtins::collective::Team;
use refcl_ir::analysis::Loop;
use refcl_ir::{Block, Op};

use super::Stepping;
use super::graph::{Action, Graph, Reg, RegData, Step};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SegmentId(u32);
entity_impl!(SegmentId, "segment");

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    /// To the segment that follows.
    Next,
    Jump(Block),
    /// A jump that goes back.
    Repeat(Block),
    Branch(Reg, [Destination; 2]),
    End,
}

#[derive(Clone, Copy, Debug)]
pub enum Destination {
    Block(Block),
    Segment(SegmentId),
}

/// Steps that run for the same lanes, with no others running in between.
pub struct Segment {
    /// None for the prologue.
    pub block: Option<Block>,
    /// The team that must be complete before independent lanes may run it.
    pub gathers: Option<Team>,
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub innermost: Option<Loop>,
}

/// The segments of a loop, and the loop around it.
type LoopExtent = (RangeInclusive<SegmentId>, Option<Loop>);

pub struct Listing {
    pub regs: PrimaryMap<Reg, RegData>,
    /// The prologue comes first.
    pub segments: PrimaryMap<SegmentId, Segment>,
    pub first_of: SecondaryMap<Block, Option<SegmentId>>,
    /// Empty unless control flow is structured.
    loops: SecondaryMap<Loop, Option<LoopExtent>>,
}

impl Listing {
    pub fn new(mut graph: Graph) -> Self {
        let control = graph.control;
        let mut segments = PrimaryMap::new();
        let steps = std::mem::take(&mut graph.prologue);
        segments.push(Segment {
            block: None,
            gathers: None,
            steps,
            exit: Exit::End,
            innermost: None,
        });
        let (mut first_of, mut last_of) = (SecondaryMap::new(), SecondaryMap::new());

        for &block in control.layout() {
            let innermost = control.loops.innermost(block).filter(|_| control.is_structured);
            let segment = |gathers, steps, exit| Segment {
                block: Some(block),
                gathers,
                steps,
                exit,
                innermost,
            };
            let data = std::mem::take(&mut graph.blocks[block]);
            first_of[block] = Some(segments.next_key());
            let mut steps = Vec::new();
            for step in data.steps.into_iter().chain(data.moves) {
                match gathered_team(&graph, &step) {
                    None => steps.push(step),
                    team => {
                        segments.push(segment(None, std::mem::take(&mut steps), Exit::Next));
                        segments.push(segment(team, vec![step], Exit::Next));
                    }
                }
            }

            let edges = graph.function.blocks[block].terminator.edges();
            let exit = match (edges, data.condition) {
                ([edge], _) if control.goes_back(block, edge.target) => Exit::Repeat(edge.target),
                ([edge], _) => Exit::Jump(edge.target),
                _ => Exit::End,
            };
            let main = segments.push(segment(None, steps, exit));
            if let Some(condition) = data.condition {
                let mut sides =
                    data.keeps.into_iter().zip(edges).map(|(keeps, edge)| match keeps.is_empty() {
                        true => Destination::Block(edge.target),
                        false => Destination::Segment(segments.push(segment(
                            None,
                            keeps,
                            Exit::Jump(edge.target),
                        ))),
                    });
                if let (Some(if_true), Some(if_false)) = (sides.next(), sides.next()) {
                    segments[main].exit = Exit::Branch(condition, [if_true, if_false]);
                }
            }
            last_of[block] = segments.keys().next_back();
        }

        let mut loops = SecondaryMap::new();
        for each in control.loops.iter().filter(|_| control.is_structured) {
            let last = control.layout()[control.loops.extent(each).end - 1];
            let extent = first_of[control.loops.header(each)].zip(last_of[last]);
            loops[each] = extent.map(|(first, last)| (first..=last, control.loops.parent(each)));
        }
        Self { regs: graph.regs, segments, first_of, loops }
    }

    pub fn prologue() -> SegmentId {
        SegmentId::new(0)
    }

    pub fn read_counts(&self) -> SecondaryMap<Reg, u32> {
        let mut counts = SecondaryMap::new();
        self.segments.values().flat_map(Segment::reads).for_each(|reg| counts[reg] += 1);
        counts
    }

    /// The segments that lanes may go to next.
    pub fn successors(&self, segment: SegmentId) -> impl Iterator<Item = SegmentId> {
        let destinations = match self.segments[segment].exit {
            Exit::Next => [Some(Destination::Segment(SegmentId::new(segment.index() + 1))), None],
            Exit::Jump(block) | Exit::Repeat(block) => [Some(Destination::Block(block)), None],
            Exit::Branch(_, sides) => sides.map(Some),
            Exit::End => [None; 2],
        };
        destinations.into_iter().flatten().filter_map(|destination| match destination {
            Destination::Block(block) => self.first_of[block],
            Destination::Segment(id) => Some(id),
        })
    }

    /// The extents of the loops around a segment, from the innermost outwards.
    pub fn loops_around(
        &self,
        segment: SegmentId,
    ) -> impl Iterator<Item = &RangeInclusive<SegmentId>> {
        let entry = |each: Option<Loop>| self.loops[each?].as_ref();
        std::iter::successors(entry(self.segments[segment].innermost), move |(_, parent)| {
            entry(*parent)
        })
        .map(|(extent, _)| extent)
    }
}

impl Segment {
    pub fn condition(&self) -> Option<Reg> {
        match self.exit {
            Exit::Branch(condition, _) => Some(condition),
            _ => None,
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.steps.iter().flat_map(|step| &step.args).copied().chain(self.condition())
    }
}

fn gathered_team(graph: &Graph, step: &Step) -> Option<Team> {
    let (Action::Effect(inst), Stepping::Independent) = (step.action, graph.stepping) else {
        return None;
    };
    match graph.function.insts[inst].op {
        Op::Barrier(team) | Op::Collective { team, whole_team: true, .. } => Some(team),
        _ => None,
    }
}
