//! The names by which GitHub knows a line again after the lines above it have changed.
//!
//! Its upload action computes them too, and warns of any that differ from its own, so these are the
//! same: a polynomial hash of the first hundred characters from the start of the line that are not
//! blanks, and then how many lines so far have had that hash.

use std::collections::HashMap;

const HASHED_CHARACTERS: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = 0xFFFF;

/// One for each line.
pub fn of_lines(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|&at| at == 0 || units[at - 1] == u16::from(b'\n'));
    let mut seen = HashMap::new();
    let name = |start: usize| {
        let padded = units[start..].iter().chain(std::iter::repeat(&0)).take(HASHED_CHARACTERS);
        let hash =
            padded.fold(0, |hash: u64, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()));
        let count = seen.entry(hash).and_modify(|count| *count += 1).or_insert(1);
        format!("{hash:x}:{count}")
    };
    starts.map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_its_name_when_it_moves_or_is_indented() {
        assert_eq!(of_lines("a;\r\n\t b = 1;\r\n")[1], of_lines("b=1;\n")[0]);
        assert_ne!(of_lines("b=1;\n")[0], of_lines("b=2;\n")[0]);
        // The name that GitHub's action gives to the end of a file.
        assert_eq!(of_lines(""), ["c129715d7a2bc9a3:1"]);
    }
}
