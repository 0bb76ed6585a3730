//! How a device rounds, flushes and contracts in each type. No query tells the last, nor which of
//! its rounding modes a device uses, so a kernel computes a few numbers that show all three.

use refcl_builtins::eval::nearest_float;
use refcl_builtins::types::Arithmetic;

use super::draft::Draft;
use crate::foreign::{Driver, Failure};

/// Its operands come from memory, so that the device's compiler cannot do the arithmetic.
const PROBE: &str = "
kernel void probe(global T *data) {
    T one = data[0], nudge = data[1], least_normal = data[2], one_half = data[3];
    T above_one = data[4], below_one = data[5], minus_one = data[6];
    data[0] = one + nudge;
    data[1] = minus_one - nudge;
    data[2] = least_normal * one_half;
    data[3] = above_one * below_one - one;
}";

struct Behaviour {
    rounding: &'static str,
    flushes: bool,
    contracts: bool,
}

/// Nothing may follow but tables.
pub fn write(driver: &mut Driver, draft: &mut Draft) {
    for ty in driver.identity.types.clone() {
        let may_flush = !driver.identity.subnormals.contains(&ty);
        let Behaviour { rounding, flushes, contracts } =
            probe(driver, ty).unwrap_or_else(|failure| {
                draft.gap(&format!("the arithmetic of {}", ty.name()), &failure);
                let truncates = driver.identity.rounds_toward_zero.contains(&ty);
                let rounding = if truncates { "toward_zero" } else { "nearest_even" };
                Behaviour { rounding, flushes: may_flush, contracts: false }
            });
        // `float` comes first, and its contraction is a key of the device.
        if ty == Arithmetic::Float {
            draft.key("contract", contracts);
            draft.table(ty.name());
        } else {
            draft.table(ty.name());
            draft.key("contract", contracts);
        }
        draft.key("rounding", rounding);
        match (flushes, may_flush) {
            (true, false) => draft.comment("The device promises subnormals, but flushed one."),
            (false, true) => draft.comment("The device kept a subnormal, but does not promise to."),
            _ => {}
        }
        draft.key("flush_subnormals", flushes || may_flush);
    }
}

fn probe(driver: &mut Driver, ty: Arithmetic) -> Result<Behaviour, Failure> {
    let (precision, least_exponent, extension) = match ty {
        Arithmetic::Half => (11, -14, Some("cl_khr_fp16")),
        Arithmetic::Double => (53, -1022, Some("cl_khr_fp64")),
        _ => (24, -126, None),
    };
    let number = |significand, exponent| nearest_float(ty.scalar_type(), significand, exponent);
    let sign = 1 << (ty.scalar_type().bits() - 1);
    // Three quarters of the step from 1 to the next number.
    let (one, nudge) = (number(1, 0), number(3, -precision - 1));
    // (1 + d)(1 - d) is 1 - d * d, which has too many bits for the type if d is 2 to the -shift.
    let shift = precision / 2 + 1;
    let [above_one, below_one] = [(1 << shift) + 1, (1 << shift) - 1].map(|it| number(it, -shift));
    let data =
        [one, nudge, number(1, least_exponent), number(1, -1), above_one, below_one, one | sign];

    let pragma = extension.map(|name| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
    let source = format!("{}typedef {} T;{PROBE}", pragma.unwrap_or_default(), ty.name());
    let results = driver.probe((&source, ""), 1, ty, &data)?;
    let (rounds_up, rounds_down) = (results[0] != one, results[1] != one | sign);
    Ok(Behaviour {
        rounding: match (rounds_up, rounds_down) {
            (true, true) => "nearest_even",
            (false, false) => "toward_zero",
            (true, false) => "toward_positive",
            (false, true) => "toward_negative",
        },
        flushes: results[2] == 0,
        contracts: results[3] == number(1, -2 * shift) | sign,
    })
}
