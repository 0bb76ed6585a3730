//! The commonest rules as loops over lanes, which the compiler vectorises.
//!
//! A loop need only be right for finite operands. Wherever an operand or the result is not finite,
//! the lane is done again by [`Rule::apply`], so a loop gives NaN for a case that it leaves to that.
//!
//! The product of two `float`s is exact in an `f64`. So where it may be contracted, the loop gives
//! the hull of that and its rounding, whose ends need not be `float`s. The sum that takes it then has
//! just the two legal results as its ends.

use std::ops::Range as Span;

use refcl_builtins::bounds::ROUNDED;
use refcl_builtins::math::fast;
use refcl_builtins::op::{FloatOp, MathFn, ScalarOp};
use refcl_builtins::types::ScalarType::{F32, F64};
use refcl_simd::Isa;

use super::float::SAMPLE_ERROR;
use super::{FloatRule, Rounded, Rule};
use crate::precision::Precision;
use crate::range::{Range, greatest, least};

const LEFT_OUT: Range = Range::AS_COMPUTED;

/// A range for each lane.
#[derive(Clone, Debug, Default)]
pub struct Lanes {
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Lanes {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Range {
        Range { low: self.low[lane], high: self.high[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, range: Range) {
        (self.low[lane], self.high[lane]) = (range.low, range.high);
    }
}

/// Fills some lanes of the result, and says whether all of them are done.
pub type Loop = Box<dyn Fn(&mut Lanes, &[&Lanes], Span<usize>) -> bool + Send + Sync>;

fn each_lane<const N: usize>(
    function: impl Fn([Range; N]) -> Range + Send + Sync + 'static,
) -> Option<Loop> {
    let isa = Isa::best();
    Some(Box::new(move |result, operands, lanes| {
        let lows: [&[f64]; N] = std::array::from_fn(|n| &operands[n].low[lanes.clone()]);
        let highs: [&[f64]; N] = std::array::from_fn(|n| &operands[n].high[lanes.clone()]);
        let (low, high) = (&mut result.low[lanes.clone()], &mut result.high[lanes]);
        isa.run(
            #[inline(always)]
            || fill(low, high, lows, highs, &function),
        )
    }))
}

#[inline(always)]
fn fill<const N: usize>(
    low: &mut [f64],
    high: &mut [f64],
    mut lows: [&[f64]; N],
    mut highs: [&[f64]; N],
    function: &impl Fn([Range; N]) -> Range,
) -> bool {
    // With one known length, the loop needs no checks.
    let count = low.len();
    let high = &mut high[..count];
    for n in 0..N {
        (lows[n], highs[n]) = (&lows[n][..count], &highs[n][..count]);
    }
    let mut left_out = 0;
    for lane in 0..count {
        let (mut operands, mut sum) = ([LEFT_OUT; N], 0.0);
        for n in 0..N {
            operands[n] = Range { low: lows[n][lane], high: highs[n][lane] };
            sum += operands[n].low + operands[n].high;
        }
        let result = function(operands);
        (low[lane], high[lane]) = (result.low, result.high);
        // Zero times anything finite is a zero, whose bits are all clear but the sign.
        left_out |= ((sum + result.low + result.high) * 0.0).to_bits();
    }
    left_out << 1 == 0
}

macro_rules! lanes {
    (|$($operand:ident),+| $result:expr) => {
        each_lane(
            #[inline(always)]
            move |[$($operand),+]: [Range; _]| $result,
        )
    };
}

#[inline(always)]
fn single(range: Range) -> Range {
    range.map(|end| f64::from(end as f32))
}

/// A sum whose operands need not be `float`s. If it is not exact in `f64`, and lands midway between
/// two `float`s there, it may have come from either side.
#[inline(always)]
fn fused_sum(a: Range, b: Range) -> Range {
    let doubt = |a: f64, b: f64, sum: f64| {
        if (sum - a == b) & (sum - b == a) { 0.0 } else { f64::EPSILON * sum.abs() }
    };
    let Range { low, high } = a.plus(b);
    single(Range {
        low: low - doubt(a.low, b.low, low),
        high: -(-high - doubt(a.high, b.high, high)),
    })
}

impl Rule {
    /// `may_be_unrounded` says whether an operand may be the exact value of a product.
    pub fn as_loop(&self, operands: usize, may_be_unrounded: bool) -> Option<Loop> {
        match (self, operands) {
            (Self::Float(rule), _) if rule.is_plain => rule.as_loop(may_be_unrounded),
            (Self::Select(_), _) => lanes!(|condition, a, b| match condition.is_single() {
                true =>
                    if condition.low == 0.0 {
                        b
                    } else {
                        a
                    },
                false => LEFT_OUT,
            }),
            (Self::Integer(_) | Self::Opaque(_), 2) => {
                lanes!(|a, computed| if a.is_single() { computed } else { LEFT_OUT })
            }
            (Self::Integer(_) | Self::Opaque(_), 3) => {
                lanes!(|a, b, computed| if a.is_single() & b.is_single() {
                    computed
                } else {
                    LEFT_OUT
                })
            }
            (Self::Open(..), 4) => lanes!(|value, x, y, is_open| {
                let is_tied = x.has_zero() & y.has_zero();
                if !is_tied & (is_open.high == 0.0) { value } else { LEFT_OUT }
            }),
            (Self::Open(..), _) => {
                lanes!(|value, is_open| if value.is_single() & (is_open.high == 0.0) {
                    value
                } else {
                    LEFT_OUT
                })
            }
            _ => None,
        }
    }
}

impl FloatRule {
    fn as_loop(&self, may_be_unrounded: bool) -> Option<Loop> {
        use FloatOp::*;
        if !self.bound.is_promised || self.bound.absolute > 0.0 {
            return None;
        }
        let (ulps, is_rounded) = (self.bound.ulps, self.bound.ulps == ROUNDED);
        let truth = |holds: bool| if holds { 1.0 } else { 0.0 };
        macro_rules! within_bound {
            ($ulps:expr, $exact:expr) => {
                single($exact.widened(
                    #[inline(always)]
                    |end| if end == 0.0 { 0.0 } else { Precision::SINGLE.margin(end, $ulps) },
                ))
            };
        }
        macro_rules! rising {
            ($function:path) => {
                lanes!(|a| {
                    let ends = Range {
                        low: $function(a.low as f32).into(),
                        high: $function(a.high as f32).into(),
                    };
                    // A zero may be an underflow, with an error of its own.
                    if ends.low * ends.high == 0.0 {
                        LEFT_OUT
                    } else {
                        within_bound!(ulps + SAMPLE_ERROR, ends)
                    }
                })
            };
        }
        match (self.op, self.rounded) {
            (ScalarOp::Float(op, ty @ (F32 | F64)), Rounded::Always) => match (op, ty) {
                (Neg, _) => lanes!(|a| a.negated()),
                (Abs, _) => lanes!(|a| a.absolute()),
                (Min, _) => {
                    lanes!(|a, b| Range { low: least(a.low, b.low), high: least(a.high, b.high) }
                        .either_zero())
                }
                (Max, _) => lanes!(|a, b| Range {
                    low: greatest(a.low, b.low),
                    high: greatest(a.high, b.high)
                }
                .either_zero()),
                (Lt, _) => {
                    lanes!(|a, b| Range { low: truth(a.high < b.low), high: truth(a.low < b.high) })
                }
                (Le, _) => lanes!(|a, b| Range {
                    low: truth(a.high <= b.low),
                    high: truth(a.low <= b.high)
                }),
                (Add, F32) if may_be_unrounded => lanes!(|a, b| fused_sum(a, b)),
                (Sub, F32) if may_be_unrounded => lanes!(|a, b| fused_sum(a, b.negated())),
                (Add, F32) => lanes!(|a, b| single(a.plus(b))),
                (Sub, F32) => lanes!(|a, b| single(a.plus(b.negated()))),
                (Mul, F32) => lanes!(|a, b| single(a.times(b))),
                (Div, F32) if !is_rounded => {
                    lanes!(|a, b| if b.low * b.high > 0.0 {
                        within_bound!(ulps, a.corners(b, |a, b| a / b))
                    } else {
                        LEFT_OUT
                    })
                }
                (Sqrt, F32) if !is_rounded => lanes!(|a| within_bound!(ulps, a.map(f64::sqrt))),
                (Fma, F32) => lanes!(|a, b, c| {
                    let with =
                        |c: f64| a.corners(b, |a, b| (a as f32).mul_add(b as f32, c as f32).into());
                    Range { low: with(c.low).low, high: with(c.high).high }
                }),
                (Add, _) => lanes!(|a, b| a.plus(b)),
                (Sub, _) => lanes!(|a, b| a.plus(b.negated())),
                (Mul, _) => lanes!(|a, b| a.times(b)),
                (Div, F64) => lanes!(|a, b| if b.low * b.high > 0.0 {
                    a.corners(b, |a, b| a / b)
                } else {
                    LEFT_OUT
                }),
                (Sqrt, F64) => lanes!(|a| a.map(f64::sqrt)),
                _ => None,
            },
            (ScalarOp::Float(Mul, F32), Rounded::Perhaps) => lanes!(|a, b| {
                let exact = a.times(b);
                exact.hull(single(exact))
            }),
            (ScalarOp::Float(Mul, F64), Rounded::Perhaps) => lanes!(|a, b| {
                let is_zero = (a.absolute().high == 0.0) | (b.absolute().high == 0.0);
                a.times(b).widened(|end| if is_zero { 0.0 } else { Precision::of(F64).ulp(end) })
            }),
            (ScalarOp::Math(function, F32), _) => match function {
                MathFn::Exp => rising!(fast::exp),
                MathFn::Exp2 => rising!(fast::exp2),
                MathFn::Log => rising!(fast::log),
                MathFn::Log2 => rising!(fast::log2),
                MathFn::Tanh => rising!(fast::tanh),
                MathFn::Rsqrt => lanes!(|a| within_bound!(
                    ulps,
                    Range { low: 1.0 / a.high.sqrt(), high: 1.0 / a.low.sqrt() }
                )),
                _ => None,
            },
            _ => None,
        }
    }
}
