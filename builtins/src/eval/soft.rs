//! Basic arithmetic and conversions in integers, in any rounding mode and on any host.
//!
//! Each operation works out its result exactly, or else to more than 60 bits of which the last is set
//! if any that follow are. Such a *sticky* result lies between the same two rounding boundaries as the
//! exact one, so [`Format::round`] rounds both alike. Berkeley SoftFloat is the definition, and the
//! tests hold these operations to it wherever it builds.

use super::Function;
use super::convert::round_integer;
use crate::number::{Dyadic, Element, Float, Format};
use crate::op::{FloatOp, ScalarOp};
use crate::types::{Rounding, ScalarType, Sign};

/// `None` for an operation that does not round.
pub(super) fn function(op: ScalarOp) -> Option<Function> {
    Some(match op {
        ScalarOp::Float(op, ty) => with_float!(ty, F => arithmetic::<F>(op)?),
        ScalarOp::IntToFloat { from, sign, to, .. } if from != ScalarType::Bool => {
            with_float!(to, F => with_integer!(from, sign, I => {
                |a, _, _, it| round_integer::<F>(I::from_raw(a).into(), it.rounding)
            }))
        }
        ScalarOp::FloatToInt { from, to, sign, .. } => {
            with_float!(from, F => with_integer!(to, sign, I => |a, _, _, it| {
                let value = Value::of::<F>(a).integer(it.rounding);
                (value.clamp(I::MIN.into(), I::MAX.into()) as I).to_raw()
            }))
        }
        ScalarOp::FloatToFloat { from, to, .. } => {
            with_float!(from, From => with_float!(to, To => {
                |a, _, _, it| Value::of::<From>(a).round(To::FORMAT, it.rounding)
            }))
        }
        _ => return None,
    })
}

