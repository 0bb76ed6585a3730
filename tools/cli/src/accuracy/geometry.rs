//! The geometric functions in twice the precision of `double`. refcl's own are within their bounds
//! but not correctly rounded, so they cannot be the reference.

use std::ops::{Add, Div, Mul, Neg};

use refcl_builtins::bounds::GeometricFn;

use super::format::binade;

/// The unevaluated sum of a `double` and what it lost to rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wide {
    pub value: f64,
    pub remainder: f64,
}

impl From<f64> for Wide {
    fn from(value: f64) -> Self {
        Self { value, remainder: 0.0 }
    }
}

impl Wide {
    /// Knuth's exact sum.
    fn sum(a: f64, b: f64) -> Self {
        let value = a + b;
        let from_b = value - a;
        Self { value, remainder: (a - (value - from_b)) + (b - from_b) }
    }

    /// One step of Newton's method from the `double` root.
    fn sqrt(self) -> Self {
        let root = Self::from(self.value.sqrt());
        Self::sum(root.value, (self + -(root * root)).value / (2.0 * root.value))
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { value, remainder } = Self::sum(self.value, other.value);
        Self::sum(value, remainder + self.remainder + other.remainder)
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, remainder: -self.remainder }
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let value = self.value * other.value;
        let cross_terms = self.value * other.remainder + self.remainder * other.value;
        Self::sum(value, self.value.mul_add(other.value, -value) + cross_terms)
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let quotient = Self::from(self.value / other.value);
        Self::sum(quotient.value, (self + -(quotient * other)).value / other.value)
    }
}

/// The components of the result. Only `normalize` may have operands that are not finite.
pub fn evaluate(function: GeometricFn, x: &[f64], y: &[f64]) -> Vec<Wide> {
    let wide = |vector: &[f64]| Vec::from_iter(vector.iter().map(|&it| Wide::from(it)));
    match function {
        GeometricFn::Dot => vec![dot(&wide(x), &wide(y))],
        GeometricFn::Cross => {
            let product = |i: usize, j: usize| Wide::from(x[i]) * Wide::from(y[j]);
            let mut result =
                Vec::from([(1, 2), (2, 0), (0, 1)].map(|(i, j)| product(i, j) + -product(j, i)));
            result.resize(x.len(), Wide::default());
            result
        }
        GeometricFn::Length => vec![length(&wide(x))],
        GeometricFn::Distance => {
            vec![length(&Vec::from_iter(x.iter().zip(y).map(|(&x, &y)| Wide::sum(x, -y))))]
        }
        GeometricFn::Normalize if x.iter().any(|it| it.is_nan()) => vec![f64::NAN.into(); x.len()],
        GeometricFn::Normalize if x.iter().any(|it| it.is_infinite()) => {
            let direction = x.iter().map(|&it| if it.is_infinite() { it.signum() } else { 0.0 });
            evaluate(function, &Vec::from_iter(direction), y)
        }
        GeometricFn::Normalize => match scaled(&wide(x)) {
            Some((x, _)) => x.iter().map(|&it| it / dot(&x, &x).sqrt()).collect(),
            None => wide(x),
        },
    }
}

fn dot(x: &[Wide], y: &[Wide]) -> Wide {
    x.iter().zip(y).fold(Wide::default(), |sum, (&x, &y)| sum + x * y)
}

fn length(vector: &[Wide]) -> Wide {
    scaled(vector).map_or(Wide::default(), |(vector, scale)| dot(&vector, &vector).sqrt() * scale)
}

/// The vector over a power of two that makes its squares safe, and that power. None for zeros.
fn scaled(vector: &[Wide]) -> Option<(Vec<Wide>, Wide)> {
    let largest = vector.iter().fold(0.0, |most, it| it.value.abs().max(most));
    let scale = Wide::from(binade(largest).max(f64::MIN_POSITIVE));
    (largest > 0.0).then(|| (vector.iter().map(|&it| it / scale).collect(), scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_have_twice_the_precision_of_double_at_any_size() {
        let Wide { value, remainder } = evaluate(GeometricFn::Length, &[1.0, 1.0], &[])[0];
        assert_eq!(value, std::f64::consts::SQRT_2);
        assert!((remainder - -9.667293313452913e-17).abs() < 1e-31, "{remainder}");

        let huge = 2f64.powi(1000);
        let distance = evaluate(GeometricFn::Distance, &[3.0 * huge, 0.0], &[0.0, 4.0 * huge]);
        assert_eq!(distance, [Wide::from(5.0 * huge)]);

        let near_one = 1.0 + f64::EPSILON;
        let dot =
            evaluate(GeometricFn::Dot, &[near_one, 1.0], &[near_one, -1.0 - 2.0 * f64::EPSILON]);
        assert_eq!(dot, [Wide::from(f64::EPSILON * f64::EPSILON)]);
    }
}
