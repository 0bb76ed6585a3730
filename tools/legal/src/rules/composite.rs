//! The ranges of the builtins whose bound is on the whole function, not on its operations.

use refcl_builtins::bounds::{self, GeometricBound, GeometricFn, Grade};
use refcl_ir::{Leeway, SpanId};
use smallvec::SmallVec;

use crate::precision::Precision;
use crate::range::{Range, Reason};

const MIX_ERROR: f64 = 1e-3;
const SMOOTH_STEP_ERROR: f64 = 1e-5;
/// For rounding the terms, here and on a device, beyond what an absolute bound allows.
const TERM_ULPS: f64 = 4.0;

#[derive(Debug)]
pub struct Composite {
    pub function: Leeway,
    pub precision: Precision,
}

impl Composite {
    /// No operand is unknown.
    pub fn apply(&self, operands: &[Range], computed: Range, span: SpanId) -> Range {
        let Self { function, precision } = *self;
        let rounding = |magnitude: f64| TERM_ULPS * precision.epsilon * magnitude;
        let range = match (function, operands) {
            _ if operands.iter().any(|it| !it.is_finite()) => {
                // Infinities in a sum may cancel or not, as its terms are ordered.
                let is_sure = computed.low.is_nan() && operands.iter().any(|it| it.low.is_nan());
                return if is_sure { computed } else { Reason::Discontinuity.at(span) };
            }
            (Leeway::Mix, &[x, y, share]) => {
                let rest = Range::single(1.0).plus(share.negated());
                let error = MIX_ERROR + rounding(x.absolute().high + y.absolute().high);
                Some(x.times(rest).plus(y.times(share)).widened(|_| error))
            }
            (Leeway::SmoothStep, &[from, to, x]) => (from.high < to.low).then(|| {
                let ratio = |x: f64| from.corners(to, |from, to| (x - from) / (to - from));
                let ratio = ratio(x.low).hull(ratio(x.high)).map(|it| it.clamp(0.0, 1.0));
                ratio
                    .map(|t| t * t * (3.0 - 2.0 * t))
                    .widened(|_| SMOOTH_STEP_ERROR + rounding(1.0))
            }),
            (Leeway::Geometric { function, grade, width, component }, _) => {
                let (left, right) = operands.split_at(width.into());
                let exact = exact_range(function, left, right, component.into());
                let largest = operands.iter().fold(0.0, |most, it| it.absolute().high.max(most));
                let squares = f64::from(width) * largest * largest;
                match bounds::geometric(function, grade, precision.ty, width) {
                    GeometricBound::OfLargestSquared(factor) => {
                        exact.filter(|_| squares < precision.greatest).map(|it| {
                            it.widened(|_| {
                                factor * largest * largest
                                    + f64::from(width) * precision.least_normal
                            })
                        })
                    }
                    // The `fast_` forms may overflow and underflow on the way.
                    _ if grade != Grade::Full
                        && largest != 0.0
                        && !(1e-30..1e37).contains(&squares) =>
                    {
                        None
                    }
                    GeometricBound::Ulps(ulps) => {
                        let own_ulps = f64::from(width) * f64::EPSILON / precision.epsilon;
                        exact.map(|it| {
                            it.widened(|end| {
                                if end == 0.0 {
                                    0.0
                                } else {
                                    precision.margin(end, ulps + own_ulps)
                                }
                            })
                        })
                    }
                }
            }
            _ => unreachable!("{function:?} is not made of several operations"),
        };
        match range.map(|it| it.map(|end| precision.nearest(end)).hull(computed)) {
            Some(range) if range.is_finite() => range,
            _ => Reason::Discontinuity.at(span),
        }
    }
}

fn exact_range(
    function: GeometricFn,
    left: &[Range],
    right: &[Range],
    component: usize,
) -> Option<Range> {
    let pairs = || left.iter().zip(right);
    Some(match function {
        GeometricFn::Dot => pairs().map(|(a, b)| a.times(*b)).fold(Range::ZEROS, Range::plus),
        GeometricFn::Cross if component == 3 => Range::ZEROS,
        GeometricFn::Cross => {
            let (i, j) = ((component + 1) % 3, (component + 2) % 3);
            left[i].times(right[j]).plus(left[j].times(right[i]).negated())
        }
        GeometricFn::Length => length(left.iter().copied()),
        GeometricFn::Distance => length(pairs().map(|(a, b)| a.plus(b.negated()))),
        GeometricFn::Normalize => {
            let mut others = SmallVec::<[Range; 4]>::from(left);
            let own = others.remove(component);
            let others = length(others.into_iter());
            match own.has_zero() && others.has_zero() {
                // A zero vector is its own result, but those beside it point anywhere.
                true => left.iter().all(|it| it.absolute().high == 0.0).then_some(own)?,
                false => own.corners(others, |own, others| own / own.hypot(others)),
            }
        }
    })
}

fn length(components: impl Iterator<Item = Range>) -> Range {
    components.map(Range::absolute).fold(Range::single(0.0), |sum, it| Range {
        low: sum.low.hypot(it.low),
        high: sum.high.hypot(it.high),
    })
}
