//! How two buffers differ, number by number.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Element, Number};

/// A floating-point number or a normalised channel passes if it is within any one of these.
/// Integers must be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub ulps: u64,
    pub absolute: f64,
    /// As a share of the expected value.
    pub relative: f64,
}

/// How far apart two unequal numbers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// The steps from one floating-point value or normalised channel to the other. The two zeros
    /// are one step apart.
    Ulps(u64),
    /// One is a NaN or an infinity, and the other is not the same.
    NotFinite,
    Integer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// In bytes.
    pub offset: usize,
    pub subscript: String,
    pub expected: Number,
    pub actual: Number,
    pub gap: Gap,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Difference {
    pub numbers: u64,
    pub differing: u64,
    pub beyond_tolerance: u64,
    /// Pairs of NaNs with different bits. They count as equal.
    pub other_nans: u64,
    pub worst: Option<Gap>,
    /// ULPs are rounded up to a power of two.
    pub histogram: BTreeMap<Gap, u64>,
    /// The first beyond the tolerance, or else the first of all.
    pub first: Option<Mismatch>,
}

impl Gap {
    /// None for two NaNs, and for pixels that differ only in bits that no channel has.
    fn between(element: &Element, expected: Number, actual: Number) -> Option<Self> {
        let channels = element.channels(expected).zip(element.channels(actual));
        if let Some(steps) = channels.map(|(a, b)| a.0.abs_diff(b.0) as u64).max() {
            return (steps > 0).then_some(Self::Ulps(steps));
        }
        let values = [expected.to_f64(), actual.to_f64()];
        let sign_bit = 1 << (expected.ty.scalar_type().bits() - 1);
        let rank = |bits: u64| {
            let magnitude = i128::from(bits & !sign_bit);
            if bits & sign_bit == 0 { magnitude } else { -magnitude }
        };
        if !expected.ty.is_float() {
            Some(Self::Integer)
        } else if values.iter().all(|value| value.is_finite()) {
            Some(Self::Ulps((rank(expected.bits).abs_diff(rank(actual.bits)) as u64).max(1)))
        } else {
            values.iter().any(|value| !value.is_nan()).then_some(Self::NotFinite)
        }
    }

    fn bucket(self) -> Self {
        match self {
            Self::Ulps(ulps) => Self::Ulps(ulps.checked_next_power_of_two().unwrap_or(u64::MAX)),
            other => other,
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ulps(ulps) => write!(formatter, "{ulps} ULP"),
            Self::NotFinite => formatter.write_str("NaN or infinity"),
            Self::Integer => formatter.write_str("unequal integers"),
        }
    }
}

impl Tolerance {
    /// None if no part is given.
    pub fn of_parts(
        ulps: Option<u64>,
        absolute: Option<f64>,
        relative: Option<f64>,
    ) -> Option<Self> {
        (ulps.is_some() || absolute.is_some() || relative.is_some()).then(|| Self {
            ulps: ulps.unwrap_or(0),
            absolute: absolute.unwrap_or(0.0),
            relative: relative.unwrap_or(0.0),
        })
    }

    /// Allows all that either does.
    pub fn or(self, other: Self) -> Self {
        Self {
            ulps: self.ulps.max(other.ulps),
            absolute: self.absolute.max(other.absolute),
            relative: self.relative.max(other.relative),
        }
    }

    pub(crate) fn accepts(&self, element: &Element, expected: Number, actual: Number) -> bool {
        let allows = |gap| self.allows(element, expected, actual, gap);
        expected == actual || Gap::between(element, expected, actual).is_none_or(allows)
    }

    fn allows(&self, element: &Element, expected: Number, actual: Number, gap: Gap) -> bool {
        let Gap::Ulps(ulps) = gap else { return false };
        let is_near = |expected: f64, actual: f64, ulps: u64| {
            let allowed = self.absolute.max(self.relative * expected.abs());
            ulps <= self.ulps || allowed > 0.0 && (expected - actual).abs() <= allowed
        };
        if expected.ty.is_float() {
            return is_near(expected.to_f64(), actual.to_f64(), ulps);
        }
        let mut channels = element.channels(expected).zip(element.channels(actual));
        channels
            .all(|((a, one), (b, _))| is_near(a as f64 / one, b as f64 / one, a.abs_diff(b) as u64))
    }
}

