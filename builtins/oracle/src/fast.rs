//! Runs the vector form of a function, with the lane engine's own loop.

use refcl_builtins::types::ScalarType;
use refcl_simd::{Compute, Isa, LaneOp, MAX_LANES, Mask, Register, Registers};

use crate::function::{Function, value};

const REGISTER_BYTES: usize = MAX_LANES * 8;

/// The result for each input that the vector form answers, if this processor has a loop for it.
pub(crate) fn results(function: Function, inputs: &[[u64; 2]]) -> Option<Vec<Option<u64>>> {
    let register =
        |n: usize| Register::at(n * REGISTER_BYTES, false).expect("it starts a cache line");
    let (ty, operands, result) = (function.ty, [register(0), register(1)], register(2));
    let compute =
        Compute::new(Isa::best(), LaneOp::Estimate(function.name, ty), result, &operands)?;
    let mut registers = Registers::new(3 * REGISTER_BYTES);
    let mut results = Vec::with_capacity(inputs.len());
    for batch in inputs.chunks(MAX_LANES) {
        for (index, &ty) in function.op().operand_types().iter().enumerate() {
            for (lane, input) in batch.iter().enumerate() {
                registers.set(operands[index], ty, lane, input[index]);
            }
        }
        compute.run(&mut registers, &Mask::from_range(0..batch.len()));
        let bits = (0..batch.len()).map(|lane| match ty {
            ScalarType::F16 => registers.lanes::<u16>(result)[lane].into(),
            ScalarType::F32 => registers.lanes::<u32>(result)[lane].into(),
            _ => registers.lanes::<u64>(result)[lane],
        });
        results.extend(bits.map(|bits| (!value(ty, bits).is_nan()).then_some(bits)));
    }
    Some(results)
}

#[cfg(test)]
mod tests {
    use refcl_builtins::math::{fast, fast_double};
    use refcl_builtins::op::MathFn::Pown;

    use super::*;
    use crate::function::bits;

    #[test]
    fn doubt_is_rare_on_ordinary_inputs() {
        let mut random = fastrand::Rng::with_seed(1);
        for ty in [ScalarType::F32, ScalarType::F64] {
            for function in crate::FUNCTIONS.map(|name| Function { name, ty }) {
                let mut draw = || match function.name {
                    Pown => [bits(ty, random.f64()), random.u64(..3)],
                    _ => [bits(ty, random.f64()), bits(ty, random.f64() * 10.0)],
                };
                let inputs: Vec<_> = (0..50_000).map(|_| draw()).collect();
                let results = results(function, &inputs).unwrap_or_default();
                let doubtful = results.iter().filter(|result| result.is_none()).count();
                assert!(doubtful < inputs.len() / 250, "{function}: {doubtful}");
            }
        }
    }

    #[test]
    fn common_exact_cases_are_not_in_doubt() {
        macro_rules! assert_exact {
            ($($module:ident: $float:ty),+) => {$(
                assert_eq!($module::exp(0.0), 1.0);
                assert_eq!($module::exp(<$float>::NEG_INFINITY), 0.0);
                assert_eq!($module::log(1.0), 0.0);
                assert_eq!($module::sin(0.0), 0.0);
                assert_eq!($module::cos(0.0), 1.0);
                assert_eq!($module::pow(0.0, 2.2), 0.0);
                assert_eq!($module::pow(-2.0, 3.0), -8.0);
                assert_eq!($module::hypot(3.0, 4.0), 5.0);
            )+};
        }
        assert_exact!(fast: f32, fast_double: f64);
    }
}
