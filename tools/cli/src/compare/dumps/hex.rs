//! The text form of memory that Verilog's `$readmemh` reads and `$writememh` writes. A word's lowest
//! byte has the lowest address.

use std::fmt::Write;

/// `bytes` is a whole number of words.
pub fn write(bytes: &[u8], word_bytes: usize) -> String {
    let mut text = String::with_capacity(3 * bytes.len());
    for word in bytes.chunks(word_bytes) {
        word.iter().rev().for_each(|byte| _ = write!(text, "{byte:02x}"));
        text.push('\n');
    }
    text
}

/// Every one of `size` bytes must be given.
pub fn read(text: &str, word_bytes: usize, size: usize) -> Result<Vec<u8>, String> {
    let (mut bytes, mut is_given) = (vec![0; size], vec![false; size / word_bytes]);
    let (mut address, mut is_in_comment) = (0, false);
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let at = |cause: String| format!("line {number}: {cause}");
        for word in code_of(line, &mut is_in_comment).split_whitespace() {
            if let Some(digits) = word.strip_prefix('@') {
                address = usize::from_str_radix(digits, 16)
                    .map_err(|_| at(format!("'{word}' is not an address")))?;
                continue;
            }
            let words = is_given.len();
            *is_given
                .get_mut(address)
                .ok_or_else(|| at(format!("the memory has only {words} words")))? = true;
            let to = &mut bytes[address * word_bytes..][..word_bytes];
            to.fill(0);
            for (place, digit) in word.chars().rev().filter(|&it| it != '_').enumerate() {
                match (digit.to_digit(16), to.get_mut(place / 2)) {
                    (Some(value), Some(byte)) => *byte |= (value as u8) << (4 * (place % 2)),
                    (Some(_), None) => {
                        return Err(at(format!(
                            "'{word}' is longer than a word of {word_bytes} bytes"
                        )));
                    }
                    _ if "xXzZ".contains(digit) => {
                        return Err(at(format!("word {address} has unknown bits: {word}")));
                    }
                    _ => return Err(at(format!("'{word}' is not a hexadecimal number"))),
                }
            }
            address += 1;
        }
    }
    match is_given.iter().position(|&it| !it) {
        Some(missing) => Err(format!("word {missing} of {} is missing", is_given.len())),
        None => Ok(bytes),
    }
}

/// A line without its comments.
fn code_of(mut rest: &str, is_in_comment: &mut bool) -> String {
    let mut code = String::new();
    loop {
        if *is_in_comment {
            let Some((_, after)) = rest.split_once("*/") else { return code };
            (rest, *is_in_comment) = (after, false);
        }
        let before_line_comment = rest.split("//").next().unwrap_or_default();
        let Some(start) = before_line_comment.find("/*") else { return code + before_line_comment };
        code.extend([&rest[..start], " "]);
        (rest, *is_in_comment) = (&rest[start + 2..], true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_addresses_and_short_words_are_read() {
        let text = "\u{feff}// 0x0\r\n@1 0A_0b /* one\r\n two */ @0\r\n\r\n1";
        assert_eq!(read(text, 2, 4), Ok(vec![1, 0, 0xb, 0xa]));
        assert_eq!(write(&[1, 0, 0xb, 0xa], 2), "0001\n0a0b\n");
    }

    #[test]
    fn a_mistake_names_its_place() {
        assert_eq!(read("01\n0x", 1, 2).unwrap_err(), "line 2: word 1 has unknown bits: 0x");
        assert_eq!(read("01", 1, 2).unwrap_err(), "word 1 of 2 is missing");
        assert_eq!(read("1 2 3", 1, 2).unwrap_err(), "line 1: the memory has only 2 words");
    }
}