fn arithmetic<F: Float>(op: FloatOp) -> Option<Function> {
    macro_rules! rounded {
        (|$a:pat_param, $b:pat_param, $c:pat_param, $rounding:pat_param| $result:expr) => {
            |a, b, c, it| {
                let ([$a, $b, $c], $rounding) = ([a, b, c].map(Value::of::<F>), it.rounding);
                $result.round(F::FORMAT, it.rounding)
            }
        };
    }
    Some(match op {
        FloatOp::Add => rounded!(|a, b, _, rounding| a.plus(b, rounding)),
        FloatOp::Sub => rounded!(|a, b, _, rounding| a.plus(b.negated(), rounding)),
        FloatOp::Mul => rounded!(|a, b, _, _| a.times(b)),
        FloatOp::Div => rounded!(|a, b, _, _| a.over(b)),
        FloatOp::Sqrt => rounded!(|a, _, _, _| a.root()),
        FloatOp::Fma => rounded!(|a, b, c, rounding| a.times(b).plus(c, rounding)),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Value {
    negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy)]
enum Magnitude {
    Zero,
    Finite(Wide),
    Infinite,
    Nan,
}

use Magnitude::{Finite, Infinite, Nan, Zero};

/// The positive number `significand * 2^exponent`, with room for a product.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wide {
    // First, so that numbers with significands of one length are in order.
    exponent: i32,
    significand: u128,
}

impl Wide {
    /// Leaves room for a carry above, and at least 20 zeros below a product of doubles.
    const WORKING_BITS: u32 = 126;

    /// The same number with a significand of `bits` bits. It is sticky if it had more.
    fn with_length(self, bits: u32) -> Self {
        self.with_exponent(self.exponent + self.significand.ilog2() as i32 + 1 - bits as i32)
    }

    fn with_exponent(self, exponent: i32) -> Self {
        let shift = exponent.abs_diff(self.exponent);
        if exponent <= self.exponent {
            return Self { exponent, significand: self.significand << shift };
        }
        let is_inexact = self.significand.trailing_zeros() < shift;
        Self {
            exponent,
            significand: self.significand.unbounded_shr(shift) | u128::from(is_inexact),
        }
    }

    fn narrow(self) -> Dyadic {
        let Self { exponent, significand } = self.with_length(u64::BITS);
        Dyadic { significand: significand as u64, exponent }
    }
}

impl Value {
    const NAN: Self = Self { negative: false, magnitude: Nan };

    #[inline]
    fn of<F: Float>(bits: u64) -> Self {
        let format = F::FORMAT;
        let magnitude = match format.abs(bits) {
            0 => Zero,
            _ if format.is_nan(bits) => Nan,
            abs if abs > format.max_finite() => Infinite,
            _ => {
                let Dyadic { significand, exponent } = format.magnitude(bits);
                Finite(Wide { exponent, significand: significand.into() })
            }
        };
        Self { negative: bits & format.sign_bit() != 0, magnitude }
    }

    #[inline]
    fn round(self, format: Format, rounding: Rounding) -> u64 {
        match self.magnitude {
            Zero => format.sign(self.negative),
            Finite(wide) => format.round(self.negative, wide.narrow(), rounding),
            Infinite => format.infinity(self.negative),
            Nan => format.nan(),
        }
    }

    /// Saturates to a range that holds those of `i64` and `u64`. NaN gives 0.
    fn integer(self, rounding: Rounding) -> i128 {
        let magnitude = match self.magnitude {
            Zero | Nan => 0,
            Finite(wide) if wide.narrow().ilog2() < 64 => {
                wide.narrow().units(0, self.negative, rounding)
            }
            Finite(_) | Infinite => u64::MAX,
        };
        if self.negative { -i128::from(magnitude) } else { magnitude.into() }
    }

    fn negated(self) -> Self {
        Self { negative: !self.negative, ..self }
    }

    /// `rounding` only decides the sign of a zero.
    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let is_difference = self.negative != other.negative;
        let cancelled = Self { negative: rounding == Rounding::TowardNegative, magnitude: Zero };
        let (a, b) = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) => return Self::NAN,
            (Infinite, Infinite) if is_difference => return Self::NAN,
            (Zero, Zero) if is_difference => return cancelled,
            (Infinite, _) | (_, Zero) => return self,
            (_, Infinite) | (Zero, _) => return other,
            (Finite(a), Finite(b)) => {
                (a.with_length(Wide::WORKING_BITS), b.with_length(Wide::WORKING_BITS))
            }
        };
        let negative = if a > b { self.negative } else { other.negative };
        let Wide { exponent, significand: larger } = a.max(b);
        // This drops bits only from a term so small that it cancels at most one of the other's.
        let smaller = a.min(b).with_exponent(exponent).significand;
        match if is_difference { larger - smaller } else { larger + smaller } {
            0 => cancelled,
            significand => Self { negative, magnitude: Finite(Wide { exponent, significand }) },
        }
    }

    fn times(self, other: Self) -> Self {
        let magnitude = match (self.magnitude, other.magnitude) {
            (Nan, _) | (_, Nan) | (Zero, Infinite) | (Infinite, Zero) => Nan,
            (Infinite, _) | (_, Infinite) => Infinite,
            (Zero, _) | (_, Zero) => Zero,
            (Finite(a), Finite(b)) => Finite(Wide {
                exponent: a.exponent + b.exponent,
                significand: a.significand * b.significand,
            }),
        };
        Self { negative: self.negative != other.negative, magnitude }
    }

    fn over(self, divisor: Self) -> Self {
        let magnitude = match (self.magnitude, divisor.magnitude) {
            (Nan, _) | (_, Nan) | (Zero, Zero) | (Infinite, Infinite) => Nan,
            (Infinite, _) | (_, Zero) => Infinite,
            (Zero, _) | (_, Infinite) => Zero,
            (Finite(a), Finite(b)) => {
                let a = a.with_length(Wide::WORKING_BITS);
                let quotient = a.significand / b.significand;
                let is_inexact = quotient * b.significand != a.significand;
                let significand = quotient | u128::from(is_inexact);
                Finite(Wide { exponent: a.exponent - b.exponent, significand })
            }
        };
        Self { negative: self.negative != divisor.negative, magnitude }
    }

    fn root(self) -> Self {
        let magnitude = match self.magnitude {
            Finite(_) | Infinite if self.negative => Nan,
            Finite(square) => {
                let exponent = square.with_length(Wide::WORKING_BITS).exponent.div_euclid(2);
                let square = square.with_exponent(2 * exponent).significand;
                let root = square.isqrt();
                Finite(Wide { exponent, significand: root | u128::from(root * root != square) })
            }
            unchanged => unchanged,
        };
        Self { magnitude, ..self }
    }
}
