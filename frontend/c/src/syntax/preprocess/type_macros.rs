//! The macros that clang predefines to describe its types, from which portable headers build
//! `stdint.h` and `float.h`. Each name is a subject and a property, as in `__UINT32_MAX__`.
//!
//! The values are clang's for a 64-bit device, except that `long long` and `intmax_t` have 64 bits
//! here. Nothing names the compiler itself, as `__clang__` would.

use refcl_builtins::capability::{Capability, Dialect};
use refcl_builtins::types::{Arithmetic, Sign};

/// The body of the macro of this name.
pub fn definition(name: &str, dialect: Dialect) -> Option<String> {
    if name == "_LP64" {
        return Some("1".into());
    }
    let name = name.strip_prefix("__")?.strip_suffix("__")?;
    let text = layout(name).or_else(|| float_property(name, dialect));
    text.map(String::from).or_else(|| integer_property(name))
}

/// The parameter and body of `__UINT64_C` or one of its kin.
pub fn constant_maker(name: &str) -> Option<String> {
    let subject = name.strip_prefix("__")?.strip_suffix("_C")?;
    Some(match suffix(integer_named(subject)?) {
        "" => "(c) c".into(),
        suffix => format!("(c) c##{suffix}"),
    })
}

fn layout(name: &str) -> Option<&'static str> {
    Some(match name {
        "LP64" | "LITTLE_ENDIAN" => "1",
        "BYTE_ORDER" | "ORDER_LITTLE_ENDIAN" => "1234",
        "ORDER_BIG_ENDIAN" => "4321",
        "ORDER_PDP_ENDIAN" => "3412",
        "CHAR_BIT" | "BOOL_WIDTH" => "8",
        "POINTER_WIDTH" => "64",
        "FLT_RADIX" => "2",
        "FLT_EVAL_METHOD" => "0",
        _ => match name.strip_prefix("SIZEOF_")? {
            "SHORT" => "2",
            "INT" | "FLOAT" | "WCHAR_T" | "WINT_T" => "4",
            "LONG" | "LONG_LONG" | "DOUBLE" | "POINTER" | "PTRDIFF_T" | "SIZE_T" => "8",
            _ => return None,
        },
    })
}

fn integer_named(subject: &str) -> Option<Arithmetic> {
    use Arithmetic::{Char, Int, Long, Short, UChar, UInt, ULong, UShort};
    Some(match subject {
        "SCHAR" => Char,
        "SHRT" => Short,
        "CHAR16" => UShort,
        "INT" | "WCHAR" | "WINT" | "SIG_ATOMIC" => Int,
        "CHAR32" => UInt,
        "LONG" | "LONG_LONG" | "LLONG" | "PTRDIFF" => Long,
        "SIZE" => ULong,
        _ => {
            let signed = subject.strip_prefix('U').unwrap_or(subject);
            let width = signed.strip_prefix("INT")?;
            let width =
                width.strip_prefix("_LEAST").or(width.strip_prefix("_FAST")).unwrap_or(width);
            let types = match width {
                "8" => [Char, UChar],
                "16" => [Short, UShort],
                "32" => [Int, UInt],
                "64" | "PTR" | "MAX" => [Long, ULong],
                _ => return None,
            };
            types[usize::from(signed != subject)]
        }
    })
}

fn integer_property(name: &str) -> Option<String> {
    let (subject, property) = match name.strip_suffix("_C_SUFFIX") {
        Some(subject) => (subject, "C_SUFFIX"),
        None => name.rsplit_once('_')?,
    };
    let ty = integer_named(subject)?;
    let (bits, is_signed) = (ty.scalar_type().bits(), ty.sign() == Sign::Signed);
    let (keyword, length_modifier) = match bits {
        8 => ("char", "hh"),
        16 => ("short", "h"),
        32 => ("int", ""),
        _ => ("long int", "l"),
    };
    Some(match (property, is_signed) {
        // In keywords, since a header may go on to define `uint` or `size_t` from it.
        ("TYPE", true) if bits == 8 => "signed char".into(),
        ("TYPE", true) => keyword.into(),
        ("TYPE", false) => format!("unsigned {keyword}"),
        ("WIDTH", _) => bits.to_string(),
        ("MAX", _) => format!("{}{}", u64::MAX >> (64 - bits + u32::from(is_signed)), suffix(ty)),
        ("C_SUFFIX", _) => suffix(ty).into(),
        ("FMTd" | "FMTi", true) | ("FMTo" | "FMTu" | "FMTx" | "FMTX", false) => {
            format!("\"{length_modifier}{}\"", &property["FMT".len()..])
        }
        _ => return None,
    })
}

/// What gives a constant the type that `ty` is promoted to.
fn suffix(ty: Arithmetic) -> &'static str {
    match ty {
        Arithmetic::UInt => "U",
        Arithmetic::Long => "L",
        Arithmetic::ULong => "UL",
        _ => "",
    }
}

/// Also serves OpenCL's own limits: `FLT_MAX` is `__FLT_MAX__`, and `HALF_MAX` is `__FLT16_MAX__`.
pub fn float_property(name: &str, dialect: Dialect) -> Option<&'static str> {
    let (subject, property) = name.split_once('_')?;
    let column = match subject {
        "FLT16" if dialect.capabilities.has(Capability::Fp16) => 0,
        "FLT" => 1,
        "DBL" if dialect.capabilities.has(Capability::Fp64) => 2,
        _ => return None,
    };
    let row = match property {
        "DIG" => ["3", "6", "15"],
        "DECIMAL_DIG" => ["5", "9", "17"],
        "MANT_DIG" => ["11", "24", "53"],
        "MAX_10_EXP" => ["4", "38", "308"],
        "MAX_EXP" => ["16", "128", "1024"],
        "MIN_10_EXP" => ["(-4)", "(-37)", "(-307)"],
        "MIN_EXP" => ["(-13)", "(-125)", "(-1021)"],
        "MAX" | "NORM_MAX" => ["0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"],
        "MIN" => ["0x1p-14h", "0x1p-126f", "0x1p-1022"],
        "DENORM_MIN" => ["0x1p-24h", "0x1p-149f", "0x1p-1074"],
        "EPSILON" => ["0x1p-10h", "0x1p-23f", "0x1p-52"],
        "HAS_DENORM" | "HAS_INFINITY" | "HAS_QUIET_NAN" => ["1"; 3],
        _ => return None,
    };
    Some(row[column])
}
