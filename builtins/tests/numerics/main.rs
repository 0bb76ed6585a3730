//! Tests of the scalar operations and number formats. Those that need MPFR are in `oracle/`.

mod backends;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod berkeley;
mod conversions;
mod floats;
mod formats;
mod hard_roundings;
mod integers;

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::Rounding::{self, *};
use refcl_builtins::types::ScalarType::{self, *};
use refcl_builtins::types::{FloatMode, Sign};

const BACKENDS: [Backend; 2] = [Backend::Host, Backend::SoftFloat];
const FLOATS: [ScalarType; 3] = [F16, F32, F64];
const INTEGERS: [ScalarType; 4] = [I8, I16, I32, I64];
const ROUNDINGS: [Rounding; 4] = [NearestEven, TowardZero, TowardPositive, TowardNegative];
const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

fn evaluator(op: ScalarOp) -> Evaluator {
    Evaluator::new(op, FloatMode::default(), Backend::Host)
}

fn integer_value(ty: ScalarType, sign: Sign, bits: u64) -> i128 {
    match sign {
        Sign::Signed => ty.sign_extend(bits).into(),
        Sign::Unsigned => bits.into(),
    }
}

/// The lowest and the highest value.
fn integer_range(ty: ScalarType, sign: Sign) -> (i128, i128) {
    let count = 1 << ty.bits();
    match sign {
        Sign::Signed => (-count / 2, count / 2 - 1),
        Sign::Unsigned => (0, count - 1),
    }
}

/// Bits that often have long runs of zeros or ones, as ties, carries and special values do.
fn awkward_bits(random: &mut fastrand::Rng, ty: ScalarType) -> u64 {
    let mut bits = random.u64(..);
    for _ in 0..random.u8(..4) {
        let run = (u64::MAX >> random.u32(64 - ty.bits()..64)) << random.u32(..ty.bits());
        let run = if random.bool() { run } else { run >> run.trailing_zeros() };
        bits = if random.bool() { bits | run } else { bits & !run };
    }
    ty.truncate(bits)
}
