//! Identities of selects and of floats, and the choice of rules for each scalar operation.
//!
//! Floats have few, as arithmetic makes every NaN the same one: even `x * 1` is not `x`.

use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};

use super::Simplifier;
use crate::{Op, Type, Value};

impl Simplifier<'_> {
    pub(super) fn rewrite_scalar(&mut self, op: ScalarOp, args: &[Value]) -> Option<Value> {
        if let Some(bits) = self.context.fold(op, args.iter().map(|&arg| self.bits(arg))) {
            return Some(self.editor.constant(op.result_type(), bits));
        }
        if let Some(value) = self.fold_both_ways(op, args) {
            return Some(value);
        }
        match (op, args) {
            (ScalarOp::Int(op, _), &[a]) => self.rewrite_unary(op, a),
            (ScalarOp::Int(op, ty), &[a, b]) => self.rewrite_binary(op, ty, a, b),
            (ScalarOp::IntToInt { from, sign, to }, &[a]) => self.rewrite_resize(from, sign, to, a),
            (ScalarOp::Float(FloatOp::Div, ty), &[a, b]) => {
                let reciprocal = exact_reciprocal(ty, self.bits(b)?)?;
                let reciprocal = self.editor.constant(ty, reciprocal);
                Some(self.scalar(ScalarOp::Float(FloatOp::Mul, ty), &[a, reciprocal]))
            }
            (ScalarOp::Float(FloatOp::Neg, _), &[a]) => self.undo(op, a),
            (ScalarOp::Float(FloatOp::Flush, _), &[a]) => self.undo(op, a).map(|_| a),
            (ScalarOp::Bitcast { from, to }, &[a]) => {
                self.undo(ScalarOp::Bitcast { from: to, to: from }, a)
            }
            _ => None,
        }
    }

    /// The operand of a value that this operation made.
    fn undo(&self, op: ScalarOp, value: Value) -> Option<Value> {
        self.scalar_definition(value).filter(|&(found, _)| found == op).map(|(_, args)| args[0])
    }

    /// Where the only unknown operand is one of two constants, as C's comparisons give, folds the
    /// operation for each and selects between the results.
    fn fold_both_ways(&mut self, op: ScalarOp, args: &[Value]) -> Option<Value> {
        let unknown = *args.iter().find(|&&arg| self.bits(arg).is_none())?;
        let (condition, choices) = self.as_choice(unknown)?;
        let [if_true, if_false] = choices.map(|choice| {
            let operand = |&arg| if arg == unknown { Some(choice) } else { self.bits(arg) };
            self.context.fold(op, args.iter().map(operand))
        });
        let (if_true, if_false, ty) = (if_true?, if_false?, op.result_type());
        if !self.context.is_full() && (ty != ScalarType::Bool || if_true == if_false) {
            return None;
        }
        let args =
            [condition, self.editor.constant(ty, if_true), self.editor.constant(ty, if_false)];
        Some(self.build(Op::Select, &args, ty.into()))
    }

    fn as_choice(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let inst = self.editor.definition(value)?;
        let choices = match inst.op {
            Op::Select => [self.bits(inst.args[1])?, self.bits(inst.args[2])?],
            Op::Scalar(op @ ScalarOp::IntToInt { from: ScalarType::Bool, .. }) => {
                [self.context.fold(op, [Some(1)].into_iter())?, 0]
            }
            _ => return None,
        };
        Some((inst.args[0], choices))
    }

    pub(super) fn rewrite_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.editor.type_of(a);
        if let Some(bits) = self.bits(condition) {
            return Some(if bits == 0 { b } else { a });
        }
        if a == b {
            return self.context.is_full().then_some(a);
        }
        if let Some(&[opposite]) = self.operands_of(IntOp::Not, condition) {
            return Some(self.build(Op::Select, &[opposite, b, a], ty));
        }
        match (ty, self.bits(a), self.bits(b)) {
            (Type::BOOL, Some(1), Some(0)) => Some(condition),
            (Type::BOOL, Some(0), Some(1)) => Some(self.int(IntOp::Not, &[condition])),
            // Unlike a select, these depend on both operands whatever the condition is.
            _ if !self.context.is_full() => None,
            (Type::BOOL, Some(1), _) => Some(self.int(IntOp::Or, &[condition, b])),
            (Type::BOOL, _, Some(0)) => Some(self.int(IntOp::And, &[condition, a])),
            (Type::BOOL, Some(_), _) => Some(self.with_opposite(IntOp::And, condition, b)),
            (Type::BOOL, _, Some(_)) => Some(self.with_opposite(IntOp::Or, condition, a)),
            (Type::Scalar(ty), ..) if !ty.is_float() => self.select_integer(condition, ty, a, b),
            _ => None,
        }
    }

    fn select_integer(
        &mut self,
        condition: Value,
        ty: ScalarType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        match [a, b].map(|value| self.bits(value).map(|bits| ty.sign_extend(bits))) {
            [Some(1), Some(0)] => Some(self.resize(condition, Sign::Unsigned, ty)),
            [Some(-1), Some(0)] => Some(self.resize(condition, Sign::Signed, ty)),
            _ => (self.rewrite_as_extreme(condition, ty, a, b))
                .or_else(|| self.select_before_extending(condition, ty, a, b)),
        }
    }

    fn with_opposite(&mut self, op: IntOp, condition: Value, other: Value) -> Value {
        let opposite = self.int(IntOp::Not, &[condition]);
        self.int(op, &[opposite, other])
    }

    /// `a < b ? a : b` and its kin, on integers.
    fn rewrite_as_extreme(
        &mut self,
        condition: Value,
        ty: ScalarType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let op = match self.scalar_definition(condition)? {
            (ScalarOp::Int(IntOp::Lt(sign) | IntOp::Le(sign), _), compared) => match *compared {
                [low, high] if [low, high] == [a, b] => IntOp::Min(sign),
                [low, high] if [low, high] == [b, a] => IntOp::Max(sign),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.scalar(ScalarOp::Int(op, ty), &[a, b]))
    }
}

/// The reciprocal of a power of two, if both are normal numbers.
fn exact_reciprocal(ty: ScalarType, bits: u64) -> Option<u64> {
    let fraction_bits = match ty {
        ScalarType::F16 => 10,
        ScalarType::F32 => 23,
        _ => 52,
    };
    let sign = 1 << (ty.bits() - 1);
    let exponent = (bits & !sign) >> fraction_bits;
    let twice_bias = (sign >> fraction_bits) - 2;
    (bits.trailing_zeros() >= fraction_bits && (1..twice_bias).contains(&exponent))
        .then(|| (bits & sign) | ((twice_bias - exponent) << fraction_bits))
}
