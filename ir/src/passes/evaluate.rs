//! Computes values at compile time, with the evaluator that the engine uses.

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::ScalarOp;

use super::Context;
use crate::{Function, Op, Value};

/// How many instructions deep [`Context::evaluate`] looks.
const MAX_DEPTH: usize = 4;

impl Context<'_> {
    /// An operation's result, if every operand is known.
    pub fn fold(self, op: ScalarOp, operands: impl Iterator<Item = Option<u64>>) -> Option<u64> {
        let mut bits = [0; 3];
        for (bits, operand) in bits.iter_mut().zip(operands) {
            *bits = operand?;
        }
        Some(Evaluator::new(op, self.module.float_mode, Backend::default()).call(bits))
    }

    /// A value's bits, if they follow from constants and from what is `known` of `params`.
    pub fn evaluate(
        self,
        function: &Function,
        value: Value,
        params: &[Value],
        known: &[Option<u64>],
    ) -> Option<u64> {
        Evaluation { context: self, function, params, known }.bits(value, MAX_DEPTH)
    }
}

struct Evaluation<'a> {
    context: Context<'a>,
    function: &'a Function,
    params: &'a [Value],
    known: &'a [Option<u64>],
}

impl Evaluation<'_> {
    fn bits(&self, value: Value, depth: usize) -> Option<u64> {
        let Some(inst) = self.function.definition(value) else {
            let given = || self.known[self.params.iter().position(|&param| param == value)?];
            return self.function.constant_bits(value).or_else(given);
        };
        let (Op::Scalar(op), 1..) = (&inst.op, depth) else { return None };
        self.context.fold(*op, inst.args.iter().map(|&arg| self.bits(arg, depth - 1)))
    }
}
