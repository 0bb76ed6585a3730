//! Arithmetic on several work-items at once, in a form that the compiler vectorises for any
//! instruction set: no calls to the C library, and no saturating casts.

/// From here on, every `float` is an integer.
const INTEGRAL: f32 = (1 << 23) as f32;
/// Adding this leaves an integer in the low bits of a `double`.
const INTEGER_SHIFT: f64 = (3u64 << 51) as f64;

/// Unlike `array::from_fn`, this is always inlined, and so gets its caller's instruction set.
#[inline(always)]
pub fn each<T: Copy + Default, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut lanes = [T::default(); N];
    for (lane, to) in lanes.iter_mut().enumerate() {
        *to = value(lane);
    }
    lanes
}

#[inline(always)]
pub fn round_ties_even(value: f32) -> f32 {
    if value.abs() < INTEGRAL { (value.abs() + INTEGRAL - INTEGRAL).copysign(value) } else { value }
}

#[inline(always)]
pub fn floor(value: f32) -> f32 {
    let nearest = round_ties_even(value);
    nearest - if nearest > value { 1.0 } else { 0.0 }
}

/// Rounds to nearest even and saturates. NaN gives 0.
#[inline(always)]
pub fn to_integer(value: f32) -> i32 {
    let number = f64::from(if value.is_nan() { 0.0 } else { value });
    (number.clamp(i32::MIN.into(), i32::MAX.into()) + INTEGER_SHIFT).to_bits() as i32
}

#[cfg(test)]
#[test]
fn equals_the_standard_methods() {
    let halves = (-20..20).map(|halves| halves as f32 / 2.0);
    for value in halves.chain((0..=u32::MAX).step_by(4099).map(f32::from_bits)) {
        assert_eq!(to_integer(value), value.round_ties_even() as i32);
        if !value.is_nan() {
            assert_eq!(round_ties_even(value).to_bits(), value.round_ties_even().to_bits());
            assert_eq!(floor(value).to_bits(), value.floor().to_bits());
        }
    }
}
