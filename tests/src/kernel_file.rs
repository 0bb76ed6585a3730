//! A kernel whose comments say how to launch it and what must happen. `tests/README.md` has the
//! format.

use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct KernelFile {
    pub source: Vec<u8>,
    pub options: String,
    pub variables: Vec<(String, String)>,
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
    /// The number of 32-bit words in the buffer `out`.
    pub words: usize,
    pub expected: Expected,
    /// Whether it is also to be run as SPIR-V from clang.
    pub suits_spirv: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// The first words of `out`.
    pub words: Vec<u32>,
    pub printed: String,
    pub error_lines: Vec<u64>,
    /// The kind and the line of each.
    pub findings: Vec<(String, u64)>,
    /// Those that only `REFCL_CHECK` finds.
    pub checked_findings: Vec<(String, u64)>,
}

fn numbers<T: std::str::FromStr>(text: &str) -> Vec<T> {
    let number = |word: &str| word.parse().unwrap_or_else(|_| panic!("{word} is not a number"));
    text.split_whitespace().map(number).collect()
}

fn integer_word(text: &str) -> u32 {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).expect("a word has 8 hexadecimal digits"),
        None => numbers::<i64>(text)[0] as u32,
    }
}

impl KernelFile {
    pub fn read(path: &Path) -> Self {
        Self::parse(&path.to_string_lossy(), std::fs::read(path).unwrap())
    }

    pub fn parse(name: &str, source: Vec<u8>) -> Self {
        let mut file = Self { global: vec![1], suits_spirv: true, ..Self::default() };
        for (number, line) in (1..).zip(String::from_utf8_lossy(&source).lines()) {
            let Some((code, comment)) = line.split_once("// ") else { continue };
            let Some((key, value)) = comment.split_once(':') else { continue };
            match (key, value.trim()) {
                ("expect", expectation) => file.expected.add(expectation, number),
                _ if !code.is_empty() => {}
                ("options", options) => file.options = options.into(),
                ("no spirv", _reason) => file.suits_spirv = false,
                ("global", sizes) => file.global = numbers(sizes),
                ("local", sizes) => file.local = numbers(sizes),
                ("offset", sizes) => file.offset = numbers(sizes),
                ("out", words) => file.words = numbers(words)[0],
                ("env", setting) => {
                    let (name, value) = setting.split_once('=').expect("env needs NAME=VALUE");
                    file.variables.push((name.into(), value.into()));
                }
                _ => {}
            }
        }
        let Expected { words, printed, error_lines, findings, .. } = &file.expected;
        let expectations = words.len() + printed.len() + error_lines.len() + findings.len();
        assert!(expectations > 0, "{name} expects nothing");
        Self { source, words: file.words.max(words.len()).max(1), ..file }
    }
}

impl Expected {
    fn add(&mut self, expectation: &str, own_line: u64) {
        let lines = |text: &str| if text.is_empty() { vec![own_line] } else { numbers(text) };
        fn first_word(text: &str) -> (&str, &str) {
            text.split_once(' ').unwrap_or((text, ""))
        }
        match first_word(expectation) {
            ("values", values) => self.words.extend(values.split_whitespace().map(integer_word)),
            ("floats", values) => self.words.extend(numbers(values).into_iter().map(f32::to_bits)),
            ("prints", text) => self.printed += &format!("{text}\n"),
            ("build-error", at) => self.error_lines.extend(lines(at)),
            ("finding", finding) => {
                let (kind, at) = first_word(finding);
                self.findings.extend(lines(at).into_iter().map(|line| (kind.into(), line)));
            }
            ("if-checked", kind) => self.checked_findings.push((kind.into(), own_line)),
            (other, _) => panic!("line {own_line}: cannot expect '{other}'"),
        }
    }
}
