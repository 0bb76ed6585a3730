//! Reads directives, and skips the groups that conditionals leave out.

use super::Preprocessor;
use crate::source::Location;
use crate::syntax::lexer::{Token, TokenKind};
use crate::syntax::{Fatal, literal};

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    opened: Location,
    state: Group,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Taken,
    /// Skipped, but a later group may be taken.
    Waiting,
    /// Skipped, as all later ones will be.
    Done,
}

impl Preprocessor<'_> {
    /// The next token of the program's text, once directives are obeyed.
    pub(super) fn next_in_text(&mut self) -> Result<Option<Token>, Fatal> {
        while !self.files.is_empty() {
            match self.next_in_file()? {
                Some(token) if token.kind == TokenKind::Hash && token.starts_line => {
                    self.directive()?;
                }
                Some(_) if self.is_skipping() => {}
                Some(token) => return Ok(Some(token)),
                None => self.close_file()?,
            }
        }
        Ok(None)
    }

    fn close_file(&mut self) -> Result<(), Fatal> {
        match self.files.pop().and_then(|mut file| file.conditionals.pop()) {
            Some(open) => Err(self.tables.fatal(open.opened, "this conditional has no '#endif'")),
            None => Ok(()),
        }
    }

    fn is_skipping(&self) -> bool {
        let innermost = self.files.last().and_then(|file| file.conditionals.last());
        innermost.is_some_and(|conditional| conditional.state != Group::Taken)
    }

    fn conditionals(&mut self) -> &mut Vec<Conditional> {
        &mut self.files.last_mut().expect("a directive is read from a file").conditionals
    }

    fn next_in_line(&mut self) -> Result<Option<Token>, Fatal> {
        match self.peek_in_file() {
            Some(token) if !token.starts_line => self.next_in_file(),
            _ => Ok(None),
        }
    }

    fn directive(&mut self) -> Result<(), Fatal> {
        let Some(directive) = self.next_in_line()? else { return Ok(()) };
        let mut line = Vec::new();
        while let Some(token) = self.next_in_line()? {
            self.limit_tokens(line.len(), token.location)?;
            line.push(token);
        }
        let name = self.tables.names.shared(directive.spelling);
        match &*name {
            "if" | "ifdef" | "ifndef" => {
                let state =
                    if self.is_skipping() { Group::Done } else { self.test(directive, line)? };
                let opened = directive.location;
                self.conditionals().push(Conditional { opened, state, has_else: false });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                self.end_group(directive, line)?
            }
            _ if self.is_skipping() => {}
            "define" => self.define(directive, &line),
            "undef" => self.undefine(directive, &line),
            "include" => self.include(directive, line)?,
            "pragma" => self.pragma(&line),
            "line" => self.renumber(directive, line)?,
            "error" | "warning" => {
                let message = format!("#{name} {}", self.spell(&line)?);
                match &*name {
                    "error" => self.error(directive.location, message.trim_end()),
                    _ => self.warning("#warnings", directive.location, message.trim_end()),
                }
            }
            "ident" => {}
            // What other preprocessors write in place of `#line`.
            _ if directive.kind == TokenKind::Number => {
                line.insert(0, directive);
                self.renumber(directive, line)?;
            }
            _ => self.error(directive.location, format!("unknown directive '#{name}'")),
        }
        Ok(())
    }

    fn test(&mut self, directive: Token, line: Vec<Token>) -> Result<Group, Fatal> {
        let holds = match self.spelling(directive) {
            "else" => true,
            "if" | "elif" => self.condition(directive, line)?,
            name => {
                let wanted = !name.ends_with("ndef");
                let name = self.macro_name(directive, &line);
                name.is_some_and(|name| self.lookup(name.spelling).is_some() == wanted)
            }
        };
        Ok(if holds { Group::Taken } else { Group::Waiting })
    }

    fn end_group(&mut self, directive: Token, line: Vec<Token>) -> Result<(), Fatal> {
        let name = self.tables.names.shared(directive.spelling);
        let Some(mut conditional) = self.conditionals().pop() else {
            self.error(directive.location, format!("'#{name}' without '#if'"));
            return Ok(());
        };
        if &*name == "endif" {
            return Ok(());
        }
        if conditional.has_else {
            self.error(directive.location, format!("'#{name}' after '#else'"));
        }
        conditional.has_else |= &*name == "else";
        conditional.state = match conditional.state {
            Group::Waiting => self.test(directive, line)?,
            Group::Taken | Group::Done => Group::Done,
        };
        self.conditionals().push(conditional);
        Ok(())
    }

    fn renumber(&mut self, directive: Token, line: Vec<Token>) -> Result<(), Fatal> {
        let end = line.last().unwrap_or(&directive).location;
        let line = self.expand_all(line)?;
        let number = line.first().and_then(|&number| self.spelling(number).parse().ok());
        let name = line.get(1).map(|&name| {
            let text = (name.kind == TokenKind::String).then(|| self.spelling(name))?;
            Some(String::from_utf8_lossy(&literal::string(text).ok()?.value).into_owned())
        });
        match (number, name) {
            (None, _) => self.error(end, "expected a line number after '#line'"),
            (_, Some(None)) => {
                self.error(end, "expected a file name in quotes after the line number")
            }
            (Some(number), name) => {
                let name = name.flatten();
                self.charge(name.as_ref().map_or(0, String::len), end)?;
                self.tables.sources.renumber(end, number, name.as_deref());
            }
        }
        Ok(())
    }
}
