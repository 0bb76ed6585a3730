//! Reads Oclgrind's `.sim` files: a source file, a kernel, three global and three local sizes, and
//! then for each argument a `<header>` and any values.

use std::collections::VecDeque;
use std::path::Path;

use refcl_builtins::types::{Arithmetic, Permission};

use crate::data::Data;
use crate::description::{Description, ElementType, Entry, Length, Problem};
use crate::names::Named;
use crate::{Files, Print, Sizes};

/// Words with their lines. `<` and `>` are words of their own.
struct Words {
    words: VecDeque<(usize, String)>,
    line: usize,
}

impl Words {
    fn new(text: &str) -> Self {
        let mut words = VecDeque::new();
        for (number, line) in (1..).zip(text.lines()) {
            let code = line.split('#').next().unwrap_or_default();
            let spaced = code.replace('<', " < ").replace('>', " > ");
            words.extend(spaced.split_whitespace().map(|word| (number, word.to_owned())));
        }
        Self { words, line: 1 }
    }

    fn next(&mut self, wanted: &str) -> Result<String, String> {
        let (line, word) =
            self.words.pop_front().ok_or(format!("the file ends before {wanted}"))?;
        self.line = line;
        Ok(word)
    }

    fn sizes(&mut self, wanted: &str) -> Result<Vec<usize>, String> {
        let mut size = || {
            let word = self.next(wanted)?;
            word.parse().map_err(|_| format!("expected {wanted}, but found '{word}'"))
        };
        Ok(vec![size()?, size()?, size()?])
    }
}

pub(crate) fn read(text: &str, files: &Files, folder: &Path) -> Result<Description, Problem> {
    let mut words = Words::new(text);
    let mut description =
        read_words(&mut words, files, folder).map_err(|cause| (words.line, cause))?;
    description.units[0].options = build_options(text).unwrap_or_default();
    Ok(description)
}

/// Oclgrind's tests put their flags in a comment, as in `# ARGS: --build-options -DN=4`.
fn build_options(text: &str) -> Option<String> {
    let flags = shlex::split(text.lines().find_map(|line| line.strip_prefix("# ARGS:"))?)?;
    flags.into_iter().skip_while(|flag| flag != "--build-options").nth(1)
}

fn read_words(words: &mut Words, files: &Files, folder: &Path) -> Result<Description, String> {
    let units = vec![files.unit(&folder.join(words.next("the source file's name")?))?];
    let (kernel, kernel_line) = (Some(words.next("the kernel's name")?), words.line);
    let global = words.sizes("three global sizes")?;
    let (local, sizes_line) = (Some(words.sizes("three local sizes")?), words.line);
    let mut arguments = Vec::new();
    while !words.words.is_empty() {
        arguments.push(read_argument(words)?);
    }
    Ok(Description {
        units,
        kernel,
        kernel_line,
        sizes: Sizes { global, local, offset: None },
        sizes_line,
        arguments,
        arguments_line: words.line,
        ..Description::default()
    })
}

fn read_argument(words: &mut Words) -> Result<Entry, String> {
    let opening = words.next("an argument")?;
    if opening != "<" {
        return Err(format!("expected an argument's <header>, but found '{opening}'"));
    }
    let (line, mut header) = (words.line, Vec::new());
    loop {
        match words.next("the header's '>'")? {
            word if word == ">" => break,
            word => header.push(word),
        }
    }
    let hexadecimal = header.iter().any(|word| word == "hex");
    let number = |text: &str| match hexadecimal {
        true => format!("0x{}", text.to_lowercase().trim_start_matches("0x")),
        false => text.to_owned(),
    };
    let mut entry =
        Entry { line, ty: ElementType::Component, print: Print::Never, ..Entry::default() };
    let mut contents = Vec::new();
    for word in &header {
        match word.split_once('=').unwrap_or((word, "")) {
            ("size", size) => {
                let bytes = size.parse().map_err(|_| format!("'{size}' is not a size in bytes"))?;
                entry.length = Some(Length::Bytes(bytes));
                // OpenCL has no empty buffer, and null is as good: nothing may be read from either.
                entry.is_null |= bytes == 0;
            }
            ("fill", value) => contents.push(Some(Data::Fill(number(value)))),
            ("range", range) => {
                let parts: Vec<_> = range.split(':').map(number).collect();
                let [start, step, stop] = parts.try_into().or(Err("a range is START:STEP:END"))?;
                contents.push(Some(Data::Range { start, stop, step, includes_stop: true }));
            }
            ("noinit", "") => {
                entry.is_unwritten = true;
                contents.push(None);
            }
            ("null", "") => entry.is_null = true,
            ("dump", "") => entry.print = Print::Dump { hexadecimal },
            ("hex", "") => {}
            ("ro", "") => entry.permission = Some(Permission::ReadOnly),
            ("wo", "") => entry.permission = Some(Permission::WriteOnly),
            _ => match Arithmetic::from_word(word) {
                Ok(ty) => entry.ty = ElementType::Given(ty),
                Err(_) => return Err(format!("'{word}' has no meaning in a header")),
            },
        }
    }
    let mut values = Vec::new();
    while words.words.front().is_some_and(|(_, word)| word != "<") {
        values.push(number(&words.next("a value")?));
    }
    contents.extend((!values.is_empty()).then_some(Some(Data::Values(values))));
    if contents.len() > 1 {
        return Err("an argument takes only one of fill, range, noinit and a list of values".into());
    }
    Ok(Entry { data: contents.pop().flatten(), ..entry })
}
