//! Rounds with no call to the C library, which baseline x86-64 needs for the standard methods.

/// From here on, every `float` is an integer.
const INTEGRAL: f32 = (1 << 23) as f32;

#[inline(always)]
pub fn round_ties_even(value: f32) -> f32 {
    if value.abs() < INTEGRAL { (value.abs() + INTEGRAL - INTEGRAL).copysign(value) } else { value }
}

#[inline(always)]
pub fn floor(value: f32) -> f32 {
    let nearest = round_ties_even(value);
    nearest - if nearest > value { 1.0 } else { 0.0 }
}

#[cfg(test)]
#[test]
fn equals_the_standard_methods() {
    let halves = (-20..20).map(|halves| halves as f32 / 2.0);
    let sample = (0..=u32::MAX).step_by(4099).map(f32::from_bits).filter(|value| !value.is_nan());
    for value in halves.chain(sample) {
        assert_eq!(round_ties_even(value).to_bits(), value.round_ties_even().to_bits());
        assert_eq!(floor(value).to_bits(), value.floor().to_bits());
    }
}
