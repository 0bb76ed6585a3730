//! Compares a constant format of `printf` with the arguments of the call.

use refcl_builtins::printf::{Conversion, Directive, Piece, Radix, pieces};
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};

use super::Checker;
use super::tree::Expr;
use super::types::Type;

/// A longer format is not checked, as a program could pass one variable to any number of calls.
const MAX_FORMAT_BYTES: usize = 4096;

impl Checker<'_> {
    /// `arguments` start with the format, and have not been promoted.
    pub(super) fn check_printf(&mut self, arguments: &[Expr]) {
        let Some((format, mut values)) = arguments.split_first() else { return };
        let Some(text) = self.format_text(format) else { return };
        for piece in pieces(&text) {
            let (directive, written) = match piece {
                Piece::Text(_) => continue,
                Piece::Directive(directive, written) => {
                    (directive, String::from_utf8_lossy(written))
                }
                // Nobody knows which arguments the rest would take.
                Piece::Invalid(error) => {
                    let name = "format-invalid-specifier";
                    return self.diagnostics.warning(name, format.location, error.to_string());
                }
            };
            let Some(conversion) = directive.conversion else { continue };
            let Some(value) = values.split_off_first() else {
                let message = format!("'{written}' has no argument");
                let name = "format-insufficient-args";
                return self.diagnostics.warning(name, format.location, message);
            };
            if let Some(part) = meaningless_part(&directive, conversion) {
                let message = format!("{part} has no meaning in '{written}'");
                self.diagnostics.warning("format", format.location, message);
            } else if !self.prints(&directive, conversion, value.ty) {
                let advice = directive_for(value.ty, conversion).map(|it| format!("; use '{it}'"));
                let (found, advice) = (self.quote(value.ty), advice.unwrap_or_default());
                let message = format!("'{written}' cannot print a value of type {found}{advice}");
                self.diagnostics.warning("format", value.location, message);
            }
        }
        if let Some(extra) = values.first() {
            let message = "the format has no conversion for this argument";
            self.diagnostics.warning("format-extra-args", extra.location, message);
        }
    }

    fn format_text(&self, format: &Expr) -> Option<Vec<u8>> {
        let bytes = self.constant_bytes(format)?.iter().take(MAX_FORMAT_BYTES + 1);
        let text: Vec<_> = bytes.copied().take_while(|&byte| byte != 0).collect();
        (text.len() <= MAX_FORMAT_BYTES).then_some(text)
    }

    /// The sign does not matter, since both kinds of integer are passed alike.
    fn prints(&self, directive: &Directive, conversion: Conversion, ty: Type) -> bool {
        let (element, count) = match (conversion, ty.as_numbers()) {
            (Conversion::Pointer, _) => return ty.is_pointer(),
            (Conversion::String, _) => {
                let pointee = self.types().pointee(ty).and_then(Type::as_scalar);
                return matches!(pointee, Some(Arithmetic::Char | Arithmetic::UChar));
            }
            (_, Some(numbers)) => numbers,
            (_, None) => return false,
        };
        let is_real = matches!(conversion, Conversion::Real(_));
        // With no length, the directive takes what a scalar is promoted to.
        let promoted = if is_real { ScalarType::I64 } else { ScalarType::I32 };
        let (wanted, found) = (directive.length.unwrap_or(promoted), element.scalar_type());
        let sizes_agree = match count {
            1 => is_real || wanted.bytes().max(4) == found.bytes().max(4),
            _ => wanted.bytes() == found.bytes(),
        };
        usize::from(count) == directive.components && element.is_float() == is_real && sizes_agree
    }
}

/// The part of a directive that its conversion leaves undefined, if there is one.
fn meaningless_part(directive: &Directive, conversion: Conversion) -> Option<&'static str> {
    use Conversion::{Character, Integer, Pointer, Real};
    let is_number = matches!(conversion, Integer(..) | Real(_));
    let is_signed = matches!(conversion, Integer(Sign::Signed, _) | Real(_));
    let has_other_form = is_number && !matches!(conversion, Integer(_, Radix::Decimal));
    let is_vector = directive.components > 1;
    // `hl` is for vectors only.
    let takes_length = match conversion {
        Integer(..) => is_vector || directive.length != Some(ScalarType::I32),
        Real(_) => is_vector && directive.length != Some(ScalarType::I8),
        _ => false,
    };
    let parts = [
        ("the vector size", is_vector, is_number),
        ("the length", directive.length.is_some(), takes_length),
        (
            "the precision",
            directive.precision.is_some(),
            !matches!(conversion, Character | Pointer),
        ),
        ("the flag '+'", directive.has_flag(b'+'), is_signed),
        ("the flag ' '", directive.has_flag(b' '), is_signed),
        ("the flag '#'", directive.has_flag(b'#'), has_other_form),
        ("the flag '0'", directive.has_flag(b'0'), is_number),
    ];
    let meaningless =
        parts.into_iter().find(|&(_, is_given, has_meaning)| is_given && !has_meaning);
    meaningless.map(|(part, ..)| part)
}

/// A directive that prints this type, in the radix that the program chose.
fn directive_for(ty: Type, chosen: Conversion) -> Option<String> {
    let Some((element, count)) = ty.as_numbers() else {
        return ty.is_pointer().then(|| "%p".into());
    };
    let letter = match (chosen, element.sign()) {
        _ if element.is_float() => 'f',
        (Conversion::Integer(_, Radix::Hexadecimal), _) => 'x',
        (Conversion::Integer(_, Radix::Octal), _) => 'o',
        (_, Sign::Signed) => 'd',
        (_, Sign::Unsigned) => 'u',
    };
    let length = match (element.scalar_type().bytes(), count) {
        (8, 1) if !element.is_float() => "l",
        (_, 1) => return Some(format!("%{letter}")),
        (1, _) => "hh",
        (2, _) => "h",
        (4, _) => "hl",
        _ => "l",
    };
    let vector = if count > 1 { format!("v{count}") } else { String::new() };
    Some(format!("%{vector}{length}{letter}"))
}
