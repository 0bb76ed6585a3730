use refcl_builtins::types::Arithmetic::{self, Double, Float, Half, Int, Long, UInt, ULong};

use crate::syntax::literal::{character, number, string};

fn check(cases: &[(&str, Arithmetic, u64)]) {
    for &(text, ty, bits) in cases {
        let value = number(text, Double).unwrap().value;
        assert_eq!((value.ty, value.bits), (ty, bits), "{text}");
    }
}

#[test]
fn an_integer_has_the_first_type_that_fits() {
    check(&[
        ("0", Int, 0),
        ("017", Int, 15),
        ("0b101u", UInt, 5),
        ("0x1e", Int, 30),
        ("2147483648", Long, 1 << 31),
        ("0x80000000", UInt, 1 << 31),
        ("4294967296U", ULong, 1 << 32),
        ("1L", Long, 1),
        ("0xFFFFFFFFFFFFFFFFl", ULong, u64::MAX),
    ]);
}

#[test]
fn decimal_constants_round_once() {
    check(&[
        ("1.", Double, 1.0_f64.to_bits()),
        ("09.5e-1F", Float, 0.95_f32.to_bits().into()),
        ("1.00000005960464477539062500000000001f", Float, 0x3F80_0001),
        ("0.0h", Half, 0),
        (".1h", Half, 0x2E66),
        ("1.00048828125h", Half, 0x3C00),
        ("1.00048828125000000000000001h", Half, 0x3C01),
        ("1.00146484375h", Half, 0x3C02),
        ("1.00146484374999999999999999h", Half, 0x3C01),
        ("65519.999999999999999999h", Half, 0x7BFF),
        ("65520.0h", Half, 0x7C00),
        ("1e999h", Half, 0x7C00),
        ("2.98023223876953125e-8h", Half, 0),
        ("2.98023223876953125000001e-8h", Half, 1),
    ]);
}

#[test]
fn hexadecimal_constants_round_once() {
    check(&[
        ("0x1.fffffep127f", Float, f32::MAX.to_bits().into()),
        ("0x1.ffffffp127f", Float, f32::INFINITY.to_bits().into()),
        ("0x1.000001p0f", Float, 0x3F80_0000),
        ("0x1.00000100000000000000001p0f", Float, 0x3F80_0001),
        ("0x1p-150f", Float, 0),
        ("0x1.8p-150f", Float, 1),
        ("0x0.ffffffp-126f", Float, 0x0080_0000),
        ("0x.0000000000000000001p76", Double, 1.0_f64.to_bits()),
        ("0x1p-1074", Double, 1),
        ("0x1p-99999999999999999999", Double, 0),
        ("0x1.ffcp15h", Half, 0x7BFF),
    ]);
}

#[test]
fn malformed_numbers_are_errors() {
    for text in [
        "08",
        "0x",
        "0b2",
        "1f",
        "1uu",
        "1e",
        "1.0u",
        "0x1.0",
        "0x.p1",
        "1..2",
        "18446744073709551616",
    ] {
        assert!(number(text, Double).is_err(), "{text}");
    }
}

#[test]
fn escapes_give_bytes() {
    assert_eq!(string(r#""a\n\0\1012\x41\"\u00e9""#).unwrap().value, "a\n\0A2A\"é".as_bytes());
    assert!(string(r#""\x100""#).is_err());
    assert_eq!(character(r"'\xff'").unwrap().value.bits, 0xFFFF_FFFF);
    assert_eq!(character("'ab'").unwrap().value.bits, 0x6162);
    assert!(character("''").is_err());
}
