//! Formats the output of `printf`: C99's conversions, and OpenCL's vectors.

mod directive;
mod number;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::types::{Arithmetic, ScalarType, Sign};
pub use directive::{Conversion, Directive, Piece, Radix, Style, pieces};

/// The greatest field width or precision.
pub const MAX_FIELD: usize = 16384;

/// The type of one argument after the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PrintfType {
    /// A scalar when `count` is 1, else a vector.
    Numbers {
        element: Arithmetic,
        count: u8,
    },
    Pointer,
}

/// Each holds the directive at fault, such as `%5d`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrintfError {
    #[error("'{0}' is not a conversion of OpenCL C")]
    Malformed(String),
    #[error("'{0}' has a width or a precision above {MAX_FIELD}")]
    FieldTooWide(String),
    #[error("'{0}' has no argument")]
    MissingArgument(String),
    #[error("'{0}' does not fit the type of its argument")]
    WrongType(String),
    #[error("the argument of '{0}' does not point to a string")]
    UnreadableString(String),
}

/// A variant of [`PrintfError`], before it has the directive's text.
type Fault = fn(String) -> PrintfError;

/// Appends the output of one call, or nothing if it fails. `components` holds the bits of every
/// argument's components, and `read_string` gives the bytes from an address up to a NUL.
pub fn format(
    format: &[u8],
    types: &[PrintfType],
    mut components: &[u64],
    read_string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
    out: &mut Vec<u8>,
) -> Result<(), PrintfError> {
    let mut arguments = types.iter().map_while(|&ty| {
        let (element, count) = match ty {
            PrintfType::Numbers { element, count } => (element, count),
            PrintfType::Pointer => (Arithmetic::ULong, 1),
        };
        Some((element, components.split_off(..usize::from(count))?))
    });
    let start = out.len();
    let written = pieces(format).try_for_each(|piece| match piece {
        Piece::Text(text) => {
            out.extend(text);
            Ok(())
        }
        Piece::Directive(directive, text) => convert(&directive, &mut arguments, read_string, out)
            .map_err(|fault| fault(String::from_utf8_lossy(text).into())),
        Piece::Invalid(error) => Err(error),
    });
    written.inspect_err(|_| out.truncate(start))
}

fn convert<'a>(
    directive: &Directive,
    arguments: &mut impl Iterator<Item = (Arithmetic, &'a [u64])>,
    read_string: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    let Some(conversion) = directive.conversion else {
        out.push(b'%');
        return Ok(());
    };
    let (element, components) = arguments.next().ok_or(PrintfError::MissingArgument as Fault)?;
    let wants_float = matches!(conversion, Conversion::Real(_));
    if components.len() != directive.components || element.is_float() != wants_float {
        return Err(PrintfError::WrongType);
    }
    for (index, &bits) in components.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let field = match conversion {
            Conversion::Real(style) => number::real(directive, style, as_double(element, bits)),
            Conversion::Integer(sign, radix) => {
                number::integer(directive, sign, radix, as_integer(directive, sign, element, bits))
            }
            Conversion::Character => Field::text(vec![bits as u8]),
            Conversion::Pointer => Field::text(format!("{bits:#x}").into()),
            Conversion::String if bits == 0 => Field::text(b"(null)".into()),
            Conversion::String => {
                let mut string = read_string(bits).ok_or(PrintfError::UnreadableString as Fault)?;
                string.truncate(directive.precision.unwrap_or(usize::MAX));
                Field::text(string)
            }
        };
        field.write(directive, out);
    }
    Ok(())
}

fn as_double(element: Arithmetic, bits: u64) -> f64 {
    match element {
        Arithmetic::Half => half::f16::from_bits(bits as u16).to_f64(),
        Arithmetic::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Converts an argument to the type that the directive names, as a cast would.
fn as_integer(directive: &Directive, sign: Sign, element: Arithmetic, bits: u64) -> i128 {
    let extend = |ty: ScalarType, sign, bits| match sign {
        Sign::Signed => i128::from(ty.sign_extend(bits)),
        Sign::Unsigned => i128::from(ty.truncate(bits)),
    };
    let unsized_type =
        if directive.components == 1 { ScalarType::I32 } else { element.scalar_type() };
    let value = extend(element.scalar_type(), element.sign(), bits);
    extend(directive.length.unwrap_or(unsized_type), sign, value as u64)
}

/// One converted value, before it is padded to its width.
struct Field {
    /// The sign and the base, which come before any padding with zeros.
    prefix: String,
    body: Vec<u8>,
    takes_zeros: bool,
}

impl Field {
    fn text(body: Vec<u8>) -> Self {
        Self { prefix: String::new(), body, takes_zeros: false }
    }

    fn write(self, directive: &Directive, out: &mut Vec<u8>) {
        let padding = directive.width.saturating_sub(self.prefix.len() + self.body.len());
        let (before, zeros, after) = if directive.has_flag(b'-') {
            (0, 0, padding)
        } else if directive.has_flag(b'0') && self.takes_zeros {
            (0, padding, 0)
        } else {
            (padding, 0, 0)
        };
        out.resize(out.len() + before, b' ');
        out.extend(self.prefix.bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend(self.body);
        out.resize(out.len() + after, b' ');
    }
}
