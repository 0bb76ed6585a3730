//! Where commands come from, and where answers go.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};

use refcl_ir::printable;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

const PROMPT: &str = "(refcl) ";

#[derive(Debug)]
pub enum Console {
    Script(VecDeque<String>),
    /// The editor is made at the first prompt.
    StandardInput(Option<Box<DefaultEditor>>),
}

impl Console {
    pub fn new(script: Option<&str>) -> Self {
        script.map_or(Self::StandardInput(None), |script| {
            let lines = script.trim_start_matches('\u{feff}').lines().map(str::trim);
            Self::Script(lines.filter(|line| !line.is_empty()).map(Into::into).collect())
        })
    }

    /// The next line that is not a comment, or None at the end. Lines that nobody typed are
    /// echoed, so that the output reads as a dialogue.
    pub fn read(&mut self) -> Option<String> {
        let line = std::iter::from_fn(|| self.next_line()).find(|line| !line.starts_with('#'))?;
        if matches!(self, Self::Script(_)) || !io::stdin().is_terminal() {
            say(&format!("{PROMPT}{line}"));
        }
        Some(line)
    }

    fn next_line(&mut self) -> Option<String> {
        let editor = match self {
            Self::Script(lines) => return lines.pop_front(),
            Self::StandardInput(Some(editor)) => editor,
            Self::StandardInput(editor) => editor.insert(DefaultEditor::new().ok()?.into()),
        };
        let prompt = if io::stdin().is_terminal() { PROMPT } else { "" };
        loop {
            match editor.readline(prompt) {
                Ok(line) => {
                    let _ = editor.add_history_entry(&line);
                    return Some(line.trim().into());
                }
                Err(ReadlineError::Interrupted) => {}
                Err(_) => return None,
            }
        }
    }
}

pub fn say(text: &str) {
    let lines: String = text.lines().map(|line| printable(line) + "\n").collect();
    // The host program may have closed its standard output, which is no reason to stop it.
    let _ = io::stdout().write_all(lines.as_bytes());
}
