//! How the range of each operation's result follows from the ranges of its operands.
//!
//! [`Rule::apply`] is the definition, for one lane. `loops` gives the same ranges, or narrower
//! ones that are as sound, for the ordinary numbers of many lanes at once.

mod composite;
mod float;
mod integer;
mod loops;
mod relaxed;
#[cfg(test)]
mod tests;

use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Latitude, SpanId};
use smallvec::SmallVec;

pub use self::composite::Composite;
pub use self::float::{FloatRule, Rounded};
pub use self::integer::IntegerRule;
pub use self::loops::{Lanes, Loop};
use crate::allowance::Allowance;
use crate::precision::Precision;
use crate::range::{Range, Reason};

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Ranges that hold every legal result, so that one outside is illegal.
    Cover,
    /// Ranges for the branches, addresses and order that this run takes. One inside is legal, and
    /// one outside may be too.
    Follow,
    /// As `Cover`, but for the branches that this run takes, which the log of probes can confirm.
    Locate,
}

#[derive(Debug)]
pub enum Rule {
    Float(FloatRule),
    Integer(IntegerRule),
    Composite(Composite),
    /// `condition, if true, if false`
    Select(ScalarType),
    Reinterpret([ScalarType; 2]),
    /// `value, whether the device chooses it`, and for `min` and `max` their operands in between.
    Open(Latitude, ScalarType),
    /// Known only if every operand is.
    Opaque(Reason),
    /// Another device may have anything here. To follow this run, it is the operand.
    Unknown(Reason),
    /// `x == x` and `x != x`, which only ask about NaN.
    SelfComparison,
}

impl Rule {
    /// Whether its last operand is the result that refcl computed.
    pub fn takes_computed(&self) -> bool {
        match self {
            Self::Float(rule) => rule.has_integers(),
            Self::Select(_) | Self::Open(..) | Self::Unknown(_) => false,
            _ => true,
        }
    }

    pub fn apply(&self, operands: &[Range], aim: Aim, span: SpanId) -> Range {
        let (computed, operands) = match operands.split_last() {
            Some((&computed, rest)) if self.takes_computed() => (computed, rest),
            _ => (Range::AS_COMPUTED, operands),
        };
        let all_single = || operands.iter().all(|it| it.is_single());
        match (self, operands) {
            (Self::Select(_), &[condition, a, b]) if condition.is_single() => {
                if condition.low == 0.0 { b } else { a }
            }
            (&Self::Reinterpret(types), &[value]) => value.reinterpreted(types, computed, span),
            (Self::Open(..), &[.., is_open]) if is_open.low != 0.0 => Reason::Chosen.at(span),
            (Self::Opaque(_), _) if aim == Aim::Follow || all_single() => computed,
            _ if let Some(unknown) = Range::unknown_among(operands) => unknown,
            (Self::Float(rule), _) => rule.apply(operands, computed, aim, span),
            (Self::Integer(_), _) if all_single() => computed,
            (Self::Integer(rule), _) => rule.apply(operands).unwrap_or(Reason::Bits.at(span)),
            (Self::Composite(rule), _) => rule.apply(operands, computed, span),
            (&Self::Select(ty), &[_, a, b]) => a.either(b, ty, span),
            (&Self::Open(Latitude::Conversion(sign, _), ty), &[value, _])
                if may_saturate(value, ty, sign) =>
            {
                Reason::FromChosen.at(span)
            }
            // The specification's words pick one of two zeros, but devices use `fmin` and `fmax`.
            (Self::Open(Latitude::Extreme, _), &[value, x, y, _])
                if x.has_zero() && y.has_zero() =>
            {
                let zeros = [-0.0, 0.0].into_iter().filter(|&zero| x.holds(zero) || y.holds(zero));
                zeros.map(Range::single).fold(value, Range::hull)
            }
            (Self::Unknown(reason), _) if aim != Aim::Follow => reason.at(span),
            (Self::Opaque(reason), _) => reason.at(span),
            (Self::SelfComparison, _) => computed,
            _ => operands[0],
        }
    }
}

/// Whether a conversion's range reaches the greatest integer, which refcl gives for what does not fit.
fn may_saturate(value: Range, ty: ScalarType, sign: Sign) -> bool {
    let greatest = (1 << (ty.bits() - u32::from(sign == Sign::Signed))) - 1;
    !value.is_single() && value.integers(ty, sign).is_none_or(|[_, high]| high == greatest)
}

/// What a device may do to any floating-point operand or result, besides computing it.
#[derive(Clone, Copy, Debug)]
pub struct Edges {
    /// The magnitude up to which a number may become either zero, if any may.
    vanishing: Option<f64>,
    finite_only: bool,
}

impl Edges {
    /// None if it may do nothing.
    pub fn new(allowance: &Allowance, ty: ScalarType) -> Option<Self> {
        let vanishing = match ty.is_float() {
            false => return None,
            _ if allowance.flushes(ty) => Some(Precision::of(ty).least_normal),
            _ => allowance.no_signed_zeros.then_some(0.0),
        };
        let finite_only = allowance.finite_only;
        (vanishing.is_some() || finite_only).then_some(Self { vanishing, finite_only })
    }

    #[inline(always)]
    pub fn apply(self, range: Range, span: SpanId) -> Range {
        match self.vanishing {
            _ if self.finite_only && !range.is_finite() && range.doubt().is_none() => {
                Reason::Chosen.at(span)
            }
            Some(limit) if range.low <= limit && -limit <= range.high => range.hull(Range::ZEROS),
            _ => range,
        }
    }
}

type Samples = SmallVec<[u64; 4]>;

/// Every way to take one sample of each operand.
fn combinations(samples: &[Samples]) -> impl Iterator<Item = [u64; 3]> {
    (0..samples.iter().map(Samples::len).product()).map(move |mut number: usize| {
        let mut bits = [0; 3];
        for (bits, samples) in bits.iter_mut().zip(samples) {
            *bits = samples[number % samples.len()];
            number /= samples.len();
        }
        bits
    })
}

fn read_integer(ty: ScalarType, sign: Sign, bits: u64) -> i128 {
    match sign {
        Sign::Signed if ty != ScalarType::Bool => ty.sign_extend(bits).into(),
        _ => bits.into(),
    }
}
