//! Splits build options into words, and joins words into build options.
//!
//! The specification says only that a folder may stand in double quotes. These rules are what PoCL
//! and Intel's runtime do where they agree. They are not a shell's: `#` and `'` are plain text.
//!
//! - White space separates words, except between double quotes, which are dropped.
//! - A backslash before `"`, `\` or a space stands for that character, as in Intel's runtime. Any
//!   other backslash is kept, so `C:\include` and `'\n'` need no care. So is one that ends a
//!   folder's name: before a space and the next option, or before a quote that must be the closing one.
//! - Outside double quotes a character constant is kept whole, even `'\\'`, `'"'` and `' '`.

use super::OptionsError;

pub(super) fn split(text: &str) -> Result<Vec<String>, OptionsError> {
    split_with(text, false).or_else(|_| split_with(text, true))
}

/// `ends_folders` says that a backslash does not hide a quote that ends a word.
fn split_with(text: &str, ends_folders: bool) -> Result<Vec<String>, OptionsError> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        // How many bytes come next, and which of them belong to the word.
        let (length, kept) = match rest {
            [space, ..] if space.is_ascii_whitespace() && !is_quoted => {
                words.extend(word.take());
                rest = &rest[1..];
                continue;
            }
            [b'"', ..] => {
                is_quoted = !is_quoted;
                (1, 0..0)
            }
            [b'\\', b' ', after @ ..]
                if !is_quoted && matches!(after.trim_ascii_start(), [] | [b'-', ..]) =>
            {
                (1, 0..1)
            }
            [b'\\', b'"'] | [b'\\', b'"', b' ', ..] if ends_folders && is_quoted => (1, 0..1),
            [b'\\', b'"' | b'\\' | b' ', ..] => (2, 1..2),
            [b'\'', b'\\', _, b'\'', ..] if !is_quoted => (4, 0..4),
            [b'\'', inner, b'\'', ..] if !is_quoted && *inner != b'\\' => (3, 0..3),
            _ => {
                let length = text.ceil_char_boundary(start + 1) - start;
                (length, 0..length)
            }
        };
        word.get_or_insert_default().push_str(&text[start..][kept]);
        rest = &rest[length..];
    }
    words.extend(word);
    if is_quoted { Err(OptionsError::UnclosedQuote) } else { Ok(words) }
}

/// The options that split into exactly these words.
pub fn join_options(words: &[String]) -> String {
    let quoted = |word: &String| {
        let is_special = |c: char| c.is_ascii_whitespace() || c == '"' || c == '\\';
        // A leading apostrophe could close a character constant that the word before it opens.
        match word.is_empty() || word.starts_with('\'') || word.contains(is_special) {
            true => format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"")),
            false => word.clone(),
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// Rewrites the options of a version 1 file so that they mean what they did. Those were split as a
/// shell would split them, and a definition went on past a line break.
pub fn options_of_version_1(text: &str) -> String {
    let Some(words) = shlex::split(text) else { return text.into() };
    let words: Vec<_> = words.iter().map(|word| word.replace(['\n', '\r'], " ")).collect();
    if split(text).is_ok_and(|today| today == words) { text.into() } else { join_options(&words) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_as_other_drivers_split_them() {
        let cases: [(&str, &[&str]); _] = [
            ("-D N='1'\t-DM='\\n'\r\n-w", &["-D", "N='1'", r"-DM='\n'", "-w"]),
            (
                r#"-Da='\\' -Db='"' -Dc=' ' -Dd='\''"#,
                &[r"-Da='\\'", "-Db='\"'", "-Dc=' '", r"-Dd='\''"],
            ),
            ("-I /home/o'brien -I /home/d'é", &["-I", "/home/o'brien", "-I", "/home/d'é"]),
            (r"-I C:\inc\ -DN=2", &["-I", r"C:\inc\", "-DN=2"]),
            (r#"-I "C:\a b\" -I "D:\" -I "E:\""#, &["-I", r"C:\a b\", "-I", r"D:\", "-I", r"E:\"]),
            ("-DA=#x # -w", &["-DA=#x", "#", "-w"]),
            (r#"-I C:\new\têtes -I "C:\a b""#, &["-I", r"C:\new\têtes", "-I", r"C:\a b"]),
            (r#"-D S="a b" -DE="" -I a\ b"#, &["-D", "S=a b", "-DE=", "-I", "a b"]),
            (r#"-DX=\"text\" -DY="\"a b\\n\"""#, &[r#"-DX="text""#, r#"-DY="a b\n""#]),
        ];
        for (text, words) in cases {
            assert_eq!(split(text).unwrap(), words, "{text}");
        }
    }

    #[test]
    fn joined_words_split_into_themselves() {
        let pieces = ["", "a", "é", " ", "\n", "\\", "\"", "'"];
        let longer = |words: Vec<String>| -> Vec<String> {
            words.iter().flat_map(|word| pieces.map(|piece| format!("{word}{piece}"))).collect()
        };
        let short = longer(longer(vec![String::new()]));
        for first in longer(short.clone()) {
            for second in &short {
                let words = [first.clone(), second.clone()];
                assert_eq!(split(&join_options(&words)).unwrap(), words);
            }
        }
    }

    #[test]
    fn stored_options_keep_their_meaning() {
        assert_eq!(options_of_version_1("-D 'N=1 + 2' -DM='4' # note"), "-D \"N=1 + 2\" -DM=4");
        assert_eq!(options_of_version_1("-DA=\"1\n+ 2\""), "\"-DA=1 + 2\"");
        for same in ["-DA=\"a b\"  -w", "-I o'brien"] {
            assert_eq!(options_of_version_1(same), same);
        }
    }
}
