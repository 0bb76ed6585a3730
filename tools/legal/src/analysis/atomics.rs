//! Tells the atomics whose outcome can be bounded, whatever their order, from the rest.
//!
//! What an atomic returns always depends on the order. What it leaves in memory does not, if all
//! the atomics there commute. A floating-point atomic makes a sum in an unknown order, which has a
//! bound. So does a loop that retries a compare-exchange until it has added a float, and the branches
//! of that loop decide nothing else.

use cranelift_entity::EntitySet;
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_ir::analysis::{Cfg, Dominators, Loops};
use refcl_ir::{Block, Function, Inst, InstData, Op, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Places;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    Commuting,
    /// `op` is `Add`, `Sub`, `Min` or `Max`, of what memory held and `term`.
    Accumulate {
        op: FloatOp,
        ty: ScalarType,
        term: Value,
    },
    Unordered,
}

pub struct Atomics {
    updates: FxHashMap<Inst, Update>,
    /// The blocks whose branches only retry an accumulation.
    pub retries: EntitySet<Block>,
    /// The values that such loops carry round, which depend on how often they did.
    pub retried: Vec<Value>,
}

/// Operations commute if they are of one family.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Family {
    Integer(AtomicOp),
    Float(FloatOp),
    None,
}

impl Family {
    fn of_float(op: FloatOp) -> Self {
        Self::Float(if op == FloatOp::Sub { FloatOp::Add } else { op })
    }
}

impl Atomics {
    pub(super) fn new(function: &Function, cfg: &Cfg, places: &Places) -> Self {
        let loops = Loops::new(function, cfg, &Dominators::new(function, cfg));
        let mut atomics =
            Self { updates: FxHashMap::default(), retries: EntitySet::new(), retried: Vec::new() };
        let mut families = FxHashSet::default();
        for &block in cfg.reverse_postorder() {
            for &id in &function.blocks[block].insts {
                let (update, family) = match function.insts[id].op {
                    Op::Atomic(AtomicOp::Store | AtomicOp::Exchange) => {
                        (Update::Unordered, Family::None)
                    }
                    Op::Atomic(AtomicOp::CompareExchange) => {
                        match atomics.accumulation(function, &loops, places, block, id) {
                            Some(update @ Update::Accumulate { op, .. }) => {
                                (update, Family::of_float(op))
                            }
                            _ => (Update::Unordered, Family::None),
                        }
                    }
                    Op::Atomic(AtomicOp::Float(op)) => {
                        let term = function.insts[id].args[1];
                        let ty = function.type_of(term).storage();
                        (Update::Accumulate { op, ty, term }, Family::of_float(op))
                    }
                    Op::Atomic(op) => (
                        Update::Commuting,
                        Family::Integer(if op == AtomicOp::Sub { AtomicOp::Add } else { op }),
                    ),
                    _ => continue,
                };
                atomics.updates.insert(id, update);
                families.extend(
                    places.written_by(&function.insts[id]).into_iter().map(|place| (place, family)),
                );
            }
        }
        for (&id, update) in &mut atomics.updates {
            let written = places.written_by(&function.insts[id]);
            let there =
                families.iter().filter(|(place, _)| written.iter().any(|it| it.overlaps(*place)));
            if FxHashSet::from_iter(there.map(|it| it.1)).len() > 1 {
                *update = Update::Unordered;
            }
        }
        atomics
    }

    pub fn update(&self, atomic: Inst) -> &Update {
        &self.updates[&atomic]
    }

    /// Recognises a compare-exchange of `expected` for `expected + term`, in a loop that does nothing
    /// else and ends only when it succeeds.
    fn accumulation(
        &mut self,
        function: &Function,
        loops: &Loops,
        places: &Places,
        block: Block,
        id: Inst,
    ) -> Option<Update> {
        let exchange = &function.insts[id];
        let bits = |value| unconverted(function, value);
        let (expected, found) = (bits(exchange.args[1]), exchange.results[0]);
        let InstData { op: Op::Scalar(ScalarOp::Float(op, ty)), args, .. } =
            function.definition(bits(exchange.args[2]))?
        else {
            return None;
        };
        let term = match (op, &args[..]) {
            (FloatOp::Add | FloatOp::Sub | FloatOp::Min | FloatOp::Max, &[a, b])
                if bits(a) == expected =>
            {
                b
            }
            (FloatOp::Add | FloatOp::Min | FloatOp::Max, &[a, b]) if bits(b) == expected => a,
            _ => return None,
        };
        let retry = loops.innermost(block)?;
        let body = &loops.layout()[loops.extent(retry)];
        // Whether a condition is true on success, if that is all that it says.
        let means_success = |mut condition: Value| {
            let mut is_negated = false;
            loop {
                let inst = function.definition(condition)?;
                let is_equal = match inst.op {
                    Op::Scalar(ScalarOp::Int(IntOp::Not, _)) => {
                        (condition, is_negated) = (inst.args[0], !is_negated);
                        continue;
                    }
                    Op::Scalar(ScalarOp::Int(IntOp::Eq, _) | ScalarOp::Float(FloatOp::Eq, _)) => {
                        true
                    }
                    Op::Scalar(ScalarOp::Int(IntOp::Ne, _) | ScalarOp::Float(FloatOp::Ne, _)) => {
                        false
                    }
                    _ => return None,
                };
                let compared = [bits(inst.args[0]), bits(inst.args[1])];
                return (compared == [expected, found] || compared == [found, expected])
                    .then_some(is_equal != is_negated);
            }
        };
        let mut retries = Vec::new();
        for &member in body {
            let data = &function.blocks[member];
            if data
                .insts
                .iter()
                .any(|&other| other != id && !places.written_by(&function.insts[other]).is_empty())
            {
                return None;
            }
            if let Terminator::Branch { condition, edges } = &data.terminator {
                let on_failure = &edges[usize::from(means_success(*condition)?)];
                retries.push(loops.contains(retry, on_failure.target).then_some(member)?);
            }
        }
        retries.into_iter().for_each(|block| _ = self.retries.insert(block));
        self.retried.extend(body.iter().flat_map(|&member| &function.blocks[member].params));
        Some(Update::Accumulate { op: *op, ty: *ty, term })
    }
}

/// The value whose bits this one has.
fn unconverted(function: &Function, mut value: Value) -> Value {
    while let Some(InstData { op: Op::Scalar(ScalarOp::Bitcast { .. }), args, .. }) =
        function.definition(value)
    {
        value = args[0];
    }
    value
}
