//! Says what computes each library function.
//!
//! The `metallic` crate gives most transcendental functions of `float` and `double` correctly rounded, and
//! [`crate::math`] the rest. Those of `half` are the `double` result rounded again, which the tests
//! show to be right for every input of a one-argument function, and for a sample of the others.

use super::Function;
use crate::math::{angle, direction, exact, gamma, power, remainder};
use crate::number::{Element, Float, Format, single, single_bits};
use crate::op::MathFn;

pub(super) fn function<F: Float>(function: MathFn) -> Function {
    use MathFn::*;
    use metallic::*;

    /// The `double` function, rounded to `F`; or the `float` function if one is named and fits.
    macro_rules! unary {
        ($double:path) => {
            |a, _, _, _| F::nearest($double(F::value(a)))
        };
        ($double:path, $single:path) => {
            match F::FORMAT {
                Format::SINGLE => |a, _, _, _| single_bits($single(single(a))),
                _ => unary!($double),
            }
        };
    }
    macro_rules! binary {
        ($double:path) => {
            |a, b, _, _| F::nearest($double(F::value(a), F::value(b)))
        };
        ($double:path, $single:path) => {
            match F::FORMAT {
                Format::SINGLE => |a, b, _, _| single_bits($single(quiet(a), quiet(b))),
                _ => |a, b, _, _| F::nearest($double(quiet_value::<F>(a), quiet_value::<F>(b))),
            }
        };
    }

    match function {
        Acos => unary!(acos, acosf),
        Acosh => unary!(acosh, acoshf),
        Acospi => unary!(acospi, acospif),
        Asin => unary!(asin, asinf),
        Asinh => unary!(asinh, asinhf),
        Asinpi => unary!(asinpi, asinpif),
        Atan => unary!(atan, atanf),
        Atanh => unary!(atanh, atanhf),
        Atanpi => unary!(atanpi, atanpif),
        Cbrt => unary!(cbrt, cbrtf),
        Cos => unary!(cos, cosf),
        Cosh => unary!(cosh, coshf),
        Cospi => unary!(cospi, cospif),
        Erf => unary!(erf, erff),
        Erfc => unary!(erfc, erfcf),
        Exp => unary!(exp, expf),
        Exp2 => unary!(exp2, exp2f),
        Exp10 => unary!(exp10, exp10f),
        Expm1 => unary!(power::expm1, expm1f),
        Log => unary!(log, logf),
        Log2 => unary!(log2, log2f),
        Log10 => unary!(log10, log10f),
        Log1p => unary!(log1p, log1pf),
        Rsqrt => unary!(rsqrt, rsqrtf),
        Sin => unary!(sin, sinf),
        Sinh => unary!(sinh, sinhf),
        Sinpi => unary!(sinpi, sinpif),
        Tan => unary!(tan, tanf),
        Tanh => unary!(tanh, tanhf),
        Tanpi => unary!(tanpi, tanpif),
        Tgamma => unary!(gamma::tgamma, tgammaf),
        Atan2 => binary!(direction::atan2, atan2f),
        Atan2pi => binary!(direction::atan2pi, atan2pif),
        Hypot => binary!(hypot, hypotf),
        Pow => binary!(power::pow, power::powf),

        Powr => binary!(power::powr, power::powrf),
        Pown => |a, b, _, _| power::pown(F::FORMAT, quiet_value::<F>(a), i32::from_raw(b)),
        Rootn => |a, b, _, _| power::rootn(F::FORMAT, F::value(a), i32::from_raw(b)),
        Lgamma => |a, _, _, _| gamma::lgamma(F::FORMAT, F::value(a)),
        Degrees => |a, _, _, _| angle::DEGREES.convert(F::FORMAT, F::value(a)),
        Radians => |a, _, _, _| angle::RADIANS.convert(F::FORMAT, F::value(a)),

        Fract => |a, _, _, _| exact::fract::<F>(F::value(a)),
        FrexpFraction => unary!(exact::frexp_fraction),
        Logb => unary!(exact::logb),
        ModfFraction => unary!(exact::modf_fraction),
        Fdim => binary!(exact::fdim),
        Fmod => binary!(remainder::fmod),
        MaxMag => binary!(exact::max_magnitude),
        MinMag => binary!(exact::min_magnitude),
        Remainder => binary!(remainder::remainder),
        NextAfter => |a, b, _, _| exact::next_after::<F>(a, b),
        Ldexp => |a, b, _, _| exact::ldexp(F::FORMAT, F::value(a), i32::from_raw(b)),
        FrexpExponent => |a, _, _, _| libm::frexp(F::value(a)).1.to_raw(),
        Ilogb => |a, _, _, _| exact::ilogb(F::value(a)).to_raw(),
        LgammaSign => |a, _, _, _| gamma::sign(F::value(a)).to_raw(),
        RemquoQuotient => |a, b, _, _| remainder::quotient_bits(F::value(a), F::value(b)).to_raw(),
    }
}

/// The library lets a signalling NaN override cases such as `pow(1, y)`; OpenCL has no such NaNs.
fn quiet(bits: u64) -> f32 {
    single(Format::SINGLE.canonical(bits))
}

fn quiet_value<F: Float>(bits: u64) -> f64 {
    F::value(F::FORMAT.canonical(bits))
}
