//! Identities of integer and `Bool` operations.

use refcl_builtins::op::IntOp::{self, *};
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};

use super::Simplifier;
use crate::Value;

impl Simplifier<'_> {
    pub(super) fn rewrite_unary(&mut self, op: IntOp, operand: Value) -> Option<Value> {
        use ScalarOp::{Float, Int};
        let (opposite, args) = match (op, self.scalar_definition(operand)?) {
            (Not, (Int(Not, _), &[a])) | (Neg, (Int(Neg, _), &[a])) => return Some(a),
            (Not, (Int(Eq, ty), &[a, b])) => (Int(Ne, ty), [a, b]),
            (Not, (Int(Ne, ty), &[a, b])) => (Int(Eq, ty), [a, b]),
            (Not, (Int(Lt(sign), ty), &[a, b])) => (Int(Le(sign), ty), [b, a]),
            (Not, (Int(Le(sign), ty), &[a, b])) => (Int(Lt(sign), ty), [b, a]),
            (Not, (Float(FloatOp::Eq, ty), &[a, b])) => (Float(FloatOp::Ne, ty), [a, b]),
            (Not, (Float(FloatOp::Ne, ty), &[a, b])) => (Float(FloatOp::Eq, ty), [a, b]),
            _ => return None,
        };
        Some(self.scalar(opposite, &args))
    }

    pub(super) fn rewrite_binary(
        &mut self,
        op: IntOp,
        ty: ScalarType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if let Some(value) =
            self.bits(b).and_then(|bits| self.rewrite_with_constant(op, ty, a, bits))
        {
            return Some(value);
        }
        match op {
            And | Or | Min(_) | Max(_) if a == b => Some(a),
            Sub | Xor if a == b => self.regardless_of_operands(ty, 0),
            Eq | Le(_) if a == b => self.regardless_of_operands(ScalarType::Bool, 1),
            Ne | Lt(_) if a == b => self.regardless_of_operands(ScalarType::Bool, 0),
            Shl | Shr(_) | RotateLeft => {
                // The operation takes its count modulo the width anyway.
                let &[count, mask] = self.operands_of(And, b)? else { return None };
                let keeps_count = self.bits(mask)?.trailing_ones() >= ty.bits().ilog2();
                keeps_count.then(|| self.int(op, &[a, count]))
            }
            Add | Or | Xor if let Some(rotation) = self.as_rotation(ty, [a, b]) => {
                Some(self.int(RotateLeft, &rotation))
            }
            And | Or | Xor => self.combine_before_extending(op, ty, a, b),
            Eq | Ne | Lt(_) | Le(_) => self.compare_before_extending(op, a, b),
            _ => None,
        }
    }

    /// The value and the count, if two constant shifts are the halves of a rotation.
    fn as_rotation(&self, ty: ScalarType, halves: [Value; 2]) -> Option<[Value; 2]> {
        let half = |op| halves.iter().find_map(|&half| self.operands_of(op, half));
        let (left, right) = (half(Shl)?, half(Shr(Sign::Unsigned))?);
        let width = u64::from(ty.bits());
        let distance = self.bits(left[1])? % width + self.bits(right[1])? % width;
        (left[0] == right[0] && distance == width).then(|| [left[0], left[1]])
    }

    fn rewrite_with_constant(
        &mut self,
        op: IntOp,
        ty: ScalarType,
        a: Value,
        bits: u64,
    ) -> Option<Value> {
        let ones = ty.truncate(u64::MAX);
        let log = bits.is_power_of_two().then(|| u64::from(bits.ilog2()));
        let width = u64::from(ty.bits());
        Some(match (op, bits, log) {
            (Add | Sub | Or | Xor, 0, _) | (Mul | Div(_), 1, _) => a,
            (And, ..) if bits == ones => a,
            (Shl | Shr(_) | RotateLeft, ..) if bits.is_multiple_of(width) => a,
            (Mul | And, 0, _) | (Rem(_), 1, _) => self.regardless_of_operands(ty, 0)?,
            (Or, ..) if bits == ones => self.regardless_of_operands(ty, ones)?,
            (Xor, ..) if bits == ones => self.int(Not, &[a]),
            (Eq, 1, _) | (Ne, 0, _) if ty == ScalarType::Bool => a,
            (Eq | Ne, ..) if ty == ScalarType::Bool => self.int(Not, &[a]),
            (Eq | Ne, 0, _) if self.is_address_of_variable(a) => {
                self.editor.constant(ScalarType::Bool, (op == Ne).into())
            }
            (Sub, ..) => self.int_with(Add, a, bits.wrapping_neg()),
            (Mul, _, Some(log)) => self.int_with(Shl, a, log),
            (Div(Sign::Unsigned), _, Some(log)) => self.int_with(Shr(Sign::Unsigned), a, log),
            (Rem(Sign::Unsigned), _, Some(_)) => self.int_with(And, a, bits - 1),
            (Div(Sign::Signed), _, Some(log)) if log < width - 1 => {
                let biased = self.bias_toward_zero(a, width, log);
                self.int_with(Shr(Sign::Signed), biased, log)
            }
            (Rem(Sign::Signed), _, Some(log)) if log < width - 1 => {
                let biased = self.bias_toward_zero(a, width, log);
                let multiple = self.int_with(And, biased, bits.wrapping_neg());
                self.int(Sub, &[a, multiple])
            }
            (Add | Mul | And | Or | Xor, ..) => {
                let &[inner, first] = self.operands_of(op, a)? else { return None };
                let operands = [self.bits(first), Some(bits)].into_iter();
                let both = self.context.fold(ScalarOp::Int(op, ty), operands)?;
                self.int_with(op, inner, both)
            }
            _ => return None,
        })
    }

    /// A constant result, but not under checks, where it could hide an undefined operand.
    fn regardless_of_operands(&mut self, ty: ScalarType, bits: u64) -> Option<Value> {
        self.context.is_full().then(|| self.editor.constant(ty, bits))
    }

    /// Adds `2^log - 1` to a negative value, so that dropping its low bits rounds toward zero.
    fn bias_toward_zero(&mut self, value: Value, width: u64, log: u64) -> Value {
        let sign = self.int_with(Shr(Sign::Signed), value, width - 1);
        let bias = self.int_with(Shr(Sign::Unsigned), sign, width - log);
        self.int(Add, &[value, bias])
    }
}
