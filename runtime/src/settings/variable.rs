//! A row of the table of variables: what form its value has, and how that is stored.

use std::error::Error;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::Settings;

/// The error says what is wrong with the value.
type Stored = Result<(), Box<dyn Error>>;

pub struct Variable {
    pub name: &'static str,
    pub help: &'static str,
    pub form: Form,
}

/// A text in a variant is what the command's help calls the value.
pub enum Form {
    /// 0 or 1. Its flag gives 1.
    Switch(fn(&mut Settings, bool)),
    /// A switch that is on by default. Its flag starts with `no-`, and gives 0.
    Off(fn(&mut Settings, bool)),
    /// One of some words, stored by its index.
    Choice(&'static [&'static str], fn(&mut Settings, usize)),
    Text(&'static str, fn(&mut Settings, &str) -> Stored),
    /// A file that every process reads.
    Input(fn(&mut Settings, &Path) -> Stored),
    /// Such a file if it has a dot, and else a name.
    NameOrInput(&'static str, fn(&mut Settings, &str) -> Stored),
    /// A file or folder to write.
    Output(&'static str, fn(&mut Settings, PathBuf)),
}

pub(super) const fn row(name: &'static str, help: &'static str, form: Form) -> Variable {
    Variable { name, help, form }
}

impl Variable {
    pub(super) fn store(&self, settings: &mut Settings, text: &str) -> Stored {
        let index_in = |words: &[&str]| {
            let index = words.iter().position(|word| *word == text);
            index.ok_or_else(|| format!("expected {}", words.join(" or ")))
        };
        match self.form {
            Form::Switch(set) | Form::Off(set) => set(settings, index_in(&["0", "1"])? == 1),
            Form::Choice(words, set) => set(settings, index_in(words)?),
            Form::Text(_, set) | Form::NameOrInput(_, set) => set(settings, text)?,
            Form::Input(set) => set(settings, text.as_ref())?,
            // Bytes that are not UTF-8 have been replaced, which gives the name of another file.
            Form::Output(..) if text.contains(char::REPLACEMENT_CHARACTER) => {
                return Err("expected a path in UTF-8".into());
            }
            // The host program may change its directory later.
            Form::Output(_, set) => set(settings, std::path::absolute(text)?),
        }
        Ok(())
    }
}

pub(super) fn number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: std::str::FromStr + PartialOrd + std::fmt::Display,
{
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
}
