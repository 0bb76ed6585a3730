//! Forward data-flow analysis of a function's values, and one use of it: where pointers lead.

use cranelift_entity::SecondaryMap;
use refcl_interp::Origin;
use refcl_ir::{Block, Function, InstData, Op, ParameterKind, Type, Value, ValueDef};
use smallvec::{SmallVec, smallvec};

/// A pointer with more possible targets than this is taken to lead anywhere.
const MAX_TARGETS: usize = 8;

/// Something known of a value, which only grows. The default is the least.
pub trait Fact: Clone + Default + PartialEq {
    fn join(&mut self, other: &Self);
}

/// Grows `facts` until they hold on every edge and for every instruction. `of_results` gives the
/// fact for all the results of an instruction. `blocks` are in reverse postorder.
pub fn propagate<F: Fact>(
    function: &Function,
    blocks: &[Block],
    facts: &mut SecondaryMap<Value, F>,
    of_results: impl Fn(&InstData, &SecondaryMap<Value, F>) -> F,
) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut grow = |facts: &mut SecondaryMap<Value, F>, value: Value, fact: &F| {
            let before = facts[value].clone();
            facts[value].join(fact);
            changed |= facts[value] != before;
        };
        for block in blocks.iter().map(|&block| &function.blocks[block]) {
            for inst in block.insts.iter().map(|&inst| &function.insts[inst]) {
                let fact = of_results(inst, facts);
                inst.results.iter().for_each(|&result| grow(facts, result, &fact));
            }
            for edge in block.terminator.edges() {
                for (&argument, &param) in
                    edge.args.iter().zip(&function.blocks[edge.target].params)
                {
                    let fact = facts[argument].clone();
                    grow(facts, param, &fact);
                }
            }
        }
    }
}

/// The memory that a pointer may belong to.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    Among(SmallVec<[Origin; 1]>),
    Anywhere,
}

impl Default for Targets {
    fn default() -> Self {
        Self::Among(SmallVec::new())
    }
}

impl From<Origin> for Targets {
    fn from(origin: Origin) -> Self {
        Self::Among(smallvec![origin])
    }
}

impl Targets {
    pub fn any(&self, test: impl Fn(Origin) -> bool) -> bool {
        match self {
            Self::Among(origins) => origins.iter().copied().any(test),
            Self::Anywhere => true,
        }
    }
}

impl Fact for Targets {
    fn join(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Among(own), Self::Among(others)) => {
                for origin in others {
                    if !own.contains(origin) {
                        own.push(*origin);
                    }
                }
                if own.len() > MAX_TARGETS {
                    *self = Self::Anywhere;
                }
            }
            _ => *self = Self::Anywhere,
        }
    }
}

pub type PointerTargets = SecondaryMap<Value, Targets>;

pub fn pointer_targets(function: &Function, blocks: &[Block]) -> PointerTargets {
    let mut targets = PointerTargets::new();
    for (value, data) in &function.values {
        match data.def {
            ValueDef::SlotAddress(slot) => targets[value] = Origin::Slot(slot).into(),
            ValueDef::GlobalAddress(global) => targets[value] = Origin::Global(global).into(),
            _ => {}
        }
    }
    let parameters = function.kernel.iter().flat_map(|kernel| kernel.parameters.iter().enumerate());
    let owners = parameters.flat_map(|(index, parameter)| match parameter.kind {
        ParameterKind::Numbers { count, .. } => std::iter::repeat_n(index, count.into()),
        _ => std::iter::repeat_n(index, 1),
    });
    for (&value, owner) in function.blocks[Function::ENTRY].params.iter().zip(owners) {
        targets[value] = Origin::Parameter(owner).into();
    }

    propagate(function, blocks, &mut targets, |inst, targets| match inst.op {
        _ if !inst.results.iter().any(|&result| function.type_of(result) == Type::Pointer) => {
            Targets::default()
        }
        Op::PointerAdd { .. } => targets[inst.args[0]].clone(),
        Op::Select => {
            let mut either = targets[inst.args[1]].clone();
            either.join(&targets[inst.args[2]]);
            either
        }
        _ => Targets::Anywhere,
    });
    targets
}
