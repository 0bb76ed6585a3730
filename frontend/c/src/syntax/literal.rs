//! The values of numbers, character constants and strings. A floating constant is rounded once,
//! to nearest, straight to its own type.

use std::cmp::Ordering;

use refcl_builtins::eval::nearest_float;
use refcl_builtins::types::{Arithmetic, ScalarType};
pub use refcl_ir::Number;

/// A value, and what is doubtful about how it was written.
#[derive(Debug, PartialEq, Eq)]
pub struct Literal<T> {
    pub value: T,
    /// Its name and its text.
    pub warning: Option<(&'static str, String)>,
}

/// The error is a message for the user.
type Parsed<T> = Result<Literal<T>, String>;

/// `unsuffixed` is the type of a floating constant with no suffix.
pub fn number(text: &str, unsuffixed: Arithmetic) -> Parsed<Number> {
    let lowercase = text.to_ascii_lowercase();
    let (radix, body) = match lowercase.split_at_checked(2) {
        Some(("0x", body)) => (16, body),
        Some(("0b", body)) => (2, body),
        _ => (10, lowercase.as_str()),
    };
    let (whole, rest) = split_digits(body, radix.max(10));
    match (radix, rest.chars().next()) {
        (10, Some('.' | 'e')) | (16, Some('.' | 'p')) => floating(body, radix, unsuffixed),
        (10, _) if whole.starts_with('0') => integer(whole, 8, rest),
        _ => integer(whole, radix, rest),
    }
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|character: char| !character.is_digit(radix)).unwrap_or(text.len()))
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Parsed<Number> {
    let (is_unsigned, is_long) = match suffix {
        "" => (false, false),
        "u" => (true, false),
        "l" | "ll" => (false, true),
        "ul" | "lu" | "ull" | "llu" => (true, true),
        _ => return Err(format!("invalid suffix '{suffix}' on an integer constant")),
    };
    if digits.is_empty() {
        return Err("the integer constant has no digits".into());
    }
    if let Some(digit) = digits.chars().find(|digit| !digit.is_digit(radix)) {
        let base = if radix == 8 { "an octal" } else { "a binary" };
        return Err(format!("invalid digit '{digit}' in {base} constant"));
    }
    let bits = u64::from_str_radix(digits, radix)
        .map_err(|_| "the integer constant is too large for any integer type")?;
    let may_be_unsigned = is_unsigned || radix != 10;
    let candidates = [
        (Arithmetic::Int, i32::MAX as u64, !is_unsigned && !is_long),
        (Arithmetic::UInt, u32::MAX.into(), may_be_unsigned && !is_long),
        (Arithmetic::Long, i64::MAX as u64, !is_unsigned),
    ];
    let fitting = candidates.into_iter().find(|&(_, largest, allowed)| allowed && bits <= largest);
    let ty = fitting.map_or(Arithmetic::ULong, |(ty, ..)| ty);
    let warning = (fitting.is_none() && !may_be_unsigned)
        .then_some("the integer constant is too large for 'long', so it is unsigned")
        .map(|text| ("implicitly-unsigned-literal", text.into()));
    Ok(Literal { value: Number { ty, bits }, warning })
}

fn floating(body: &str, radix: u32, unsuffixed: Arithmetic) -> Parsed<Number> {
    let (whole, rest) = split_digits(body, radix);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |it| split_digits(it, radix));
    let (exponent, suffix) = match rest.strip_prefix(if radix == 16 { 'p' } else { 'e' }) {
        Some(rest) => split_exponent(rest)?,
        None if radix == 16 => {
            return Err("a hexadecimal floating constant needs an exponent".into());
        }
        None => (0, rest),
    };
    let ty = match suffix {
        "" => unsuffixed,
        "f" => Arithmetic::Float,
        "h" => Arithmetic::Half,
        "l" => Arithmetic::Double,
        _ => return Err(format!("invalid suffix '{suffix}' on a floating constant")),
    };
    let digits = [whole, fraction].concat();
    let no_digits = "the floating constant has no digits";
    if digits.is_empty() {
        return Err(no_digits.into());
    }
    let format = ty.scalar_type();
    let decimal = &body[..body.len() - suffix.len()];
    let bits = match ty {
        _ if radix == 16 => hexadecimal(&digits, exponent - 4 * fraction.len() as i64, format),
        Arithmetic::Float => decimal.parse::<f32>().map_err(|_| no_digits)?.to_bits().into(),
        Arithmetic::Half => decimal_half(decimal.parse().map_err(|_| no_digits)?, &digits),
        _ => decimal.parse::<f64>().map_err(|_| no_digits)?.to_bits(),
    };
    let is_lost = bits == 0 && digits.bytes().any(|digit| digit != b'0');
    let fault = if bits == nearest_float(format, 1, i64::MAX) {
        Some("large")
    } else {
        is_lost.then_some("small")
    };
    let text = |fault| format!("the floating constant is too {fault} for '{}'", ty.name());
    let warning = fault.map(|fault| ("literal-range", text(fault)));
    Ok(Literal { value: Number { ty, bits }, warning })
}

