//! A quick, seeded part of the check against MPFR.

use refcl_builtins::types::ScalarType;
use refcl_oracle::{FUNCTIONS, Function, Judge, check_sample};

fn assert_correctly_rounded(ty: ScalarType) {
    for function in FUNCTIONS.map(|name| Function { name, ty }) {
        let report = check_sample(function, Judge::Mpfr, 4000, 0);
        assert_eq!(report.wrong, 0, "{function}: {report}");
    }
}

#[test]
fn half_functions_are_correctly_rounded() {
    assert_correctly_rounded(ScalarType::F16);
}

#[test]
fn float_functions_are_correctly_rounded() {
    assert_correctly_rounded(ScalarType::F32);
}

#[test]
fn double_functions_are_correctly_rounded() {
    assert_correctly_rounded(ScalarType::F64);
}
