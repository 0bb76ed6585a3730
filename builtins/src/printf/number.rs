//! The digits of integers and floating-point numbers, which round to nearest even.

use super::Field;
use super::directive::{Directive, Radix, Style};
use crate::types::Sign;

const DEFAULT_PRECISION: usize = 6;

pub(super) fn integer(directive: &Directive, sign: Sign, radix: Radix, value: i128) -> Field {
    let magnitude = value.unsigned_abs();
    let digits = match radix {
        _ if magnitude == 0 => String::new(),
        Radix::Octal => format!("{magnitude:o}"),
        Radix::Decimal => format!("{magnitude}"),
        Radix::Hexadecimal => format!("{magnitude:x}"),
    };
    let mut least_digits = directive.precision.unwrap_or(1);
    let mut prefix = if sign == Sign::Signed { sign_text(directive, value < 0) } else { "" };
    match radix {
        _ if !directive.has_flag(b'#') => {}
        Radix::Octal => least_digits = least_digits.max(digits.len() + 1),
        Radix::Hexadecimal if magnitude != 0 => prefix = "0x",
        _ => {}
    }
    let body = format!("{digits:0>least_digits$}");
    in_case(directive, prefix.into(), body, directive.precision.is_none())
}

pub(super) fn real(directive: &Directive, style: Style, value: f64) -> Field {
    let mut prefix = sign_text(directive, value.is_sign_negative()).to_owned();
    if !value.is_finite() {
        return in_case(
            directive,
            prefix,
            if value.is_nan() { "nan" } else { "inf" }.into(),
            false,
        );
    }
    let (magnitude, keeps_point) = (value.abs(), directive.has_flag(b'#'));
    let precision = directive.precision.unwrap_or(DEFAULT_PRECISION);
    let (mut digits, exponent) = match style {
        Style::Fixed => (format!("{magnitude:.precision$}"), String::new()),
        Style::Scientific => {
            let (digits, exponent) = scientific(magnitude, precision);
            (digits, decimal_exponent(exponent))
        }
        Style::General => general(magnitude, precision.max(1), keeps_point),
        Style::Hexadecimal => {
            prefix += "0x";
            hexadecimal(magnitude, directive.precision)
        }
    };
    if keeps_point && !digits.contains('.') {
        digits.push('.');
    }
    in_case(directive, prefix, digits + &exponent, true)
}

fn sign_text(directive: &Directive, is_negative: bool) -> &'static str {
    match is_negative {
        true => "-",
        false if directive.has_flag(b'+') => "+",
        false if directive.has_flag(b' ') => " ",
        false => "",
    }
}

fn in_case(
    directive: &Directive,
    mut prefix: String,
    mut body: String,
    takes_zeros: bool,
) -> Field {
    if directive.is_upper_case {
        prefix.make_ascii_uppercase();
        body.make_ascii_uppercase();
    }
    Field { prefix, body: body.into(), takes_zeros }
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is an integer"))
}

fn decimal_exponent(exponent: i32) -> String {
    format!("e{exponent:+03}")
}

fn general(magnitude: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(magnitude, significant - 1);
    let (digits, exponent) = if (-4..significant as i32).contains(&exponent) {
        let decimals = (significant as i32 - 1 - exponent) as usize;
        (format!("{magnitude:.decimals$}"), String::new())
    } else {
        (digits, decimal_exponent(exponent))
    };
    (if keeps_zeros { digits } else { without_trailing_zeros(&digits) }, exponent)
}

fn without_trailing_zeros(digits: &str) -> String {
    match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').into(),
        false => digits.into(),
    }
}

/// The first digit is the leading bit of the `double`, or 2 after rounding carries into it.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_BITS: usize = 52;
    const FRACTION_DIGITS: usize = FRACTION_BITS / 4;
    let bits = magnitude.to_bits();
    let biased = bits >> FRACTION_BITS;
    let exponent = if bits == 0 { 0 } else { biased.max(1) as i64 - 1023 };
    let significand = (bits % (1 << FRACTION_BITS)) | (u64::from(biased != 0) << FRACTION_BITS);

    let kept = precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    let last_place = 1u64 << (4 * (FRACTION_DIGITS - kept));
    // Exact until it is rounded, as the divisor is a power of two.
    let rounded = (significand as f64 / last_place as f64).round_ties_even() as u64;
    let mut digits = format!("{rounded:0width$x}", width = kept + 1);
    if kept > 0 {
        digits.insert(1, '.');
    }
    let digits = match precision {
        Some(precision) => digits + &"0".repeat(precision - kept),
        None => without_trailing_zeros(&digits),
    };
    (digits, format!("p{exponent:+}"))
}
