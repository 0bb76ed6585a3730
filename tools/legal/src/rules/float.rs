//! The range of an operation that takes or gives floating-point numbers.
//!
//! Between zeros and within one *piece* of its domain, every such operation only rises or only
//! falls along each operand. So its extremes are at the operands' ends, or at a zero between them,
//! and evaluating it there is enough. Correct rounding keeps that order, which is why a correctly
//! rounded operation on single values has a range of a single value.

use std::f64::consts::PI;

use refcl_builtins::bounds::{Grade, ROUNDED};
use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::{FloatOp, MathFn, ScalarOp};
use refcl_builtins::types::{FloatMode, Rounding, ScalarType, Sign};
use refcl_ir::SpanId;
use smallvec::{SmallVec, smallvec};

use super::{Aim, Samples, combinations, read_integer, relaxed};
use crate::allowance::{Allowance, Bound};
use crate::precision::Precision;
use crate::range::{Range, Reason};

/// What a correctly rounded sample may itself be off by. Just under a half, so that the widened
/// ends round back to the last value that is allowed.
pub const SAMPLE_ERROR: f64 = 0.49;
/// Where the gamma function has its least positive value.
const GAMMA_TROUGH: f64 = 1.461_632_144_968_362_3;

/// Whether a device must round a result before its next use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounded {
    Always,
    /// A product that may be contracted, or `half` arithmetic that may be done in `float`.
    Perhaps,
}

#[derive(Debug)]
pub struct FloatRule {
    pub(super) op: ScalarOp,
    pub(super) bound: Bound,
    pub(super) rounded: Rounded,
    /// Whether it rounds to nearest, and keeps its place among the other operations.
    pub(super) is_plain: bool,
    types: SmallVec<[ScalarType; 3]>,
    /// The type that `evaluators` compute in.
    working: Option<Precision>,
    /// One for each way that the device may round.
    evaluators: SmallVec<[Evaluator; 1]>,
    is_relaxed: bool,
}

impl FloatRule {
    pub fn new(op: ScalarOp, grade: Grade, rounded: Rounded, allowance: &Allowance) -> Self {
        let evaluator = |op, rounding| {
            Evaluator::new(op, FloatMode { rounding, flush_subnormals: false }, Backend::Host)
        };
        let nearest = Rounding::NearestEven;
        let result = op.result_type();
        let roundings =
            if result.is_float() { allowance.roundings(result) } else { smallvec![nearest] };
        // A conversion with no mode of its own may take the device's.
        let defaults = || roundings.iter().copied().filter(|&it| it != nearest).chain([nearest]);
        let mut working = None;
        let evaluators = match op {
            ScalarOp::Float(op, _) if rounded == Rounded::Perhaps => {
                working = Some(Precision::of(ScalarType::F64));
                smallvec![evaluator(ScalarOp::Float(op, ScalarType::F64), nearest)]
            }
            ScalarOp::Float(..) => roundings.iter().map(|&it| evaluator(op, it)).collect(),
            ScalarOp::IntToFloat { from, sign, to, rounding } if rounding == nearest => defaults()
                .map(|rounding| {
                    evaluator(ScalarOp::IntToFloat { from, sign, to, rounding }, nearest)
                })
                .collect(),
            ScalarOp::FloatToFloat { from, to, rounding } if rounding == nearest => defaults()
                .map(|rounding| evaluator(ScalarOp::FloatToFloat { from, to, rounding }, nearest))
                .collect(),
            _ => smallvec![evaluator(op, nearest)],
        };
        let is_relaxed = allowance.unsafe_math;
        let (bound, is_plain) =
            (allowance.bound(op, grade), !is_relaxed && roundings[..] == [nearest]);
        Self {
            op,
            bound,
            rounded,
            is_plain,
            types: op.operand_types(),
            working,
            evaluators,
            is_relaxed,
        }
    }

    pub fn has_integers(&self) -> bool {
        self.types.iter().chain([&self.op.result_type()]).any(|ty| !ty.is_float())
    }

