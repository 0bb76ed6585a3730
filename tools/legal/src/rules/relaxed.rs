//! The bounds under `-cl-unsafe-math-optimizations`.
//!
//! The specification has a table for some `float` functions, and lets others be derived from those
//! by formulas, whose errors are worked out here generously. The option also lets a compiler reorder
//! arithmetic. That is allowed for to first order: a sum may be off by what rounding its operands
//! could cost, and any other operation by two ULPs more.

use std::f64::consts::PI;

use refcl_builtins::op::{FloatOp, MathFn, ScalarOp};
use refcl_builtins::types::ScalarType;

use crate::allowance::Bound;
use crate::precision::Precision;

const REORDERING_ULPS: f64 = 2.0;
/// The bound of a function that is not derived from others.
const UNDERIVED_ULPS: f64 = 8192.0;
const SINE_ERROR: f64 = 1.0 / (1 << 11) as f64;
const LOGARITHM_ERROR: f64 = 1.0 / (1 << 21) as f64;

/// `usual` is the bound without the option.
pub fn bound(op: ScalarOp, usual: Bound, [x, y, z]: [f64; 3], result: f64) -> Bound {
    let at_least = |ulps: f64, absolute: f64, is_promised: bool| Bound {
        ulps: usual.ulps.max(ulps) + REORDERING_ULPS,
        absolute: usual.absolute.max(absolute),
        is_promised: usual.is_promised && is_promised,
    };
    let sum_of = |ty, magnitude: f64| {
        let precision = Precision::of(ty);
        at_least(0.0, REORDERING_ULPS * precision.epsilon * magnitude.min(precision.greatest), true)
    };
    let is_moderate = |value: f64| value == 0.0 || value.abs().log2().abs() <= 62.0;
    use MathFn::*;
    match op {
        ScalarOp::Float(FloatOp::Add | FloatOp::Sub, ty) => sum_of(ty, x.abs() + y.abs()),
        ScalarOp::Float(FloatOp::Fma, ty) => sum_of(ty, (x * y).abs() + z.abs()),
        ScalarOp::Float(FloatOp::Div, ScalarType::F32) => {
            at_least(0.0, 0.0, is_moderate(x) && is_moderate(y))
        }
        ScalarOp::Float(FloatOp::Mul | FloatOp::Div | FloatOp::Sqrt, _) => at_least(0.0, 0.0, true),
        ScalarOp::Math(function, ScalarType::F32) => match function {
            Acos | Asin | Atan => at_least(UNDERIVED_ULPS / 2.0, 0.0, true),
            Acospi | Asinpi | Atanpi | Atan2 | Atan2pi | Cbrt | Exp10 | Rootn => {
                at_least(UNDERIVED_ULPS, 0.0, true)
            }
            Sin | Cos => at_least(0.0, SINE_ERROR, x.abs() <= PI),
            Sinpi | Cospi => at_least(0.0, SINE_ERROR, x.abs() <= 1.0),
            Tan | Tanpi => {
                // The sine over the cosine, each with its error, unless the cosine may be zero.
                let (slope, domain) = (1.0 + result.abs(), if function == Tan { PI } else { 1.0 });
                let is_promised = x.abs() <= domain && 2.0 * SINE_ERROR * slope < 1.0;
                at_least(UNDERIVED_ULPS, 2.0 * SINE_ERROR * slope * slope, is_promised)
            }
            Exp | Exp2 => {
                at_least(usual.ulps + (2.0 * x).abs().floor().min(UNDERIVED_ULPS), 0.0, true)
            }
            Log | Log2 | Log10 if (0.5..=2.0).contains(&x) => at_least(0.0, LOGARITHM_ERROR, true),
            // The formulas cancel near zero, and overflow far from it.
            Expm1 | Log1p | Atanh => at_least(UNDERIVED_ULPS, 4.0 * LOGARITHM_ERROR, true),
            Sinh | Cosh | Tanh => at_least(UNDERIVED_ULPS, 4.0 * LOGARITHM_ERROR, x.abs() <= 88.0),
            Asinh | Acosh => at_least(UNDERIVED_ULPS, SINE_ERROR, x > -16.0 && is_moderate(x)),
            // The exponent multiplies the logarithm's error.
            Pow | Pown | Powr => at_least(
                UNDERIVED_ULPS + 8.0 * y.abs(),
                0.0,
                y.abs() < 1e5 && !(x == 0.0 && y == 0.0),
            ),
            _ => usual,
        },
        _ => usual,
    }
}
