//! C's conversions and operators on scalars. The builtins compute them, so they give the bits that
//! the kernel would get.

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{Arithmetic, FloatMode, Rounding};

use super::{Number, Operator};
use crate::value::float_value;

fn compute(op: ScalarOp, mode: FloatMode, left: u64, right: u64) -> u64 {
    Evaluator::new(op, mode, Backend::Host).call([left, right, 0])
}

impl Number {
    pub fn int(value: i32) -> Self {
        Self { ty: Arithmetic::Int, bits: value.cast_unsigned().into() }
    }

    pub fn size(bits: u64) -> Self {
        Self { ty: Arithmetic::ULong, bits }
    }

    pub fn is_true(self) -> bool {
        let ty = self.ty.scalar_type();
        if ty.is_float() { float_value(ty, self.bits) != 0.0 } else { self.bits != 0 }
    }

    /// An integer, extended to 64 bits.
    pub fn index(self) -> Result<u64, String> {
        if self.ty.is_float() {
            return Err(format!("expected an integer, but found a {}", self.ty.name()));
        }
        Ok(self.convert(Arithmetic::Long).bits)
    }

    pub fn convert(self, ty: Arithmetic) -> Self {
        let (from, to, rounding) = (self.ty.scalar_type(), ty.scalar_type(), Rounding::NearestEven);
        let op = match (from.is_float(), to.is_float()) {
            _ if ty == Arithmetic::Bool => return Self { ty, bits: self.is_true().into() },
            _ if from == to => return Self { ty, ..self },
            (false, false) => ScalarOp::IntToInt { from, sign: self.ty.sign(), to },
            (false, true) => ScalarOp::IntToFloat { from, sign: self.ty.sign(), to, rounding },
            (true, false) => {
                ScalarOp::FloatToInt { from, to, sign: ty.sign(), rounding: Rounding::TowardZero }
            }
            (true, true) => ScalarOp::FloatToFloat { from, to, rounding },
        };
        Self { ty, bits: compute(op, FloatMode::default(), self.bits, 0) }
    }

    pub fn negate(self, mode: FloatMode) -> Result<Self, String> {
        self.apply(Operator::Multiply, Self::int(-1), mode)
    }

    pub fn apply(self, operator: Operator, right: Self, mode: FloatMode) -> Result<Self, String> {
        use Operator::*;
        // The types are declared in the order in which the usual conversions prefer them.
        let ty = match operator {
            ShiftLeft | ShiftRight if !right.ty.is_float() => self.ty,
            _ => self.ty.max(right.ty),
        };
        let ty = ty.max(Arithmetic::Int);
        let sign = ty.sign();
        let (on_integers, on_floats) = match operator {
            Greater => return right.apply(Less, self, mode),
            GreaterOrEqual => return right.apply(LessOrEqual, self, mode),
            And => return Ok(Self::int((self.is_true() && right.is_true()).into())),
            Or => return Ok(Self::int((self.is_true() || right.is_true()).into())),
            Divide | Remainder if !ty.is_float() && !right.is_true() => {
                return Err("division by zero".into());
            }
            Multiply => (IntOp::Mul, Some(FloatOp::Mul)),
            Divide => (IntOp::Div(sign), Some(FloatOp::Div)),
            Remainder => (IntOp::Rem(sign), None),
            Add => (IntOp::Add, Some(FloatOp::Add)),
            Subtract => (IntOp::Sub, Some(FloatOp::Sub)),
            ShiftLeft => (IntOp::Shl, None),
            ShiftRight => (IntOp::Shr(sign), None),
            Less => (IntOp::Lt(sign), Some(FloatOp::Lt)),
            LessOrEqual => (IntOp::Le(sign), Some(FloatOp::Le)),
            Equal => (IntOp::Eq, Some(FloatOp::Eq)),
            NotEqual => (IntOp::Ne, Some(FloatOp::Ne)),
            BitAnd => (IntOp::And, None),
            BitXor => (IntOp::Xor, None),
            BitOr => (IntOp::Or, None),
        };
        let op = if ty.is_float() {
            let op =
                on_floats.ok_or_else(|| format!("that operator does not take a {}", ty.name()))?;
            ScalarOp::Float(op, ty.scalar_type())
        } else {
            ScalarOp::Int(on_integers, ty.scalar_type())
        };
        let compares = matches!(operator, Less | LessOrEqual | Equal | NotEqual);
        let bits = compute(op, mode, self.convert(ty).bits, right.convert(ty).bits);
        Ok(Self { ty: if compares { Arithmetic::Int } else { ty }, bits })
    }
}