    /// No operand is unknown.
    pub fn apply(&self, operands: &[Range], computed: Range, aim: Aim, span: SpanId) -> Range {
        let all_single = operands.iter().all(|it| it.is_single());
        let result = self.op.result_type();
        if all_single && !result.is_float() {
            return computed;
        }
        if let (ScalarOp::Float(FloatOp::Eq | FloatOp::Ne, _), &[a, b]) = (self.op, operands)
            && a.low <= b.high
            && b.low <= a.high
        {
            return Range::EITHER;
        }
        // With a negative base, each exponent has a sign of its own, or no result.
        if let (ScalarOp::Math(MathFn::Pow | MathFn::Pown | MathFn::Rootn, _), &[x, y]) =
            (self.op, operands)
            && x.low < 0.0
            && !y.is_single()
        {
            return Reason::Discontinuity.at(span);
        }
        let samples = operands.iter().zip(&self.types).map(|(&range, &ty)| self.samples(range, ty));
        let Some(samples) = samples.collect::<Option<SmallVec<[_; 3]>>>() else {
            return if all_single { computed } else { Reason::Bits.at(span) };
        };
        let range = match result.is_float() {
            true => self.real_range(&samples, aim),
            false => self.integer_range(&samples).ok_or(Reason::Discontinuity),
        };
        match range {
            Ok(range) if range.low == f64::NEG_INFINITY && range.high == f64::INFINITY => {
                Reason::TooWide.at(span)
            }
            Ok(range) if matches!(self.op, ScalarOp::Float(FloatOp::Min | FloatOp::Max, _)) => {
                range.either_zero()
            }
            Ok(range) => range,
            Err(reason) => reason.at(span),
        }
    }

    fn sign(&self) -> Sign {
        match self.op {
            ScalarOp::IntToFloat { sign, .. } | ScalarOp::FloatToInt { sign, .. } => sign,
            ScalarOp::Narrow { .. } | ScalarOp::Widen(_) => Sign::Unsigned,
            _ => Sign::Signed,
        }
    }

    fn samples(&self, range: Range, ty: ScalarType) -> Option<Samples> {
        let mut samples: Samples = if ty.is_float() {
            let Range { low, high } = range.rounded_outward(Precision::of(ty));
            let zeros =
                [-0.0, 0.0].into_iter().filter(|&zero| !range.is_single() && range.holds(zero));
            let precision = self.working.unwrap_or(Precision::of(ty));
            [low].into_iter().chain(zeros).chain([high]).map(|it| precision.bits(it)).collect()
        } else {
            range.integers(ty, self.sign())?.iter().map(|&end| ty.truncate(end as u64)).collect()
        };
        samples.dedup();
        Some(samples)
    }

    fn values(&self, bits: [u64; 3]) -> [f64; 3] {
        std::array::from_fn(|index| match self.types.get(index) {
            Some(&ty) if ty.is_float() => {
                self.working.unwrap_or(Precision::of(ty)).value(bits[index])
            }
            Some(&ty) => read_integer(ty, self.sign(), bits[index]) as f64,
            None => 1.0,
        })
    }

    /// The least and the greatest piece that the samples lie in.
    fn pieces(&self, samples: &[Samples]) -> Range {
        let pieces = combinations(samples)
            .map(|bits| Range::single(piece(self.op, self.values(bits)) + 0.0));
        pieces.reduce(Range::hull).unwrap_or(Range::single(0.0))
    }

    fn integer_range(&self, samples: &[Samples]) -> Option<Range> {
        let ty = self.op.result_type();
        let results = combinations(samples)
            .map(|bits| read_integer(ty, self.sign(), self.evaluators[0].call(bits)));
        let ends =
            results.fold([i128::MAX, i128::MIN], |[low, high], it| [low.min(it), high.max(it)]);
        Range::of_integers(ends, ty).filter(|_| self.pieces(samples).is_single())
    }