impl Difference {
    /// The two buffers have the same size.
    pub fn between(element: &Element, expected: &[u8], actual: &[u8], limit: Tolerance) -> Self {
        let mut difference = Self::default();
        let slots = element.slots(expected.len());
        if expected == actual {
            let (whole, rest) = (expected.len() / element.size(), expected.len() % element.size());
            let numbers = whole * element.width() + element.slots(rest).count();
            return Self { numbers: numbers as u64, ..difference };
        }
        for slot in slots {
            difference.numbers += 1;
            let (expected, actual) = (slot.read(expected), slot.read(actual));
            if expected == actual {
                continue;
            }
            let Some(gap) = Gap::between(element, expected, actual) else {
                difference.other_nans += u64::from(expected.ty.is_float());
                continue;
            };
            let beyond = !limit.allows(element, expected, actual, gap);
            if difference.first.is_none() || beyond && difference.beyond_tolerance == 0 {
                let (offset, subscript) = (slot.offset, slot.subscript());
                difference.first = Some(Mismatch { offset, subscript, expected, actual, gap });
            }
            difference.differing += 1;
            difference.beyond_tolerance += u64::from(beyond);
            difference.worst = difference.worst.max(Some(gap));
            *difference.histogram.entry(gap.bucket()).or_default() += 1;
        }
        difference
    }
}

#[cfg(test)]
mod tests {
    use refcl_builtins::types::Arithmetic;

    use super::*;

    fn compare(ty: Arithmetic, pairs: &[(u32, u32)], ulps: u64) -> Difference {
        let expected: Vec<_> = pairs.iter().flat_map(|pair| pair.0.to_le_bytes()).collect();
        let actual: Vec<_> = pairs.iter().flat_map(|pair| pair.1.to_le_bytes()).collect();
        let tolerance = Tolerance { ulps, ..Tolerance::default() };
        Difference::between(&Element::scalar(ty), &expected, &actual, tolerance)
    }

    #[test]
    fn floats_differ_by_steps_through_zero() {
        let (negative, nan, infinity) = (0x8000_0000, 0x7fc0_0000, 0x7f80_0000);
        let pairs =
            [(5, 5), (0, negative), (1, negative | 2), (nan, nan + 1), (infinity - 1, infinity)];
        let difference = compare(Arithmetic::Float, &pairs, 2);
        let histogram = [(Gap::Ulps(1), 1), (Gap::Ulps(4), 1), (Gap::NotFinite, 1)];
        assert_eq!(difference.histogram, histogram.into());
        assert_eq!((difference.differing, difference.beyond_tolerance), (3, 2));
        assert_eq!(difference.other_nans, 1);
        let first = difference.first.unwrap();
        assert_eq!((first.subscript.as_str(), first.gap), ("[2]", Gap::Ulps(3)));
    }

    #[test]
    fn a_tolerance_holds_for_each_channel_of_a_normalised_pixel() {
        use refcl_builtins::image::*;
        let format =
            ImageFormat { order: ChannelOrder::Rgb, channel_type: ChannelType::UnormShort565 };
        let layout =
            ImageLayout { kind: ImageKind::D1, format, extent: [1; 3], pitch: [2; 3], levels: 1 };
        let beyond = |actual: u16, tolerance| {
            let (pixel, actual) = (Element::of_pixel(&layout), actual.to_le_bytes());
            Difference::between(&pixel, &[0, 0], &actual, tolerance).beyond_tolerance
        };
        let (ulps, absolute) = (Tolerance { ulps: 1, ..Tolerance::default() }, 2.1 / 63.0);
        assert_eq!([beyond(1 << 11 | 1 << 5 | 1, ulps), beyond(2 << 5, ulps)], [0, 1]);
        let absolute = Tolerance { absolute, ..Tolerance::default() };
        assert_eq!([beyond(2 << 5, absolute), beyond(2 << 11, absolute)], [0, 1]);
    }

    #[test]
    fn no_tolerance_excuses_an_integer() {
        assert_eq!(compare(Arithmetic::Int, &[(7, 8)], 100).beyond_tolerance, 1);
    }
}
