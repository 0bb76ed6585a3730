//! Quick estimates in `f64` that spare an exhaustive check most calls to MPFR.
//!
//! A result passes if everything near the estimate rounds to it. All others go to MPFR.

use refcl_builtins::eval::Evaluator;
use refcl_builtins::op::MathFn::*;
use refcl_builtins::types::ScalarType;

use crate::function::{Function, Limits, bits, evaluator};

/// 16 to 32 units in the last place of an `f64`.
const TOLERANCE: f64 = 16.0 * f64::EPSILON;

pub(crate) struct Screen {
    function: Function,
    result_type: ScalarType,
    in_double: Evaluator,
}

impl Screen {
    pub fn new(function: Function) -> Self {
        let in_double = evaluator(Function { ty: ScalarType::F64, ..function }.op());
        Self { function, result_type: function.op().result_type(), in_double }
    }

    #[inline]
    pub fn passes(&self, x: f64, y: f64, result: u64) -> bool {
        let estimate = self.estimate(x, y);
        let tolerance = if self.result_type.is_float() { TOLERANCE } else { 0.0 };
        [1.0 - tolerance, 1.0 + tolerance]
            .iter()
            .all(|factor| bits(self.result_type, estimate * factor) == result)
    }

    /// The system's library is quick. It also keeps our own code from vouching for itself.
    #[inline]
    fn estimate(&self, x: f64, y: f64) -> f64 {
        let logb = || x.abs().log2().floor();
        match self.function.name {
            Cos => x.cos(),
            Degrees => x.to_degrees(),
            Exp => x.exp(),
            Exp2 => x.exp2(),
            Exp10 => 10f64.powf(x),
            Log => x.ln(),
            Log2 => x.log2(),
            Log10 => x.log10(),
            Radians => x.to_radians(),
            Rsqrt => x.sqrt().recip(),
            Sin => x.sin(),
            Tan => x.tan(),
            Tanh => x.tanh(),
            Fract => (x - x.floor()).min(Limits::of(self.function.ty).below_one()),
            FrexpExponent => logb() + 1.0,
            FrexpFraction => x / (logb() + 1.0).exp2(),
            Ilogb | Logb => logb(),
            ModfFraction => x.fract().copysign(x),
            LgammaSign if x > 0.0 => 1.0,
            LgammaSign if x.fract() == 0.0 => 0.0,
            LgammaSign => ((x / 2.0).fract().abs() - 0.5).signum(),
            _ => f64::from_bits(self.in_double.call([x.to_bits(), y.to_bits(), 0])),
        }
    }
}
