//! The comparisons that hold in a block, because every way there takes one side of their branch.

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_interp::Kernel;
use refcl_ir::analysis::{Cfg, Dominators};
use refcl_ir::{Block, Function, Op, Terminator, Value};

/// Only the nearest conditions are looked at, which keeps the time linear.
const MOST_CONDITIONS: usize = 24;

/// Says that `lesser + least_gap <= greater`.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub lesser: Value,
    pub greater: Value,
    pub least_gap: i128,
    pub sign: Sign,
    /// The side of the branch.
    from: Block,
}

pub struct Guards<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// The nearest block on every way here, or this one, that is entered only by a branch.
    nearest: SecondaryMap<Block, Option<Block>>,
}

impl<'a> Guards<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let (function, (cfg, dominators)) = (kernel.function(), kernel.control_flow());
        let mut nearest = SecondaryMap::new();
        for &block in cfg.reverse_postorder() {
            let is_side = matches!(cfg.predecessors(block), &[from]
                if matches!(&function.blocks[from].terminator,
                    Terminator::Branch { edges: [a, b], .. } if a.target != b.target));
            let outer = dominators.immediate(block).and_then(|outer| nearest[outer]);
            nearest[block] = if is_side { Some(block) } else { outer };
        }
        Self { function, cfg, dominators, nearest }
    }

    pub fn known_in(&self, block: Block) -> Vec<Comparison> {
        let function = self.function;
        let branch = |side: Block| self.cfg.predecessors(side)[0];
        let sides = std::iter::successors(self.nearest[block], |&side| self.nearest[branch(side)]);
        let (mut known, mut pending, mut looks_left) = (Vec::new(), Vec::new(), MOST_CONDITIONS);
        for from in sides.take(MOST_CONDITIONS) {
            if let Terminator::Branch { condition, edges } =
                &function.blocks[branch(from)].terminator
            {
                pending.push((*condition, edges[0].target == from));
            }
            while let Some((condition, holds)) = pending.pop().filter(|_| looks_left > 0) {
                looks_left -= 1;
                let Some(inst) = function.definition(condition) else { continue };
                let Op::Scalar(ScalarOp::Int(op, ty)) = inst.op else { continue };
                let mut compare = |[lesser, greater]: [usize; 2], least_gap, sign| {
                    let (lesser, greater) = (inst.args[lesser], inst.args[greater]);
                    known.push(Comparison { lesser, greater, least_gap, sign, from });
                };
                match (op, holds) {
                    (IntOp::Not, _) => pending.push((inst.args[0], !holds)),
                    (IntOp::And, true) | (IntOp::Or, false) => {
                        pending.extend(inst.args.iter().map(|&part| (part, holds)));
                    }
                    _ if ty == ScalarType::Bool => {}
                    (IntOp::Lt(sign), true) => compare([0, 1], 1, sign),
                    (IntOp::Le(sign), true) => compare([0, 1], 0, sign),
                    (IntOp::Lt(sign), false) => compare([1, 0], 0, sign),
                    (IntOp::Le(sign), false) => compare([1, 0], 1, sign),
                    (IntOp::Eq, true) | (IntOp::Ne, false) => {
                        compare([0, 1], 0, Sign::Unsigned);
                        compare([1, 0], 0, Sign::Unsigned);
                    }
                    _ => {}
                }
            }
        }
        known
    }

    /// Whether a comparison holds in this block too.
    pub fn covers(&self, comparison: &Comparison, block: Block) -> bool {
        self.dominators.dominates(comparison.from, block)
    }

    /// If `header` begins a loop, the two blocks that jump there, each with what it gives `param`.
    pub fn entry_and_latch(&self, param: Value, header: Block) -> Option<[(Block, Value); 2]> {
        let function = self.function;
        let position = function.blocks[header].params.iter().position(|&it| it == param)?;
        let &[one, other] = self.cfg.predecessors(header) else { return None };
        let given = |from: Block| match &function.blocks[from].terminator {
            Terminator::Jump(edge) => Some((from, edge.args[position])),
            _ => None,
        };
        match [one, other].map(|from| self.dominators.dominates(header, from)) {
            [false, true] => Some([given(one)?, given(other)?]),
            [true, false] => Some([given(other)?, given(one)?]),
            _ => None,
        }
    }
}
