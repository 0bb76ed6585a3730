//! The range of a floating-point sum, product, minimum or maximum whose order the device chooses.
//!
//! In whatever order `n` terms are added, no partial sum is further from zero than the larger of
//! the positive terms' total and the negative terms' total. So each of the `n - 1` roundings costs at
//! most half an ULP of that, and of the errors so far. Terms that are all multiples of that ULP lose
//! nothing, which keeps sums of whole numbers exact.

use refcl_builtins::op::FloatOp;
use refcl_builtins::types::{Rounding, ScalarType};
use refcl_ir::SpanId;

use crate::allowance::Allowance;
use crate::precision::Precision;
use crate::range::{Range, Reason, greatest, least};

#[derive(Clone, Copy, Debug)]
pub struct Sum {
    op: FloatOp,
    precision: Precision,
    /// What one rounding may cost, in ULPs.
    rounding_ulps: f64,
    flushes: bool,
    /// Of the exact result.
    total: Range,
    /// The most that the positive terms come to, and the negative ones.
    magnitudes: [f64; 2],
    /// A power of two that every term is a multiple of, or zero.
    grain: f64,
    roundings: f64,
}

impl Sum {
    pub fn starting_with(first: Range, op: FloatOp, ty: ScalarType, allowance: &Allowance) -> Self {
        let is_nearest = allowance.roundings(ty)[..] == [Rounding::NearestEven];
        Self {
            op: if op == FloatOp::Sub { FloatOp::Add } else { op },
            precision: Precision::of(ty),
            rounding_ulps: if is_nearest { 0.5 } else { 1.0 },
            flushes: allowance.flushes(ty),
            total: first,
            magnitudes: [first.high.max(0.0), (-first.low).max(0.0)],
            grain: grain(first),
            roundings: 0.0,
        }
    }

    pub fn include(&mut self, op: FloatOp, term: Range) {
        if let Some(unknown) = Range::unknown_among(&[self.total, term]) {
            self.total = unknown;
            return;
        }
        let (total, term) = (self.total, if op == FloatOp::Sub { term.negated() } else { term });
        self.total = match self.op {
            // `fmin` and `fmax` pass over a NaN.
            FloatOp::Min | FloatOp::Max if term.low.is_nan() => total,
            FloatOp::Min | FloatOp::Max if total.low.is_nan() => term,
            _ if term.low.is_nan() || total.low.is_nan() => Range::AS_COMPUTED,
            FloatOp::Min => {
                Range { low: least(total.low, term.low), high: least(total.high, term.high) }
            }
            FloatOp::Max => {
                Range { low: greatest(total.low, term.low), high: greatest(total.high, term.high) }
            }
            FloatOp::Mul => total.times(term),
            _ => total.plus(term),
        };
        self.magnitudes = match self.op {
            // A product may overflow or underflow on the way, if its large or its small factors come first.
            FloatOp::Mul => [self.magnitudes[0].max(1.0) * term.absolute().high.max(1.0), 0.0],
            _ => {
                [self.magnitudes[0] + term.high.max(0.0), self.magnitudes[1] + (-term.low).max(0.0)]
            }
        };
        self.grain = self.grain.min(grain(term));
        self.roundings += 1.0;
    }

    pub fn range(&self, span: SpanId) -> Range {
        let Self { precision, total, roundings, .. } = *self;
        if total.low.is_nan() && total.is_single() || total.doubt().is_some() || roundings == 0.0 {
            return total;
        }
        if matches!(self.op, FloatOp::Min | FloatOp::Max) {
            return total.either_zero();
        }
        // This much covers the compounding of errors, and the rounding of the totals here.
        let (each, own) = (self.rounding_ulps * precision.epsilon, roundings * f64::EPSILON);
        let growth = (roundings * each + own).exp_m1();
        let largest = self.magnitudes[0].max(self.magnitudes[1]) * (1.0 + growth);
        let underflow = precision.least_normal * if self.flushes { 2.0 } else { precision.epsilon };
        let error = match self.op {
            FloatOp::Mul => total.absolute().high * growth + roundings * underflow * largest,
            _ if precision.ulp(largest) <= self.grain && !self.flushes => 0.0,
            _ => {
                roundings * (self.rounding_ulps * precision.ulp(largest) + underflow)
                    + own * largest
            }
        };
        let range = total.widened(|_| error).map(|end| precision.nearest(end));
        if range.is_finite() && largest < precision.greatest {
            range
        } else {
            Reason::TooWide.at(span)
        }
    }
}

/// The value of the lowest bit that is set in a single value.
fn grain(term: Range) -> f64 {
    match term.low {
        _ if !term.is_single() || !term.is_finite() => 0.0,
        0.0 => f64::INFINITY,
        value => {
            let unset = value.to_bits().trailing_zeros().min(f64::MANTISSA_DIGITS - 1);
            Precision::of(ScalarType::F64).ulp(value) * (1u64 << unset) as f64
        }
    }
}
