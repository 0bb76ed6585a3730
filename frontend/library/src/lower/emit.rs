//! Short instruction sequences that many builtins share.

use half::f16;
use refcl_builtins::op::{FloatOp, IntOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Builder, Value, Values};

/// The bits of `value` in a floating-point type.
pub(super) fn float_bits(ty: ScalarType, value: f64) -> u64 {
    match ty {
        ScalarType::F16 => f16::from_f64(value).to_bits().into(),
        ScalarType::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// The bits of the least and the greatest value of an integer type.
pub(super) fn integer_range(ty: ScalarType, sign: Sign) -> (u64, u64) {
    let all_ones = ty.truncate(u64::MAX);
    match sign {
        Sign::Signed => (!(all_ones >> 1), all_ones >> 1),
        Sign::Unsigned => (0, all_ones),
    }
}

pub(super) trait Emit {
    fn word(&mut self, bits: u32) -> Value;
    /// An integer constant of the type of `like`.
    fn int_like(&mut self, like: Value, bits: u64) -> Value;
    /// A floating-point constant of the type of `like`.
    fn float_like(&mut self, like: Value, value: f64) -> Value;
    /// An integer operation whose second operand is a constant.
    fn int_with(&mut self, op: IntOp, left: Value, right: u64) -> Value;
    fn float_with(&mut self, op: FloatOp, left: Value, right: f64) -> Value;
    /// The integer with the same bits.
    fn bits_of(&mut self, value: Value) -> Value;
    /// The `int` 1 or 0 for a `Bool`.
    fn truth(&mut self, condition: Value) -> Value;
    /// Combines one or more integers from left to right.
    fn fold(&mut self, op: IntOp, values: &[Value]) -> Value;
    /// One of `choices`, whose number is a power of two, by the low bits of `index`.
    fn pick(&mut self, choices: &[Value], index: Value) -> Value;
    fn each(&mut self, values: &[Value], make: impl FnMut(&mut Self, Value) -> Value) -> Values;
    fn each_pair(
        &mut self,
        left: &[Value],
        right: &[Value],
        make: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Values;
}

impl Emit for Builder {
    fn word(&mut self, bits: u32) -> Value {
        self.constant(ScalarType::I32, bits.into())
    }

    fn int_like(&mut self, like: Value, bits: u64) -> Value {
        self.constant(self.scalar_type(like), bits)
    }

    fn float_like(&mut self, like: Value, value: f64) -> Value {
        let ty = self.scalar_type(like);
        self.constant(ty, float_bits(ty, value))
    }

    fn int_with(&mut self, op: IntOp, left: Value, right: u64) -> Value {
        let right = self.int_like(left, right);
        self.int(op, &[left, right])
    }

    fn float_with(&mut self, op: FloatOp, left: Value, right: f64) -> Value {
        let right = self.float_like(left, right);
        self.float(op, &[left, right])
    }

    fn bits_of(&mut self, value: Value) -> Value {
        self.bitcast(value, self.scalar_type(value).as_integer())
    }

    fn truth(&mut self, condition: Value) -> Value {
        self.resize(condition, Sign::Unsigned, ScalarType::I32)
    }

    fn fold(&mut self, op: IntOp, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |so_far, &next| self.int(op, &[so_far, next]))
    }

    fn pick(&mut self, choices: &[Value], index: Value) -> Value {
        let mut remaining = choices.to_vec();
        for level in 0..choices.len().ilog2() {
            let bit = self.int_with(IntOp::And, index, 1 << level);
            let odd = self.int_with(IntOp::Ne, bit, 0);
            remaining =
                remaining.chunks(2).map(|pair| self.select(odd, pair[1], pair[0])).collect();
        }
        remaining[0]
    }

    fn each(
        &mut self,
        values: &[Value],
        mut make: impl FnMut(&mut Self, Value) -> Value,
    ) -> Values {
        values.iter().map(|&value| make(self, value)).collect()
    }

    fn each_pair(
        &mut self,
        left: &[Value],
        right: &[Value],
        mut make: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Values {
        left.iter().zip(right).map(|(&left, &right)| make(self, &[left, right])).collect()
    }
}
