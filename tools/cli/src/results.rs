//! Prints what a buffer holds.

use std::io::{self, Write};

use refcl_builtins::printf::{self, PrintfType};
use refcl_builtins::types::Arithmetic;
use refcl_checks::coordinates;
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
        coordinates(&Vec::from_iter(element.slots(bytes.len()).map(|it| it.read(bytes))))
    };
    let elements = || bytes.chunks(element.size());
    let (count, end) = (elements().len(), NUMBERS_AT_EACH_END.div_ceil(element.width()));
    match print {
        Print::Never => Ok(()),
        Print::Summary if count > 2 * end => {
            let part =
                |start| Vec::from_iter(elements().skip(start).take(end).map(text)).join(", ");
            writeln!(out, "{name} = [{}, ..., {}] ({count} elements)", part(0), part(count - end))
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
                let number = dumped(slot.read(bytes), hexadecimal);
                writeln!(out, "  {name}{} = {number}", slot.subscript())?;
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
    let (mut text, double) =
        (Vec::new(), PrintfType::Numbers { element: Arithmetic::Double, count: 1 });
    printf::format(b"%g", &[double], &[value.to_bits()], &mut |_| None, &mut text)
        .expect("%g takes a double");
    String::from_utf8_lossy(&text).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_are_dumped_with_six_digits() {
        let texts = [0.0, 42.24, 100000.0, 999999.7, -0.00001234567].map(super::six_digits);
        assert_eq!(texts, ["0", "42.24", "100000", "1e+06", "-1.23457e-05"]);
    }
}
