//! Runs the vectorisable `float` functions in loops, as the lane engine does.

use refcl_builtins::math::fast;
use refcl_builtins::op::MathFn::{self, *};

/// The results without and with fused multiply-add, if the function has a vectorisable form.
pub(crate) fn results(name: MathFn, inputs: &[[u64; 2]]) -> Option<[Vec<f32>; 2]> {
    Some([apply::<false>(name, inputs)?, fused(name, inputs)?])
}

/// `mul_add` is right on any processor, but slow unless it is compiled to an instruction.
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "it selects processor features"))]
fn fused(name: MathFn, inputs: &[[u64; 2]]) -> Option<Vec<f32>> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(name: MathFn, inputs: &[[u64; 2]]) -> Option<Vec<f32>> {
            apply::<true>(name, inputs)
        }
        // SAFETY: the processor has both features.
        return unsafe { with_avx2(name, inputs) };
    }
    apply::<true>(name, inputs)
}

#[inline(always)]
fn apply<const FMA: bool>(name: MathFn, inputs: &[[u64; 2]]) -> Option<Vec<f32>> {
    macro_rules! each {
        ($function:ident($($operand:literal),+)) => {{
            let mut results = vec![0.0; inputs.len()];
            for (result, input) in results.iter_mut().zip(inputs) {
                *result = fast::$function::<FMA>($(f32::from_bits(input[$operand] as u32)),+);
            }
            Some(results)
        }};
    }
    match name {
        Cos => each!(cos(0)),
        Exp => each!(exp(0)),
        Exp2 => each!(exp2(0)),
        Exp10 => each!(exp10(0)),
        Log => each!(log(0)),
        Log2 => each!(log2(0)),
        Log10 => each!(log10(0)),
        Pow => each!(pow(0, 1)),
        Powr => each!(powr(0, 1)),
        Rsqrt => each!(rsqrt(0)),
        Sin => each!(sin(0)),
        Tan => each!(tan(0)),
        Tanh => each!(tanh(0)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubt_is_rare_on_ordinary_inputs() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut operand = || u64::from((random.f32() * 10.0).to_bits());
        let inputs: Vec<_> = (0..50_000).map(|_| [operand(), operand()]).collect();
        for name in crate::FUNCTIONS {
            for results in results(name, &inputs).into_iter().flatten() {
                let doubtful = results.iter().filter(|result| result.is_nan()).count();
                assert!(doubtful < inputs.len() / 400, "{name:?}: {doubtful}");
            }
        }
    }

    #[test]
    fn common_exact_cases_are_not_in_doubt() {
        assert_eq!(fast::exp::<false>(0.0), 1.0);
        assert_eq!(fast::exp::<false>(f32::NEG_INFINITY), 0.0);
        assert_eq!(fast::log::<false>(1.0), 0.0);
        assert_eq!(fast::sin::<false>(0.0), 0.0);
        assert_eq!(fast::cos::<false>(0.0), 1.0);
        assert_eq!(fast::pow::<false>(0.0, 2.2), 0.0);
        assert_eq!(fast::pow::<false>(-2.0, 3.0), -8.0);
    }
}