fn split_exponent(text: &str) -> Result<(i64, &str), String> {
    let (digits, suffix) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text), 10);
    if digits.is_empty() {
        return Err("the exponent has no digits".into());
    }
    let magnitude = i64::from(digits.parse().unwrap_or(i32::MAX));
    Ok((if text.starts_with('-') { -magnitude } else { magnitude }, suffix))
}

fn hexadecimal(digits: &str, mut exponent: i64, format: ScalarType) -> u64 {
    let mut significand = 0;
    for digit in digits.chars().filter_map(|digit| digit.to_digit(16)) {
        if significand >> 60 == 0 {
            significand = significand << 4 | u64::from(digit);
        } else {
            // Far below the last place, it matters only whether a digit is zero.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    nearest_float(format, significand, exponent)
}

/// The nearest double may lie exactly between two halves. Then the digits say on which side the
/// constant is. No such point is a power of ten, so comparing digits compares values.
fn decimal_half(nearest: f64, digits: &str) -> u64 {
    let exact = format!("{nearest:.60e}").replace('.', "");
    let side = digits.trim_matches('0').cmp(split_digits(&exact, 10).0.trim_matches('0'));
    let bits = nearest.to_bits();
    let significand = (bits & ((1 << 52) - 1) | 1 << 52) << 2;
    let nudged = match side {
        Ordering::Less => significand - 1,
        Ordering::Equal => significand,
        Ordering::Greater => significand + 1,
    };
    nearest_float(ScalarType::F16, nudged, (bits >> 52) as i64 - 1023 - 54)
}

/// `text` has its quotes.
pub fn character(text: &str) -> Parsed<Number> {
    let wide = text.strip_prefix('L');
    let Literal { value: bytes, mut warning } = string(wide.unwrap_or(text))?;
    let value = match bytes[..] {
        [] => return Err("empty character constant".into()),
        [byte] if wide.is_some() => i32::from(byte),
        [byte] => i32::from(byte as i8),
        _ => {
            warning = Some(("multichar", "multi-character character constant".into()));
            bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))
        }
    };
    Ok(Literal { value: Number { ty: Arithmetic::Int, bits: u64::from(value as u32) }, warning })
}

/// `text` has its quotes.
pub fn string(text: &str) -> Parsed<Vec<u8>> {
    let mut rest = &text[1..text.len() - 1];
    let mut value = Vec::with_capacity(rest.len());
    let mut warning = text.contains(char::REPLACEMENT_CHARACTER).then(|| {
        let text = "this holds a byte that is not UTF-8, which is read as U+FFFD; write it as an \
                    escape, such as '\\351'";
        ("invalid-source-encoding", text.into())
    });
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.extend(plain.bytes());
        let mut characters = escape.chars();
        let letter = characters.next().unwrap_or('\\');
        rest = characters.as_str();
        let character = match letter {
            '0'..='7' | 'x' => {
                let code;
                (code, rest) = match letter {
                    'x' => escape_code(rest, 16, usize::MAX)?,
                    _ => escape_code(escape, 8, 3)?,
                };
                value.push(u8::try_from(code).map_err(|_| OUT_OF_RANGE)?);
                continue;
            }
            'u' | 'U' => {
                let code;
                (code, rest) = escape_code(rest, 16, if letter == 'u' { 4 } else { 8 })?;
                char::from_u32(code).ok_or(OUT_OF_RANGE)?
            }
            'a' => '\x07',
            'b' => '\x08',
            'e' => '\x1B',
            'f' => '\x0C',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0B',
            '\\' | '\'' | '"' | '?' | '%' => letter,
            _ => {
                let text = format!("unknown escape sequence '\\{letter}'");
                warning = Some(("unknown-escape-sequence", text));
                letter
            }
        };
        value.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    value.extend(rest.bytes());
    Ok(Literal { value, warning })
}

const OUT_OF_RANGE: &str = "the escape sequence is out of range";

fn escape_code(text: &str, radix: u32, max_digits: usize) -> Result<(u32, &str), &'static str> {
    let digits = text.chars().take(max_digits).take_while(|digit| digit.is_digit(radix)).count();
    if digits == 0 {
        return Err("the escape sequence has no digits");
    }
    let (digits, rest) = text.split_at(digits);
    Ok((u32::from_str_radix(digits, radix).map_err(|_| OUT_OF_RANGE)?, rest))
}
