//! All that one value could be on a legal device.
//!
//! A range is two `f64`s and nothing else, so that loops over lanes vectorise. The rarer cases
//! are coded in them:
//!
//! | `low`, `high` | Meaning |
//! |---|---|
//! | in order | The numbers between them, where -0 is below +0. An integer may be any of them, modulo its width |
//! | out of order | An integer that holds the bits of a float from `high` to `low` |
//! | NaN, NaN | Just what refcl computed: a NaN, or an integer too long for an `f64` |
//! | NaN, a number | Unknown. The number codes a [`Doubt`] |

use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::SpanId;

use crate::precision::Precision;

/// Integers below this are exact in an `f64`.
pub const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

/// Why a value cannot be bounded, and where that began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    pub reason: Reason,
    pub span: SpanId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The one reason that makes any value legal.
    Chosen,
    FromChosen,
    NoBound,
    Filter,
    AtomicOrder,
    Branch,
    Address,
    Pointer,
    Bits,
    Discontinuity,
    TooWide,
}

impl Reason {
    const ALL: [Self; 11] = {
        use Reason::*;
        [
            Chosen,
            FromChosen,
            NoBound,
            Filter,
            AtomicOrder,
            Branch,
            Address,
            Pointer,
            Bits,
            Discontinuity,
            TooWide,
        ]
    };

    pub fn words(self) -> &'static str {
        match self {
            Self::Chosen | Self::FromChosen => "it depends on a value that the device chooses",
            Self::NoBound => "neither the specification nor the profile bounds a function's error",
            Self::Filter => "neither the specification nor the profile bounds a sampler's error",
            Self::AtomicOrder => "it depends on the order of atomics",
            Self::Branch => "a branch could legally go either way",
            Self::Address => "an address could legally differ",
            Self::Pointer => "it depends on where memory lies",
            Self::Bits => "it depends on the bits of a value that could legally differ",
            Self::Discontinuity => {
                "an operand's range spans a jump, a pole or the edge of a domain"
            }
            Self::TooWide => "its range has grown too wide to prove anything",
        }
    }

    pub fn at(self, span: SpanId) -> Range {
        Doubt { reason: self, span }.into()
    }
}

impl From<Doubt> for Range {
    fn from(Doubt { reason, span }: Doubt) -> Self {
        let code = u64::from(span.as_u32()) * Reason::ALL.len() as u64 + reason as u64;
        Self { low: f64::NAN, high: code as f64 }
    }
}

/// Equal bits, so that a range equals itself in all its forms.
impl PartialEq for Range {
    fn eq(&self, other: &Self) -> bool {
        (self.low.to_bits(), self.high.to_bits()) == (other.low.to_bits(), other.high.to_bits())
    }
}

/// The lesser of two numbers, where -0 is below +0. It needs no branch.
#[inline(always)]
pub fn least(a: f64, b: f64) -> f64 {
    f64::from_bits((if a < b { a } else { b }).to_bits() | (if b < a { b } else { a }).to_bits())
}

#[inline(always)]
pub fn greatest(a: f64, b: f64) -> f64 {
    f64::from_bits((if a > b { a } else { b }).to_bits() & (if b > a { b } else { a }).to_bits())
}

impl Range {
    pub const AS_COMPUTED: Self = Self::single(f64::NAN);
    pub const EITHER: Self = Self { low: 0.0, high: 1.0 };
    pub const ZEROS: Self = Self { low: -0.0, high: 0.0 };

    #[inline(always)]
    pub const fn single(value: f64) -> Self {
        Self { low: value, high: value }
    }

    #[inline(always)]
    pub fn of_bits(ty: ScalarType, bits: u64) -> Self {
        let value = match ty {
            ScalarType::Bool => bits as f64,
            _ if ty.is_float() => Precision::of(ty).value(bits),
            _ => ty.sign_extend(bits) as f64,
        };
        let is_held =
            if ty == ScalarType::I64 { value.abs() < EXACT_INTEGERS } else { !value.is_nan() };
        if is_held { Self::single(value) } else { Self::AS_COMPUTED }
    }

