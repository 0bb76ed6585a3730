//! Inputs that no estimate decides.

use refcl_builtins::op::MathFn::{self, Atan2, Pow};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::ScalarType::F64;

use crate::evaluator;

fn double(function: MathFn, x: f64, y: f64) -> f64 {
    f64::from_bits(evaluator(ScalarOp::Math(function, F64)).call([x.to_bits(), y.to_bits(), 0]))
}

#[test]
fn a_power_that_is_exactly_halfway_goes_to_the_even_neighbour() {
    // 3^34 is odd, and has 54 bits.
    let halfway = 3u64.pow(34) as f64;
    assert_eq!([double(Pow, 3.0, 34.0), double(Pow, 6561.0, 4.25)], [halfway; 2]);
    assert_eq!(double(Pow, 2.0, -1075.0), 0.0);
    assert_eq!(double(Pow, 2f64.powi(860), -1.25), 0.0);
}

#[test]
fn a_power_that_is_all_but_halfway_goes_to_its_side() {
    // (1 + ε)^(3/2) is 1 + 3ε/2 + 3ε²/8, and (1 + ε)^(5/2) is 1 + 5ε/2 + 15ε²/8.
    let above_one = |steps: f64| 1.0 + steps * f64::EPSILON;
    assert_eq!(double(Pow, above_one(1.0), 1.5), above_one(2.0));
    assert_eq!(double(Pow, above_one(1.0), 2.5), above_one(3.0));
    // (1 + 6ε)^(1/4) is 1 + 3ε/2 - 27ε²/8.
    assert_eq!(double(Pow, above_one(6.0), 0.25), above_one(1.0));
}

#[test]
fn an_angle_is_less_than_a_slope_that_is_halfway() {
    assert_eq!(double(Atan2, f64::from_bits(3), 2.0).to_bits(), 1);
}
