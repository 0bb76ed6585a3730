use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_simd::{CHUNK, Isa, Link, MAX_LANES, Register, Registers, Stretch};

use crate::compute::{awkward_bits, definitions, every_operation, get};
use crate::{random_mask, register};

/// Registers 1 and 2 vary, and 3 repeats. The running value starts as register 0.
fn operand(index: usize) -> Register {
    Register::at(index * MAX_LANES * 8, index == 3).unwrap()
}

fn check(link: Link, op: ScalarOp, expected: impl Fn([u64; 4]) -> u64) {
    let ty: ScalarType = op.result_type();
    let mut random = fastrand::Rng::with_seed(1);
    let mut registers = Registers::new(5 * MAX_LANES * 8);
    let repeated = awkward_bits(&mut random, ty);
    registers.splat(operand(3), ty, repeated);
    for (index, lane) in (0..3).flat_map(|index| (0..MAX_LANES).map(move |lane| (index, lane))) {
        registers.set(operand(index), ty, lane, awkward_bits(&mut random, ty));
    }
    let makes_nans =
        matches!(op, ScalarOp::Float(op, _) if op != FloatOp::Neg && op != FloatOp::Abs);
    let mut links = vec![Link::Load(operand(0)), link];
    links.extend(makes_nans.then_some(Link::Canonical));
    links.push(Link::Store(register(4)));
    for isa in Isa::available().filter(|&isa| isa != Isa::PORTABLE) {
        let mask = random_mask(&mut random, MAX_LANES - CHUNK);
        registers.lanes_mut::<u64>(register(4)).fill(0x5555_5555_5555_5555);
        Stretch::new(isa, ty.bytes(), &links).unwrap().run(&mut registers, &mask);
        for lane in mask.lanes() {
            let [r, a, b] = [0, 1, 2].map(|index| get(&registers, index, ty, lane));
            let inputs = [r, a, b, repeated];
            assert_eq!(
                get(&registers, 4, ty, lane),
                expected(inputs),
                "{link:?} {isa:?} {inputs:x?}"
            );
        }
        assert_eq!(get(&registers, 4, ty, MAX_LANES - 1) as u8, 0x55);
    }
}

fn operations() -> Vec<ScalarOp> {
    every_operation().into_iter().filter(|&op| Link::element_bytes(op).is_some()).collect()
}

#[test]
fn operations_equal_softfloat_wherever_the_running_value_is() {
    let mut checked = 0;
    for (op, choice) in operations().into_iter().flat_map(|op| (0..64).map(move |it| (op, it))) {
        let indices: [usize; 3] = [choice % 4, choice / 4 % 4, choice / 16];
        let operands = indices.map(|index| (index != 0).then(|| operand(index)));
        let link = Link::Apply { op, operands };
        if link.is_supported() && indices[op.operand_types().len()..].iter().all(|&it| it == 0) {
            let [_, definition] = definitions(op);
            check(link, op, |inputs| definition.call(indices.map(|index| inputs[index])));
            checked += 1;
        }
    }
    assert!(checked > 200);
}

#[test]
fn accumulating_equals_its_two_operations() {
    let mut checked = 0;
    for (inner, outer) in operations()
        .into_iter()
        .flat_map(|it| operations().into_iter().map(move |outer| (it, outer)))
    {
        for (swapped, [a, b]) in [(false, [1, 2]), (true, [1, 3]), (false, [3, 2])] {
            let link = Link::Accumulate { inner, outer, swapped, operands: [a, b].map(operand) };
            if link.is_supported() && inner.result_type() == outer.result_type() {
                let ([_, first], [_, second]) = (definitions(inner), definitions(outer));
                check(link, outer, |inputs| {
                    let between = first.call([inputs[a], inputs[b], 0]);
                    second.call(if swapped {
                        [inputs[0], between, 0]
                    } else {
                        [between, inputs[0], 0]
                    })
                });
                checked += 1;
            }
        }
    }
    assert!(checked > 60);
}
