use super::*;
use Arithmetic::*;

const STRING_ADDRESS: u64 = 0x1000;

/// Formats one argument, and gives the output or the error's message.
fn print(text: &str, ty: PrintfType, components: &[u64]) -> String {
    let mut out = b">".to_vec();
    let mut read_string = |address| (address == STRING_ADDRESS).then(|| b"hello".to_vec());
    match format(text.as_bytes(), &[ty], components, &mut read_string, &mut out) {
        Ok(()) => String::from_utf8(out.split_off(1)).unwrap(),
        Err(error) => {
            assert_eq!(out, b">");
            error.to_string()
        }
    }
}

fn numbers(text: &str, element: Arithmetic, values: &[i64]) -> String {
    let bits: Vec<_> =
        values.iter().map(|&value| element.scalar_type().truncate(value as u64)).collect();
    print(text, PrintfType::Numbers { element, count: bits.len() as u8 }, &bits)
}

#[test]
fn integers() {
    for (text, element, value, expected) in [
        ("[%5d]", Int, -42, "[  -42]"),
        ("[%-+5i]", Int, 42, "[+42  ]"),
        ("% 05d", Int, 42, " 0042"),
        ("%06.4d", Int, 42, "  0042"),
        ("[%.0u]", UInt, 0, "[]"),
        ("%#.0o", UInt, 0, "0"),
        ("%#o", UInt, 8, "010"),
        ("%#06X", UInt, 171, "0X00AB"),
        ("%#x", UInt, 0, "0"),
        ("%+u", Int, -1, "4294967295"),
        ("%hhd", Int, 200, "-56"),
        ("%ld", Long, i64::MIN, "-9223372036854775808"),
        ("%zu", ULong, -1, "18446744073709551615"),
        ("%d", ULong, 7, "7"),
        ("%3c%%", Int, 65, "  A%"),
    ] {
        assert_eq!(numbers(text, element, &[value]), expected, "{text}");
    }
}

#[test]
fn reals() {
    for (text, value, expected) in [
        ("%f", -0.0, "-0.000000"),
        ("%.0f", 2.5, "2"),
        ("%#.0f", 3.5, "4."),
        ("%+08.2lf", 1.125, "+0001.12"),
        ("%e", 9.999_999_9, "1.000000e+01"),
        ("%.0E", 2.5e-300, "2E-300"),
        ("%g", 100_000.0, "100000"),
        ("%g", 999_999.5, "1e+06"),
        ("%g", 0.000_125, "0.000125"),
        ("%#.3G", 0.000_01, "1.00E-05"),
        ("%.0g", 0.0, "0"),
        ("%a", 0.0, "0x0p+0"),
        ("%a", 0.1, "0x1.999999999999ap-4"),
        ("%.1A", 1.968_75, "0X2.0P+0"),
        ("%.1a", 1.031_25, "0x1.0p+0"),
        ("%010.2a", -8.0, "-0x1.00p+3"),
        ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ("%06F", f64::NEG_INFINITY, "  -INF"),
        ("%a", f64::NAN, "nan"),
    ] {
        assert_eq!(numbers(text, Double, &[value.to_bits() as i64]), expected, "{text}");
    }
}

#[test]
fn vectors_strings_and_pointers() {
    assert_eq!(numbers("%#5v2hhx", Char, &[-6, 1]), " 0xfa,  0x1");
    assert_eq!(numbers("%.1v3hf", Half, &[0x3C00, 0xC100, 0]), "1.0,-2.5,0.0");
    assert_eq!(numbers("%v2hlg", Float, &[0x3F00_0000, 0]), "0.5,0");
    assert_eq!(print("[%-4.2s]", PrintfType::Pointer, &[STRING_ADDRESS]), "[he  ]");
    assert_eq!(print("%p", PrintfType::Pointer, &[STRING_ADDRESS]), "0x1000");
}

#[test]
fn a_bad_call_prints_nothing_and_names_the_directive() {
    for (text, expected) in [
        ("%d and %5d", "'%5d' has no argument"),
        ("100%", "'%' is not a conversion of OpenCL C"),
        ("%n", "'%n' is not a conversion of OpenCL C"),
        ("%v5hld", "'%v5hld' is not a conversion of OpenCL C"),
        ("%v2hld", "'%v2hld' does not fit the type of its argument"),
        ("%f", "'%f' does not fit the type of its argument"),
        ("%s", "the argument of '%s' does not point to a string"),
        (
            "%.99999999999999999999d",
            "'%.99999999999999999999d' has a width or a precision above 16384",
        ),
    ] {
        assert_eq!(numbers(text, Int, &[1]), expected);
    }
    let widest = numbers(&format!("%.{MAX_FIELD}e"), Double, &[1]);
    assert_eq!(widest.len(), MAX_FIELD + "4.e-324".len());
}
