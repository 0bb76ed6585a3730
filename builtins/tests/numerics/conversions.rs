//! Conversions of every 8-bit and 16-bit value, and at every rounding boundary of `half`.

use refcl_builtins::number::f16;

use super::*;

const HALF_INFINITY: u64 = 0x7c00;
const HALF_SIGN: u64 = 0x8000;

fn half_value(bits: u64) -> f64 {
    f16::from_bits(bits as u16).to_f64()
}

/// The bits of an exactly representable value, or of the canonical NaN.
fn exact_bits(ty: ScalarType, value: f64) -> u64 {
    match (ty, value.is_nan()) {
        (F32, true) => 0x7fc0_0000,
        (F32, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7ff8_0000_0000_0000,
        (_, false) => value.to_bits(),
    }
}

/// Rounds by searching the list of all halves.
struct Halves(Vec<f64>);

impl Halves {
    /// Infinity takes the place that the next power of two would have.
    fn new() -> Self {
        Self((0..HALF_INFINITY).map(half_value).chain([65536.0]).collect())
    }

    fn round(&self, value: f64, rounding: Rounding) -> u64 {
        let (magnitude, negative) = (value.abs(), value.is_sign_negative());
        let finite = &self.0[..HALF_INFINITY as usize];
        let index = finite.partition_point(|&half| half <= magnitude) - 1;
        let (below, above) = (magnitude - self.0[index], self.0[index + 1] - magnitude);
        let outward = match rounding {
            NearestEven => above < below || (above == below && index % 2 == 1),
            TowardZero => false,
            TowardPositive => below > 0.0 && !negative,
            TowardNegative => below > 0.0 && negative,
        };
        index as u64 + u64::from(outward) + if negative { HALF_SIGN } else { 0 }
    }
}

fn assert_converts(op: ScalarOp, cases: impl Iterator<Item = (u64, u64)>) {
    let evaluators = BACKENDS.map(|backend| Evaluator::new(op, FloatMode::default(), backend));
    for (input, expected) in cases {
        let results = evaluators.each_ref().map(|evaluator| evaluator.call([input, 0, 0]));
        assert_eq!(results, [expected; 2], "{op:?} of {input:#x}");
    }
}

fn all_bits(ty: ScalarType) -> impl Iterator<Item = u64> {
    0..1 << ty.bits()
}

#[test]
fn from_every_small_integer() {
    let halves = Halves::new();
    for (from, sign) in [Bool, I8, I16].into_iter().flat_map(|ty| SIGNS.map(|sign| (ty, sign))) {
        let values = || all_bits(from).map(|bits| (bits, integer_value(from, sign, bits)));
        for to in INTEGERS {
            let cases = values().map(|(bits, value)| (bits, to.truncate(value as u64)));
            assert_converts(ScalarOp::IntToInt { from, sign, to }, cases);
        }
        for (to, rounding) in FLOATS.into_iter().flat_map(|ty| ROUNDINGS.map(|mode| (ty, mode))) {
            let cases = values().map(|(bits, value)| match to {
                F16 => (bits, halves.round(value as f64, rounding)),
                _ => (bits, exact_bits(to, value as f64)),
            });
            assert_converts(ScalarOp::IntToFloat { from, sign, to, rounding }, cases);
        }
    }
}

#[test]
fn from_every_half() {
    let integral = [f64::round_ties_even, f64::trunc, f64::ceil, f64::floor];
    for (rounding, integral) in ROUNDINGS.into_iter().zip(integral) {
        for to in [F32, F64] {
            let cases = all_bits(F16).map(|bits| (bits, exact_bits(to, half_value(bits))));
            assert_converts(ScalarOp::FloatToFloat { from: F16, to, rounding }, cases);
        }
        for (to, sign) in INTEGERS.into_iter().flat_map(|ty| SIGNS.map(|sign| (ty, sign))) {
            let (lowest, highest) = integer_range(to, sign);
            let cases = all_bits(F16).map(|bits| {
                let value = (integral(half_value(bits)) as i128).clamp(lowest, highest);
                (bits, to.truncate(value as u64))
            });
            assert_converts(ScalarOp::FloatToInt { from: F16, to, sign, rounding }, cases);
        }
    }
}

#[test]
fn to_half_on_and_beside_every_boundary() {
    let halves = Halves::new();
    let boundaries = halves.0.windows(2).flat_map(|pair| [(pair[0] + pair[1]) / 2.0, pair[1]]);
    let boundaries: Vec<f64> = boundaries.flat_map(|value| [value, -value]).collect();
    for (from, rounding) in [F32, F64].into_iter().flat_map(|ty| ROUNDINGS.map(|mode| (ty, mode))) {
        let inputs = boundaries.iter().map(|&value| exact_bits(from, value));
        let cases = inputs.flat_map(|bits| [bits - 1, bits, bits + 1]).map(|bits| {
            let value =
                if from == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
            (bits, halves.round(value, rounding))
        });
        assert_converts(ScalarOp::FloatToFloat { from, to: F16, rounding }, cases);
    }
}

#[test]
fn a_long_is_rounded_to_float_once() {
    // Through a double, the last bit would be lost and the tie would go down.
    let op = ScalarOp::IntToFloat { from: I64, sign: Sign::Signed, to: F32, rounding: NearestEven };
    assert_converts(op, [((1 << 60) + (1 << 36) + 1, 0x5d80_0001)].into_iter());
}
