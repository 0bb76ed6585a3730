//! Removes branches around a few cheap pure instructions. Those are total, so they can simply run
//! on both sides, which costs the lanes less than parting and meeting again.
//!
//! Two sides that meet become selects. A side that branches again, with one edge to where the
//! other side goes, joins its condition to the first: `a && b` becomes one branch.

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::{Block, Edge, Op, Terminator, Type, Value};

/// The most instructions, selects included, that may run in place of one branch.
const MAX_SPECULATED: usize = 12;

pub fn run(editor: &mut Editor) -> bool {
    let cfg = Cfg::new(editor);
    let mut converter = Converter { editor, edges_into: SecondaryMap::new() };
    for &block in cfg.reverse_postorder() {
        converter.edges_into[block] = cfg.predecessors(block).len();
    }
    let mut changed = false;
    // Going backwards, inner branches are gone by the time the outer one is looked at.
    for &block in cfg.reverse_postorder().iter().rev() {
        while let Terminator::Branch { condition, edges } =
            converter.editor.blocks[block].terminator.clone()
            && (converter.select_between_sides(block, condition, &edges)
                || (0..2).any(|side| converter.join_conditions(block, condition, &edges, side)))
        {
            changed = true;
        }
    }
    changed
}

struct Converter<'a> {
    editor: &'a mut Editor,
    edges_into: SecondaryMap<Block, usize>,
}

impl Converter<'_> {
    fn select_between_sides(&mut self, block: Block, condition: Value, edges: &[Edge; 2]) -> bool {
        let [(true_arm, if_true), (false_arm, if_false)] = edges.each_ref().map(|edge| {
            match (self.is_arm(edge), &self.editor.blocks[edge.target].terminator) {
                (true, Terminator::Jump(onward)) => (Some(edge.target), onward.clone()),
                _ => (None, edge.clone()),
            }
        });
        let arms = true_arm.into_iter().chain(false_arm);
        let Some(edge) = self.speculate(block, condition, arms, [if_true, if_false]) else {
            return false;
        };
        self.editor.blocks[block].terminator = Terminator::Jump(edge);
        true
    }

    /// `side` is the index of the edge that leads to the second branch.
    fn join_conditions(
        &mut self,
        block: Block,
        first: Value,
        edges: &[Edge; 2],
        side: usize,
    ) -> bool {
        let (arm, direct) = (edges[side].target, &edges[1 - side]);
        let (true, Terminator::Branch { condition: second, edges: onward }) =
            (self.is_arm(&edges[side]), &self.editor.blocks[arm].terminator)
        else {
            return false;
        };
        let Some(shared) = onward.iter().position(|edge| edge.target == direct.target) else {
            return false;
        };
        let (second, mut onward) = (*second, onward.clone());
        let mut meeting = [direct.clone(), direct.clone()];
        meeting[side] = onward[shared].clone();
        let Some(edge) = self.speculate(block, first, [arm].into_iter(), meeting) else {
            return false;
        };
        onward[shared] = edge;
        // Where the second branch was not reached, the joint one takes the shared edge.
        let mut conditions = [self.editor.constant(Type::BOOL, (shared == 0).into()); 2];
        conditions[side] = second;
        let condition = self.select(block, first, conditions);
        self.editor.blocks[block].terminator = Terminator::Branch { condition, edges: onward };
        true
    }

    /// Whether an edge is the only way into a block that is cheap to run regardless.
    fn is_arm(&self, edge: &Edge) -> bool {
        self.edges_into[edge.target] == 1
            && edge.args.is_empty()
            && self.editor.blocks[edge.target].insts.len() <= MAX_SPECULATED
            && self.editor.insts_of(edge.target).all(|inst| is_cheap(&inst.op))
    }

    /// If two edges meet and the cost allows, moves the arms into `block` and makes the edges one.
    fn speculate(
        &mut self,
        block: Block,
        condition: Value,
        arms: impl Iterator<Item = Block> + Clone,
        [if_true, if_false]: [Edge; 2],
    ) -> Option<Edge> {
        let pairs = || if_true.args.iter().zip(&if_false.args);
        let selects = pairs().filter(|(a, b)| a != b).count();
        let moved: usize = arms.clone().map(|arm| self.editor.blocks[arm].insts.len()).sum();
        if if_true.target != if_false.target || selects + moved > MAX_SPECULATED {
            return None;
        }
        for arm in arms {
            let insts = std::mem::take(&mut self.editor.blocks[arm].insts);
            self.editor.blocks[block].insts.extend(insts);
        }
        self.edges_into[if_true.target] -= 1;
        let args = pairs().map(|(&a, &b)| self.select(block, condition, [a, b])).collect();
        Some(Edge { target: if_true.target, args })
    }

    fn select(&mut self, block: Block, condition: Value, [if_true, if_false]: [Value; 2]) -> Value {
        if if_true == if_false {
            return if_true;
        }
        let (site, ty) = (self.editor.blocks[block].site, self.editor.type_of(if_true));
        self.editor.at_end(block, site).emit_one(Op::Select, &[condition, if_true, if_false], ty)
    }
}

fn is_cheap(op: &Op) -> bool {
    match op {
        Op::Scalar(ScalarOp::Int(op, _)) => !matches!(op, IntOp::Div(_) | IntOp::Rem(_)),
        Op::Scalar(ScalarOp::Float(op, _)) => !matches!(op, FloatOp::Sqrt),
        Op::Scalar(ScalarOp::Math(..) | ScalarOp::Narrow { .. }) | Op::IntToPointer => false,
        _ => op.is_pure(),
    }
}