    #[inline(always)]
    pub fn is_single(self) -> bool {
        self.low.to_bits() == self.high.to_bits()
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn doubt(self) -> Option<Doubt> {
        (self.low.is_nan() && !self.high.is_nan()).then(|| {
            let (code, reasons) = (self.high as u64, Reason::ALL.len() as u64);
            let span = SpanId::from_u32((code / reasons) as u32);
            Doubt { reason: Reason::ALL[(code % reasons) as usize], span }
        })
    }

    /// What is known of a result that is computed from these, if one of them is unknown.
    pub fn unknown_among(operands: &[Self]) -> Option<Self> {
        Some(match operands.iter().find_map(|it| it.doubt())? {
            Doubt { reason: Reason::Chosen, span } => Reason::FromChosen.at(span),
            doubt => doubt.into(),
        })
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self { low: least(self.low, other.low), high: greatest(self.high, other.high) }
    }

    /// A range that holds both, whatever their forms.
    pub fn either(self, other: Self, ty: ScalarType, span: SpanId) -> Self {
        match Self::unknown_among(&[self, other]) {
            Some(unknown) => unknown,
            None if self == other && (ty.is_float() || !self.low.is_nan()) => self,
            None if self.is_in_order() && other.is_in_order() => self.hull(other),
            None => Reason::Branch.at(span),
        }
    }

    fn is_in_order(self) -> bool {
        !self.low.is_nan() && self.low.total_cmp(&self.high).is_le()
    }

    pub fn holds(self, value: f64) -> bool {
        self.low.total_cmp(&value).is_le() && value.total_cmp(&self.high).is_le()
    }

    pub fn has_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    #[inline(always)]
    pub fn absolute(self) -> Self {
        let high = greatest(self.low.abs(), self.high.abs());
        Self { low: greatest(greatest(self.low, -self.high), 0.0), high }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    /// The hull of a function that only rises or only falls along each operand.
    #[inline(always)]
    pub fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (function(self.low, other.low), function(self.low, other.high));
        let (c, d) = (function(self.high, other.low), function(self.high, other.high));
        Self {
            low: least(least(a, b), least(c, d)),
            high: greatest(greatest(a, b), greatest(c, d)),
        }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        self.corners(other, |a, b| a * b)
    }

    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self { low: function(self.low), high: function(self.high) }
    }

    /// Moves each end outward by its margin. A margin of zero keeps the sign of a zero.
    #[inline(always)]
    pub fn widened(self, margin: impl Fn(f64) -> f64) -> Self {
        Self { low: self.low - margin(self.low), high: -(-self.high - margin(self.high)) }
    }

    /// Lets an end that is a zero have either sign, as `fmin` and `fmax` may give.
    #[inline(always)]
    pub fn either_zero(self) -> Self {
        let low = if self.low == 0.0 { -0.0 } else { self.low };
        Self { low, high: if self.high == 0.0 { 0.0 } else { self.high } }
    }

    pub fn rounded_outward(self, precision: Precision) -> Self {
        Self { low: precision.down(self.low), high: precision.up(self.high) }
    }

    /// The ends of an integer's range when it is read with this sign, unless it wraps between them.
    pub fn integers(self, ty: ScalarType, sign: Sign) -> Option<[i128; 2]> {
        if self.low.is_nan() {
            return None;
        }
        let [low, high] = match self.is_in_order() {
            true => [self.low as i128, self.high as i128],
            false if self.low.is_sign_negative() != self.high.is_sign_negative() => return None,
            false => {
                let [a, b] = [self.low, self.high].map(|it| float_as_wide_as(ty).bits(it).into());
                [i128::min(a, b), i128::max(a, b)]
            }
        };
        let modulus = 1 << ty.bits();
        let start = if sign == Sign::Signed && ty != ScalarType::Bool { -modulus / 2 } else { 0 };
        let shift = (low - start).div_euclid(modulus) * modulus;
        (high - shift < start + modulus).then_some([low - shift, high - shift])
    }

    /// None if they are too long, or more than the type has values.
    pub fn of_integers([low, high]: [i128; 2], ty: ScalarType) -> Option<Self> {
        let range = Self { low: low as f64, high: high as f64 };
        (range.absolute().high < EXACT_INTEGERS && high - low < 1 << ty.bits()).then_some(range)
    }

    /// The same bits as another type of their size. `computed` is the result that refcl has.
    pub fn reinterpreted(self, [from, to]: [ScalarType; 2], computed: Self, span: SpanId) -> Self {
        let swapped = Self { low: self.high, high: self.low };
        match (from.is_float(), to.is_float()) {
            _ if from == to || self.doubt().is_some() => self,
            // A NaN may have any sign and payload.
            (true, _) if self.low.is_nan() => Reason::Chosen.at(span),
            _ if self.is_single() => computed,
            (true, _) => {
                swapped.map(|end| Precision::of(from).nearest(end)).unless_single(computed)
            }
            _ if !self.is_in_order() => swapped,
            _ => {
                let ends = self.integers(from, Sign::Unsigned);
                match ends.map(|ends| ends.map(|bits| Precision::of(to).value(bits as u64))) {
                    Some([a, b]) if a.is_sign_negative() == b.is_sign_negative() && !b.is_nan() => {
                        Self::single(a).hull(Self::single(b))
                    }
                    _ => Reason::Bits.at(span),
                }
            }
        }
    }

    fn unless_single(self, computed: Self) -> Self {
        if self.is_single() { computed } else { self }
    }

    /// The float's range, if this is an integer that holds one's bits.
    pub fn as_float_bits(self, ty: ScalarType) -> Option<(ScalarType, Self)> {
        let is_swapped = !ty.is_float() && !self.low.is_nan() && !self.is_in_order();
        is_swapped.then(|| (float_as_wide_as(ty).ty, Self { low: self.high, high: self.low }))
    }
}

fn float_as_wide_as(ty: ScalarType) -> Precision {
    Precision::of(match ty.bytes() {
        2 => ScalarType::F16,
        4 => ScalarType::F32,
        _ => ScalarType::F64,
    })
}