    fn real_range(&self, samples: &[Samples], aim: Aim) -> Result<Range, Reason> {
        let precision = Precision::of(self.op.result_type());
        let (mut hull, mut has_nan): (Option<Range>, _) = (None, false);
        let mut include = |result: f64, operands: [f64; 3]| {
            if result.is_nan() {
                has_nan = true;
                return Ok(());
            }
            let range = self.around(result, operands, precision, aim)?;
            hull = Some(hull.map_or(range, |hull| hull.hull(range)));
            Ok(())
        };
        for bits in combinations(samples) {
            for evaluator in &self.evaluators {
                let result = self.working.unwrap_or(precision).value(evaluator.call(bits));
                include(result, self.values(bits))?;
            }
        }
        let is_spread = samples.iter().any(|it| it.len() > 1);
        if is_spread
            && let pieces = self.pieces(samples)
            && !pieces.is_single()
        {
            use MathFn::{Cos, Cospi, Sin, Sinpi};
            let ScalarOp::Math(Sin | Cos | Sinpi | Cospi, _) = self.op else {
                return Err(Reason::Discontinuity);
            };
            // An even piece starts at a crest, and an odd one at a trough.
            let starts = [pieces.high, pieces.high - 1.0].into_iter().filter(|&it| it > pieces.low);
            for start in starts {
                include(1.0 - 2.0 * start.rem_euclid(2.0), self.values([samples[0][0], 0, 0]))?;
            }
        }
        match hull {
            Some(_) if has_nan => Err(Reason::Discontinuity),
            Some(hull) => Ok(hull),
            // Ends outside a domain on both sides have a zero between them, which is inside.
            None => Ok(Range::AS_COMPUTED),
        }
    }

    /// All that the device may give in place of one correctly rounded result.
    fn around(
        &self,
        result: f64,
        operands: [f64; 3],
        precision: Precision,
        aim: Aim,
    ) -> Result<Range, Reason> {
        let is_edge = |value: f64| value == 0.0 || value.is_infinite();
        let exact = Range::single(result);
        // The specification prescribes these.
        if is_edge(result) && operands.iter().any(|&it| is_edge(it)) {
            return Ok(exact);
        }
        let bound = match self.is_relaxed {
            true => relaxed::bound(self.op, self.bound, operands, result),
            false => self.bound,
        };
        if aim != Aim::Follow && !bound.is_promised {
            return Err(Reason::NoBound);
        }
        let ulps = match self.rounded {
            _ if bound.ulps > ROUNDED || bound.absolute > 0.0 => bound.ulps + SAMPLE_ERROR,
            // No wider type has shown which way the product was rounded.
            Rounded::Perhaps if precision.ty == ScalarType::F64 => 1.0,
            Rounded::Perhaps => return Ok(exact.rounded_outward(precision)),
            Rounded::Always => return Ok(exact),
        };
        // An overflow may come from just past the greatest number.
        let finite = result.clamp(-precision.greatest, precision.greatest);
        let margin = precision.margin(finite, ulps).min(ulps * precision.ulp(precision.greatest));
        let range = Range::single(finite).widened(|_| margin + bound.absolute);
        Ok(match self.rounded {
            Rounded::Always => range.map(|end| precision.nearest(end)).hull(exact),
            Rounded::Perhaps => range.hull(exact).rounded_outward(precision),
        })
    }
}

/// Numbers the stretches of an operation's domain in which it neither jumps nor turns, but at zero.
fn piece(op: ScalarOp, [x, y, _]: [f64; 3]) -> f64 {
    use MathFn::*;
    let function = match op {
        ScalarOp::Math(function, _) => function,
        ScalarOp::Widen(format) => {
            return (x / f64::from(1u32 << (format.storage().bits() - 1))).floor();
        }
        _ => return 0.0,
    };
    match function {
        Cos => (x / PI).floor(),
        Cospi | Fract => x.floor(),
        Sin | Tan => (x / PI - 0.5).floor(),
        Sinpi | Tanpi => (x - 0.5).floor(),
        ModfFraction => x.trunc(),
        Fmod => (x / y).trunc(),
        Remainder | RemquoQuotient => (x / y).round_ties_even(),
        FrexpFraction => f64::from_bits(x.to_bits() & f64::NEG_INFINITY.to_bits()),
        MaxMag | MinMag => (x.abs() < y.abs()).into(),
        NextAfter => (x < y).into(),
        Tgamma | Lgamma | LgammaSign if x > 0.0 => 1.0 + f64::from(x > GAMMA_TROUGH),
        Tgamma | Lgamma | LgammaSign => x,
        _ => 0.0,
    }
}
