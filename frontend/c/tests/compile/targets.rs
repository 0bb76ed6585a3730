//! What changes with the device.

use refcl_builtins::capability::{Capabilities, Capability};
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::PerFloat;
use refcl_builtins::types::ScalarType;
use refcl_frontend::Target;
use refcl_ir::{Assertion, Op};

use crate::{errors, module};

fn count(op: &Op, text: &str, target: &Target) -> usize {
    let module = module(text, target);
    let insts = module.functions.values().flat_map(|function| function.insts.values());
    insts.filter(|inst| inst.op == *op).count()
}

#[test]
fn products_are_fused_only_where_the_device_and_the_pragma_allow() {
    let text = "float f(float a, float b) {
        a -= a * b;
        {
            #pragma OPENCL FP_CONTRACT OFF
            a = a * b + b;
        }
        float product = a * b;
        return product + (a * b - b);
    }";
    let fma = Op::Scalar(ScalarOp::Float(FloatOp::Fma, ScalarType::F32));
    assert_eq!(count(&fma, text, &Target::default()), 0);
    assert_eq!(
        count(&fma, text, &Target { contract: PerFloat::all(true), ..Target::default() }),
        2
    );
}

#[test]
fn an_option_or_a_pragma_of_clangs_overrules_the_device() {
    let fma = Op::Scalar(ScalarOp::Float(FloatOp::Fma, ScalarType::F32));
    for (first_line, contract, expected) in [
        ("// options: -ffp-contract=off", true, 0),
        ("// options: -ffp-contract=on", false, 1),
        ("// options: -ffp-contract=off -ffp-contract=fast", false, 1),
        ("#pragma clang fp contract(off)", true, 0),
    ] {
        let text = format!("{first_line}\nfloat f(float a) {{ return a * a + a; }}");
        assert_eq!(
            count(&fma, &text, &Target { contract: PerFloat::all(contract), ..Target::default() }),
            expected
        );
    }
}

#[test]
fn only_signed_arithmetic_is_asserted_to_fit() {
    let text = "uint f(int a, uint b) { return (-a * a / a << 1) + b * b; }";
    let fits = Op::Assert(Assertion::NoSignedOverflow);
    assert_eq!(count(&fits, text, &Target::default()), 0);
    assert_eq!(
        count(&fits, text, &Target { assert_no_signed_overflow: true, ..Target::default() }),
        3
    );
}

#[test]
fn a_type_that_the_device_lacks_names_its_extension() {
    let capabilities = Capabilities::ALL.without(Capability::Fp16).without(Capability::Fp64);
    let target = Target { capabilities, ..Target::default() };
    assert!(errors("double2 f(void);", &target).contains("'double2' needs cl_khr_fp64"));
    assert!(errors("float f(half *p) { return *p; }", &target).contains("needs cl_khr_fp16"));
    module("float f(half *p) { return vload_half(0, p + 1); }", &target);
}
