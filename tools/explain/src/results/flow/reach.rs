//! Works out, before a kernel runs, what each of its values may depend on. It may say too much, which
//! only costs probes: what a value does depend on is in its tag.

use std::collections::BTreeMap;
use std::ops::Index;

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_ir::analysis::{Cfg, Dominators, Loops};
use refcl_ir::{Block, Function, InstData, Op, ParameterKind, Terminator, Value, ValueDef};

use super::graph::{NodeId, Tag};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Nothing,
    /// Scalar arguments, so that its tag has no node.
    Arguments,
    Memory,
}

#[derive(Default)]
pub struct Reaches {
    values: SecondaryMap<Value, Reach>,
    steered: EntitySet<Block>,
}

/// The values whose tags are constants: scalar arguments, and variables that have no value.
pub fn sources(kernel: &Function) -> Vec<(Value, Tag)> {
    let arguments = kernel.parameter_values().filter_map(|(value, index, _)| {
        let is_scalar =
            matches!(kernel.kernel_parameters()[index].kind, ParameterKind::Numbers { .. });
        is_scalar.then(|| (value, Tag::argument(index)))
    });
    let unset = kernel.values.iter().filter_map(|(value, data)| match data.def {
        ValueDef::Undefined(Some(slot)) => Some((value, NodeId::unset(slot).into())),
        _ => None,
    });
    arguments.chain(unset).collect()
}

impl Reaches {
    /// `blocks` are in reverse postorder.
    pub fn new(kernel: &Function, blocks: &[Block]) -> Self {
        let mut this = Self::default();
        for (value, tag) in sources(kernel) {
            this.values[value] =
                if tag.node == NodeId::NONE { Reach::Arguments } else { Reach::Memory };
        }
        while blocks.iter().filter(|&&block| this.spread_from(kernel, block)).count() > 0 {}
        this
    }

    /// Whether it comes after some branch on memory. Whether a lane is still in that shows as it runs.
    pub fn may_be_steered(&self, block: Block) -> bool {
        self.steered.contains(block)
    }

    /// What the block branches on, if that may depend on memory.
    pub fn condition(&self, kernel: &Function, block: Block) -> Option<Value> {
        let Terminator::Branch { condition, .. } = kernel.blocks[block].terminator else {
            return None;
        };
        (self[condition] == Reach::Memory).then_some(condition)
    }

    /// Says whether anything grew in another block.
    fn spread_from(&mut self, kernel: &Function, block: Block) -> bool {
        for inst in kernel.insts_of(block) {
            let reach = self.of_results(inst);
            inst.results.iter().for_each(|&result| self.values[result] = reach);
        }
        let (is_steered, mut has_grown) = (self.may_be_steered(block), false);
        let steers = is_steered || self.condition(kernel, block).is_some();
        for edge in kernel.blocks[block].terminator.edges() {
            has_grown |= steers && self.steered.insert(edge.target);
            for (&arg, &param) in edge.args.iter().zip(&kernel.blocks[edge.target].params) {
                let reach = if is_steered { Reach::Memory } else { self[arg] };
                has_grown |= reach > self[param];
                self.values[param] = self[param].max(reach);
            }
        }
        has_grown
    }

    /// An argument that only chooses between values is not followed.
    fn of_results(&self, InstData { op, args, .. }: &InstData) -> Reach {
        let of = |values: &[Value]| values.iter().map(|&it| self[it]).max().unwrap_or_default();
        match op {
            Op::Load(_) | Op::Atomic(_) | Op::ImageRead { .. } => Reach::Memory,
            Op::Select | Op::Collective { .. } if of(args) == Reach::Memory => Reach::Memory,
            Op::Select => of(&args[1..]),
            Op::Collective { .. } => of(&args[..1]),
            _ if op.is_pure() => of(args),
            _ => Reach::Nothing,
        }
    }
}

impl Index<Value> for Reaches {
    type Output = Reach;

    fn index(&self, value: Value) -> &Reach {
        &self.values[value]
    }
}

/// For each of these blocks that follows a loop, the loop's values that are used outside it. No jump hands
/// them over, yet the branch that ended the loop chose which iteration's they are.
pub fn values_leaving_loops(
    kernel: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    ends: impl Iterator<Item = Block>,
) -> BTreeMap<Block, Vec<Value>> {
    let (loops, mut homes, mut leaving) =
        (Loops::new(kernel, cfg, dominators), SecondaryMap::new(), EntitySet::new());
    for &block in dominators.preorder() {
        kernel.values_defined_in(block).for_each(|value| homes[value] = loops.innermost(block));
        for value in kernel.values_used_in(block) {
            if homes[value].is_some_and(|home| !loops.contains(home, block)) {
                leaving.insert(value);
            }
        }
    }
    let mut all = BTreeMap::new();
    for end in ends {
        all.entry(end).or_insert_with(|| {
            let above =
                std::iter::successors(dominators.immediate(end), |&it| dominators.immediate(it));
            let is_left =
                |&block: &Block| loops.innermost(block).is_some_and(|it| !loops.contains(it, end));
            let values =
                above.take_while(is_left).flat_map(|block| kernel.values_defined_in(block));
            values.filter(|&value| leaving.contains(value)).collect()
        });
    }
    all
}
