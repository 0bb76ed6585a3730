//! Reports a syntax error and repairs the input, so that each mistake is reported once.
//!
//! Small repairs are tried first, by parsing with them: taking a name for a type or a keyword, or
//! inserting one terminal. When none lets the parser reach the end of the statement, the statement
//! is skipped.

use super::scopes::Meaning;
use super::{Failure, Parser, Trial};
use crate::source::Location;
use crate::syntax::Fatal;
use crate::syntax::keyword::{Keyword, TypeWord};
use crate::syntax::lexer::TokenKind;
use crate::syntax::terminal::{Lexeme, Terminal};

/// After reading this many lexemes, over all its runs, the parser stops at the next error.
const MAX_RECOVERY_WORK: usize = 8 << 20;
/// An insertion is good enough if the parser takes this many lexemes after it.
const MAX_LOOKAHEAD: usize = 24;

impl Parser<'_> {
    pub(super) fn recover(&mut self, failure: &Failure) -> Result<(), Fatal> {
        if self.is_exhausted() {
            self.report(failure);
            return Err(Fatal);
        }
        // A lexeme that is invalid already has its error.
        if self.terminal(failure.index) == Some(&Terminal::Invalid) {
            return self.skip(failure.index);
        }
        let is_repaired = self.translate_qualifier(failure)
            || self.assume_int(failure)
            || self.assume_type(failure)
            || self.assume_keyword(failure)
            || self.end_label(failure)
            || self.close_function(failure)
            || self.insert_missing(failure);
        if is_repaired {
            return Ok(());
        }
        self.report(failure);
        self.skip(failure.index)
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.work > MAX_RECOVERY_WORK || self.tables.diagnostics.is_full()
    }

    /// Whether the parser would take `terminal` before lexeme `index`, and go on to `goal`.
    pub(super) fn would_take(&mut self, index: usize, terminal: Terminal, goal: usize) -> bool {
        self.run(Some(Trial { insertion: Some((index, terminal)), goal })).is_ok()
    }

    /// Inserts `terminal` before lexeme `index`, if that mends the statement that failed.
    fn try_inserting(&mut self, index: usize, terminal: Terminal, failure: &Failure) -> bool {
        use TokenKind::{CloseBrace, OpenBrace, Semicolon};
        let limit = self.lexemes.len().min(failure.index + MAX_LOOKAHEAD);
        let ends =
            |&it: &usize| matches!(self.punctuation(it), Some(Semicolon | OpenBrace | CloseBrace));
        let goal = (failure.index..limit).find(ends).map_or(limit, |end| end + 1);
        let helps = self.would_take(index, terminal.clone(), goal);
        if helps {
            let location = self.gap_before(index);
            self.replace(index..index, Lexeme { terminal, location });
        }
        helps
    }

    pub(super) fn replace(&mut self, range: std::ops::Range<usize>, lexeme: Lexeme) {
        // Moving a lexeme costs far less than parsing it.
        self.work += (self.lexemes.len() - range.start) / 64;
        self.lexemes.splice(range, [lexeme]);
    }

    fn gap_before(&self, index: usize) -> Location {
        index.checked_sub(1).map_or(self.place(0), |last| self.lexemes[last].location.after())
    }

    fn place(&self, index: usize) -> Location {
        self.lexemes.get(index).map_or_else(|| self.gap_before(index), |lexeme| lexeme.location)
    }

    fn is_specifier(&self, index: usize) -> bool {
        use Keyword::{Inline, Kernel, Qualifier, Storage};
        matches!(
            self.terminal(index),
            Some(Terminal::Keyword(Qualifier(_) | Storage(_) | Inline | Kernel))
        )
    }

    /// `const x = 1;`, which C once allowed.
    fn assume_int(&mut self, failure: &Failure) -> bool {
        let (index, location) = (failure.index, self.place(failure.index));
        let int = Terminal::Keyword(Keyword::Type(TypeWord::Int));
        let is_repaired = failure.expected.has("TYPE")
            && self.is_specifier(index.wrapping_sub(1))
            && self.try_inserting(index, int, failure);
        if is_repaired {
            self.tables.diagnostics.warning(
                "implicit-int",
                location,
                "the declaration has no type, so it is 'int'",
            );
        }
        is_repaired
    }

    /// `flaot x`, `(flaot)x` and `(flaot *)p`. The name is a type from then on.
    fn assume_type(&mut self, failure: &Failure) -> bool {
        use TokenKind::{CloseParen, Star};
        let between = |&index: &usize| matches!(self.punctuation(index), Some(Star | CloseParen));
        let before = (self.progress.resume_at..failure.index).rev().find(|index| !between(index));
        // The parser takes a name before it learns that it is no type.
        let was_taken = failure.expected.has("TYPE");
        let Some(index) = (if was_taken { Some(failure.index) } else { before }) else {
            return false;
        };
        let Some(name) = self.unknown_name(index) else { return false };
        if self.ends_line(index) && !was_taken {
            return false;
        }
        let goal = (index + 3).max(failure.index + 1);
        self.progress.scopes.declare(name, Meaning::UnknownType);
        if self.run(Some(Trial { insertion: None, goal })).is_err() {
            return false;
        }
        self.progress.scopes.declare(name, Meaning::UnknownType);
        self.progress.scopes.commit();
        if !self.skipped_names.contains(&name) {
            let (location, advice) = (self.place(index), self.advice_on_type(name));
            let message = format!("unknown type name '{}'{advice}", &self.tables.names[name]);
            self.tables.diagnostics.error(location, message);
        }
        true
    }

    fn ends_line(&self, index: usize) -> bool {
        let line = |location| self.tables.sources.position(location).line;
        line(self.place(index).after()) != line(self.place(index + 1))
    }

    /// A label before a declaration or `}`, which C23 allows.
    fn end_label(&mut self, failure: &Failure) -> bool {
        let (index, location) = (failure.index, self.place(failure.index));
        let is_repaired = self.punctuation(index.wrapping_sub(1)) == Some(TokenKind::Colon)
            && self.try_inserting(index, Terminal::Punctuation(TokenKind::Semicolon), failure);
        if is_repaired {
            self.tables.diagnostics.warning(
                "c23-extensions",
                location,
                "a label should be followed by a statement",
            );
        }
        is_repaired
    }

    fn insert_missing(&mut self, failure: &Failure) -> bool {
        use TokenKind::{CloseBrace, CloseBracket, CloseParen, Colon, Semicolon};
        let Failure { index, ref expected } = *failure;
        let place = self.place(index);
        if expected.has("NUMBER")
            && !expected.has("if")
            && self.try_inserting(index, Terminal::BadOperand, failure)
        {
            self.tables.diagnostics.error(place, "expected an expression");
            return true;
        }
        let closers = [
            (CloseParen, ")"),
            (CloseBracket, "]"),
            (Semicolon, ";"),
            (Colon, ":"),
            (CloseBrace, "}"),
        ];
        for (kind, spelling) in closers.into_iter().filter(|(_, spelling)| expected.has(spelling)) {
            // In `struct s {} kernel void f()`, the parser notices only at `void`.
            let mut gap = index;
            while gap > self.progress.resume_at && self.is_specifier(gap - 1) {
                gap -= 1;
            }
            let is_likely = match kind {
                Semicolon if expected.has("_Static_assert") => false,
                Semicolon => gap > 0 && (self.ends_line(gap - 1) || !self.is_operand(gap)),
                CloseBrace => self.surplus_braces() > 0,
                // Where a statement or a member could end, this would make a label or a bit-field.
                Colon => !expected.has(";"),
                _ => true,
            };
            if is_likely && self.try_inserting(gap, Terminal::Punctuation(kind), failure) {
                let what = if kind == Semicolon {
                    expected.describe_closer(";")
                } else {
                    format!("'{spelling}'")
                };
                let location = self.gap_before(gap);
                self.tables.diagnostics.error(location, format!("expected {what}"));
                return true;
            }
        }
        false
    }

    fn is_operand(&self, index: usize) -> bool {
        matches!(
            self.terminal(index),
            Some(Terminal::Name(_) | Terminal::Number(_) | Terminal::String(_))
        )
    }

    /// How many more braces open than close, from the current item on.
    fn surplus_braces(&mut self) -> isize {
        let rest = self.progress.resume_at..self.lexemes.len();
        self.work += rest.len() / 16;
        rest.map(|index| self.brace_step(index)).sum()
    }

    /// A function that starts inside another, which lacks its last brace.
    fn close_function(&mut self, failure: &Failure) -> bool {
        if self.punctuation(failure.index) != Some(TokenKind::OpenBrace)
            || self.surplus_braces() <= 0
        {
            return false;
        }
        let Some(start) = self.statement_start(failure.index) else { return false };
        let is_repaired =
            self.try_inserting(start, Terminal::Punctuation(TokenKind::CloseBrace), failure);
        if is_repaired {
            let location = self.gap_before(start);
            self.tables.diagnostics.error(location, "expected '}' before the next function");
        }
        is_repaired
    }

    fn report(&mut self, Failure { index, expected }: &Failure) {
        let message = match self.terminal(*index) {
            Some(Terminal::FpContract(_)) => {
                "this pragma must stand between statements or declarations".into()
            }
            Some(Terminal::Keyword(Keyword::Else)) if expected.has("if") && expected.has("}") => {
                "'else' without an 'if' before it".into()
            }
            Some(Terminal::Punctuation(TokenKind::CloseBrace))
                if expected.has("SKIPPED") && !expected.has("if") =>
            {
                "this '}' closes nothing".into()
            }
            Some(&Terminal::Name(name)) if expected.has("VARIABLE") => {
                format!("'{}' is a type, and cannot be used as a value", &self.tables.names[name])
            }
            Some(&Terminal::Name(name)) if expected.has("TYPE") => {
                let is_unknown = self.unknown_name(*index).is_some();
                let advice = if is_unknown { self.advice_on_type(name) } else { String::new() };
                format!("expected a type, but '{}' is not one{advice}", &self.tables.names[name])
            }
            Some(_) => format!("expected {}", expected.describe()),
            None => format!("expected {} at the end of the file", expected.describe()),
        };
        let location = self.place(*index);
        self.tables.diagnostics.error(location, message);
    }
}
