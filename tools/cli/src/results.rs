//! Prints what a buffer holds.

use std::io::{self, Write};

use refcl_launch::{Binding, Number, Print};

/// A summary shows this many numbers from each end of a long buffer.
const NUMBERS_AT_EACH_END: usize = 16;

pub fn print(
    out: &mut impl Write,
    binding: &Binding,
    bytes: &[u8],
    print: Print,
) -> io::Result<()> {
    let Binding { name, element, .. } = binding;
    let text = |bytes: &[u8]| {
        let numbers: Vec<_> =
            element.slots(bytes.len()).map(|it| it.read(bytes).to_string()).collect();
        if element.width() == 1 { numbers.concat() } else { format!("({})", numbers.join(", ")) }
    };
    let elements = || bytes.chunks(element.size());
    let (count, end) = (elements().len(), NUMBERS_AT_EACH_END.div_ceil(element.width()));
    match print {
        Print::Never => Ok(()),
        Print::Summary if count > 2 * end => {
            let first: Vec<_> = elements().take(end).map(text).collect();
            let last: Vec<_> = elements().skip(count - end).map(text).collect();
            writeln!(
                out,
                "{name} = [{}, ..., {}] ({count} elements)",
                first.join(", "),
                last.join(", ")
            )
        }
        Print::Summary | Print::All => {
            write!(out, "{name} = [")?;
            for (index, bytes) in elements().enumerate() {
                write!(out, "{}{}", if index == 0 { "" } else { ", " }, text(bytes))?;
            }
            writeln!(out, "]")
        }
        Print::Dump { hexadecimal } => {
            writeln!(out, "\nArgument '{name}': {} bytes", bytes.len())?;
            for slot in element.slots(bytes.len()) {
                writeln!(
                    out,
                    "  {name}{} = {}",
                    slot.subscript(),
                    dumped(slot.read(bytes), hexadecimal)
                )?;
            }
            writeln!(out)
        }
    }
}

/// As text, since JSON has no NaN and many readers round long integers.
pub fn number_json(number: Number) -> serde_json::Value {
    serde_json::json!({ "value": number.to_string(), "bits": number.hexadecimal() })
}

/// As Oclgrind prints it, so that the two outputs can be compared with `diff`.
fn dumped(number: Number, hexadecimal: bool) -> String {
    match number.to_f64() {
        _ if hexadecimal => format!("0x{}", number.hexadecimal()[2..].to_uppercase()),
        value if number.ty.is_float() && value.is_finite() => six_digits(value),
        _ => number.to_string(),
    }
}

/// C's `%g`.
fn six_digits(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    let (digits, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    match exponent.parse().expect("an exponent is a number") {
        exponent @ -4..=5 => trimmed(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_are_dumped_with_six_digits() {
        let texts = [0.0, 42.24, 100000.0, 999999.7, -0.00001234567].map(super::six_digits);
        assert_eq!(texts, ["0", "42.24", "100000", "1e+06", "-1.23457e-05"]);
    }
}
