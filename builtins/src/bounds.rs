//! The errors that the specification allows a device, from its section "Relative Error as ULPs".

use serde::{Deserialize, Serialize};

use crate::op::{FloatOp, MathFn, ScalarOp};
use crate::types::ScalarType;

/// The bound of an operation that must be exact or correctly rounded.
pub const ROUNDED: f64 = 0.5;
/// The specification sets no bound.
pub const UNBOUNDED: f64 = f64::INFINITY;
/// The bound of every `half_` function.
pub const HALF_GRADE_ULPS: f64 = 8192.0;

/// What the prefix of a function's name says about its accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Grade {
    Full,
    /// `half_` and `fast_`, and `mad` as opposed to `fma`.
    Reduced,
    Native,
}

impl Grade {
    pub fn of(function: &str) -> Self {
        match function.split_once('_') {
            Some(("native", _)) => Self::Native,
            Some(("half" | "fast", _)) => Self::Reduced,
            None if function == "mad" => Self::Reduced,
            _ => Self::Full,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GeometricFn {
    Cross,
    Distance,
    Dot,
    Length,
    Normalize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GeometricBound {
    Ulps(f64),
    /// An absolute error: this factor times the square of the largest magnitude among the operands.
    OfLargestSquared(f64),
}

/// The most ULPs by which an operation may miss its exact result.
pub fn ulps(op: ScalarOp, embedded: bool) -> f64 {
    use MathFn::*;
    // `float` in the full and the embedded profile, `double`, and `half` in the two profiles.
    let (ty, bounds) = match op {
        ScalarOp::Float(FloatOp::Div, ty) => (ty, [2.5, 3.0, ROUNDED, 1.0, 1.0]),
        ScalarOp::Float(FloatOp::Sqrt, ty) => (ty, [3.0, 4.0, ROUNDED, 1.5, 1.5]),
        ScalarOp::Math(function, ty) => match function {
            Degrees | Radians => (ty, [2.0; 5]),
            Rsqrt => (ty, [2.0, 4.0, 2.0, 1.0, 1.0]),
            Cbrt => (ty, [2.0, 4.0, 2.0, 2.0, 2.0]),
            Log1p => (ty, [2.0, 4.0, 2.0, 2.0, 3.0]),
            Exp | Exp2 | Exp10 | Expm1 | Log | Log2 | Log10 => (ty, [3.0, 4.0, 3.0, 2.0, 3.0]),
            Sin | Cos | Sinpi | Cospi => (ty, [4.0, 4.0, 4.0, 2.0, 2.0]),
            Asin | Acos | Sinh | Cosh | Asinh | Acosh | Hypot => (ty, [4.0, 4.0, 4.0, 2.0, 3.0]),
            Tan => (ty, [5.0, 5.0, 5.0, 2.5, 3.0]),
            Tanh | Atan | Atanh | Asinpi | Acospi | Atanpi => (ty, [5.0, 5.0, 5.0, 2.0, 3.0]),
            Tanpi | Atan2 | Atan2pi => (ty, [6.0, 6.0, 6.0, 2.0, 3.0]),
            Pow | Pown | Powr | Rootn => (ty, [16.0, 16.0, 16.0, 4.0, 5.0]),
            Erf | Erfc | Tgamma => (ty, [16.0, 16.0, 16.0, 4.0, 4.0]),
            Lgamma => return UNBOUNDED,
            _ => return ROUNDED,
        },
        _ => return ROUNDED,
    };
    match ty {
        ScalarType::F32 => bounds[usize::from(embedded)],
        ScalarType::F64 => bounds[2],
        _ => bounds[3 + usize::from(embedded)],
    }
}

/// The full profile's bound for vectors of `width` components. The embedded profile has none,
/// except in `double`.
pub fn geometric(function: GeometricFn, grade: Grade, ty: ScalarType, width: u8) -> GeometricBound {
    use GeometricBound::{OfLargestSquared, Ulps};
    let n = f64::from(width);
    let epsilon = if ty == ScalarType::F16 { 1.0 / 1024.0 } else { f32::EPSILON.into() };
    // For the `fast_` form, `float`, `double` and `half`.
    let bounds = match function {
        GeometricFn::Cross => return OfLargestSquared(3.0 * epsilon),
        GeometricFn::Dot => return OfLargestSquared((2.0 * n - 1.0) * epsilon),
        GeometricFn::Distance => [8191.5 + 2.0 * n, 2.5 + 2.0 * n, 5.5 + 2.0 * n, 2.0 * n],
        GeometricFn::Length => [8191.5 + n, 2.75 + 0.5 * n, 5.5 + n, 0.25 + 0.5 * n],
        GeometricFn::Normalize => [8192.0 + n, 2.0 + n, 4.5 + n, 1.0 + n],
    };
    Ulps(match ty {
        _ if grade != Grade::Full => bounds[0],
        ScalarType::F32 => bounds[1],
        ScalarType::F64 => bounds[2],
        _ => bounds[3],
    })
}
