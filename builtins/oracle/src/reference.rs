//! The right result of each function: MPFR's, but for the cases that OpenCL or refcl defines.

use std::ffi::c_long;

use refcl_builtins::op::MathFn::*;

use crate::function::{Function, Limits};
use crate::mpfr::{self, Direction, Number};

/// Integer operands and results travel as `f64` too.
pub(crate) fn reference(function: Function, x: f64, y: f64) -> f64 {
    let limits = Limits::of(function.ty);
    let nearest = |compute: &mut dyn FnMut(&mut Number, Direction) -> i32| {
        mpfr::rounded(limits, Direction::Nearest, compute)
    };
    let (a, b) = (&Number::new(x), &Number::new(y));
    let unary = |f: fn(&mut Number, &Number, Direction) -> i32| nearest(&mut |r, d| f(r, a, d));
    let binary = |f: fn(&mut Number, &Number, &Number, Direction) -> i32, b: &Number| {
        nearest(&mut |r, d| f(r, a, b, d))
    };
    let with_integer = |f: fn(&mut Number, &Number, c_long, Direction) -> i32| {
        nearest(&mut |r, d| f(r, a, y as c_long, d))
    };
    let frexp = || {
        let mut exponent = 0;
        let fraction = nearest(&mut |r, d| mpfr::frexp(&mut exponent, r, a, d));
        (fraction, if x.is_finite() { exponent as f64 } else { 0.0 })
    };
    let lgamma = || {
        let mut sign = 0;
        (nearest(&mut |r, d| mpfr::lgamma(r, &mut sign, a, d)), f64::from(sign))
    };

    match function.name {
        Acos => unary(mpfr::acos),
        Acosh => unary(mpfr::acosh),
        Acospi => unary(mpfr::acospi),
        Asin => unary(mpfr::asin),
        Asinh => unary(mpfr::asinh),
        Asinpi => unary(mpfr::asinpi),
        Atan => unary(mpfr::atan),
        Atanh => unary(mpfr::atanh),
        Atanpi => unary(mpfr::atanpi),
        Cbrt => unary(mpfr::cbrt),
        Cos => unary(mpfr::cos),
        Cosh => unary(mpfr::cosh),
        Cospi => unary(mpfr::cospi),
        Erf => unary(mpfr::erf),
        Erfc => unary(mpfr::erfc),
        Exp => unary(mpfr::exp),
        Exp2 => unary(mpfr::exp2),
        Exp10 => unary(mpfr::exp10),
        Expm1 => unary(mpfr::expm1),
        Log => unary(mpfr::log),
        Log2 => unary(mpfr::log2),
        Log10 => unary(mpfr::log10),
        Log1p => unary(mpfr::log1p),
        ModfFraction => unary(mpfr::frac),
        Sin => unary(mpfr::sin),
        Sinh => unary(mpfr::sinh),
        Sinpi => unary(mpfr::sinpi),
        Tan => unary(mpfr::tan),
        Tanh => unary(mpfr::tanh),
        Tanpi => unary(mpfr::tanpi),
        Tgamma => unary(mpfr::gamma),
        Atan2 => binary(mpfr::atan2, b),
        Atan2pi => binary(mpfr::atan2pi, b),
        Fdim => binary(mpfr::dim, b),
        Fmod => binary(mpfr::fmod, b),
        Hypot => binary(mpfr::hypot, b),
        Pow => binary(mpfr::pow, b),
        Remainder => binary(mpfr::remainder, b),
        Ldexp => with_integer(mpfr::mul_2si),
        Pown => with_integer(mpfr::pow_si),
        Rootn => with_integer(mpfr::rootn_si),
        Degrees => binary(mpfr::div, &one_degree()),
        Radians => binary(mpfr::mul, &one_degree()),

        // MPFR makes both zeros give +∞.
        Rsqrt if x == 0.0 => f64::INFINITY.copysign(x),
        Rsqrt => unary(mpfr::rec_sqrt),

        // MPFR makes powr(1, NaN) give 1.
        Powr if y.is_nan() => f64::NAN,
        Powr => binary(mpfr::powr, b),

        Fract if x.is_nan() => x,
        Fract if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
        Fract => binary(mpfr::add, &Number::new(-x.floor())).min(limits.below_one()),

        FrexpFraction => frexp().0,
        FrexpExponent => frexp().1,
        Logb | Ilogb if x == 0.0 => f64::NEG_INFINITY,
        Logb if !x.is_finite() => x.abs(),
        Ilogb if !x.is_finite() => i32::MAX.into(),
        Logb | Ilogb => frexp().1 - 1.0,

        Lgamma => lgamma().0,
        LgammaSign if x.is_nan() || (x <= 0.0 && x == x.trunc()) => 0.0,
        LgammaSign => lgamma().1,

        MaxMag if x.abs() > y.abs() => x,
        MaxMag if y.abs() > x.abs() => y,
        MaxMag => binary(mpfr::max, b),
        MinMag if x.abs() < y.abs() => x,
        MinMag if y.abs() < x.abs() => y,
        MinMag => binary(mpfr::min, b),

        NextAfter => next_after(limits, x, y),
        RemquoQuotient => {
            let mut quotient = 0;
            let remainder = nearest(&mut |r, d| mpfr::remquo(r, &mut quotient, a, b, d));
            if remainder.is_nan() { 0.0 } else { (quotient % 128) as f64 }
        }
    }
}

/// π / 180, to far more bits than could change a rounding.
fn one_degree() -> Number {
    let [mut pi, mut degree] = [512; 2].map(Number::with_precision);
    mpfr::const_pi(&mut pi, Direction::Nearest);
    mpfr::div_si(&mut degree, &pi, 180, Direction::Nearest);
    degree
}

/// Adds the smallest subnormal and rounds onward.
fn next_after(limits: Limits, x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() {
        return f64::NAN;
    } else if x == y {
        return y;
    } else if x.is_infinite() {
        return limits.max().copysign(x);
    }
    let tiniest = f64::from(limits.tiniest()).exp2();
    let (step, direction) =
        if x < y { (tiniest, Direction::Up) } else { (-tiniest, Direction::Down) };
    let next = mpfr::rounded(limits, direction, |result, direction| {
        mpfr::add(result, &Number::new(x), &Number::new(step), direction)
    });
    if next == 0.0 { next.copysign(x) } else { next }
}
