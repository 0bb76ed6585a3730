//! Parses a format. A directive is `%`, flags, width, precision, vector size, length and conversion.

use super::{Fault, MAX_FIELD, PrintfError};
use crate::types::{ScalarType, Sign};

/// Splits a format into the text that is copied as it is, and the directives between.
pub fn pieces(mut format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let start = format;
        if !take(&mut format, b"%") {
            let text = take_while(&mut format, |&byte| byte != b'%');
            return (!text.is_empty()).then_some(Piece::Text(text));
        }
        let parsed = Directive::parse(&mut format);
        let text = &start[..start.len() - format.len()];
        Some(match parsed {
            Ok(directive) => Piece::Directive(directive, text),
            Err(fault) => Piece::Invalid(fault(String::from_utf8_lossy(text).into())),
        })
    })
}

pub enum Piece<'a> {
    Text(&'a [u8]),
    /// With its text, from the `%` on.
    Directive(Directive<'a>, &'a [u8]),
    Invalid(PrintfError),
}

pub struct Directive<'a> {
    flags: &'a [u8],
    pub width: usize,
    pub precision: Option<usize>,
    pub components: usize,
    /// The integer type that the length modifier names.
    pub length: Option<ScalarType>,
    /// None for `%%`.
    pub conversion: Option<Conversion>,
    pub is_upper_case: bool,
}

#[derive(Clone, Copy)]
pub enum Conversion {
    Integer(Sign, Radix),
    Real(Style),
    Character,
    String,
    Pointer,
}

#[derive(Clone, Copy)]
pub enum Radix {
    Octal,
    Decimal,
    Hexadecimal,
}

#[derive(Clone, Copy)]
pub enum Style {
    Fixed,
    Scientific,
    General,
    Hexadecimal,
}

/// Longer modifiers come before those that they begin with.
const LENGTHS: [(&[u8], ScalarType); 8] = [
    (b"hh", ScalarType::I8),
    (b"hl", ScalarType::I32),
    (b"h", ScalarType::I16),
    (b"ll", ScalarType::I64),
    (b"l", ScalarType::I64),
    (b"j", ScalarType::I64),
    (b"z", ScalarType::I64),
    (b"t", ScalarType::I64),
];

impl<'a> Directive<'a> {
    /// Consumes what follows a `%`.
    fn parse(rest: &mut &'a [u8]) -> Result<Self, Fault> {
        let flags = take_while(rest, |byte| b"-+ #0".contains(byte));
        let width = take_number(rest);
        let precision = take(rest, b".").then(|| take_number(rest));
        let vector = take(rest, b"v").then(|| take_number(rest));
        let length = LENGTHS.into_iter().find_map(|(text, ty)| take(rest, text).then_some(ty));
        let letter = *rest.split_off_first().ok_or(PrintfError::Malformed as Fault)?;
        let conversion = match letter {
            b'%' => None,
            b'd' | b'i' => Some(Conversion::Integer(Sign::Signed, Radix::Decimal)),
            b'u' => Some(Conversion::Integer(Sign::Unsigned, Radix::Decimal)),
            b'o' => Some(Conversion::Integer(Sign::Unsigned, Radix::Octal)),
            b'x' | b'X' => Some(Conversion::Integer(Sign::Unsigned, Radix::Hexadecimal)),
            b'f' | b'F' => Some(Conversion::Real(Style::Fixed)),
            b'e' | b'E' => Some(Conversion::Real(Style::Scientific)),
            b'g' | b'G' => Some(Conversion::Real(Style::General)),
            b'a' | b'A' => Some(Conversion::Real(Style::Hexadecimal)),
            b'c' => Some(Conversion::Character),
            b's' => Some(Conversion::String),
            b'p' => Some(Conversion::Pointer),
            _ => return Err(PrintfError::Malformed),
        };
        if !matches!(vector, None | Some(2 | 3 | 4 | 8 | 16)) {
            return Err(PrintfError::Malformed);
        }
        if width.max(precision.unwrap_or(0)) > MAX_FIELD {
            return Err(PrintfError::FieldTooWide);
        }
        let (components, is_upper_case) = (vector.unwrap_or(1), letter.is_ascii_uppercase());
        Ok(Self { flags, width, precision, components, length, conversion, is_upper_case })
    }

    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }
}

fn take(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn take_while<'a>(rest: &mut &'a [u8], belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| belongs(byte)).count());
    taken
}

/// No digits mean 0.
fn take_number(rest: &mut &[u8]) -> usize {
    let append = |number: usize, digit: &u8| {
        number.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
    };
    take_while(rest, u8::is_ascii_digit).iter().fold(0, append)
}
