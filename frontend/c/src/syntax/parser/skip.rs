//! Replaces the condition, statement or declaration around a syntax error with one terminal.

use std::ops::Range;
use std::rc::Rc;

use super::Parser;
use crate::syntax::Fatal;
use crate::syntax::keyword::Keyword;
use crate::syntax::lexer::TokenKind::{
    self, CloseBrace, CloseParen, Comma, OpenBrace, OpenParen, Semicolon,
};
use crate::syntax::terminal::{Lexeme, Terminal};

impl Parser<'_> {
    pub(super) fn skip(&mut self, error: usize) -> Result<(), Fatal> {
        if let Some(condition) = self.condition_around(error) {
            let location = self.lexemes[condition.start].location;
            self.replace(condition, Lexeme { terminal: Terminal::BadOperand, location });
            return Ok(());
        }
        let start = self.statement_start(error).ok_or(Fatal)?;
        let is_at_file_scope =
            (self.progress.resume_at..start).map(|it| self.brace_step(it)).sum::<isize>() == 0;
        // A brace that closes nothing shows that the code up to it belongs in a function.
        let stray_brace =
            is_at_file_scope.then(|| self.closer_after(start, OpenBrace, CloseBrace)).flatten();
        let end = stray_brace.map_or_else(|| self.statement_end(start, error), |brace| brace + 1);
        self.work += (self.lexemes.len() - start) / 16;
        if start == end {
            return Err(Fatal);
        }
        let mut names = Vec::new();
        for lexeme in &self.lexemes[start..end] {
            match &lexeme.terminal {
                Terminal::Name(name) => names.push(*name),
                Terminal::Skipped(inner) => names.extend(inner.iter()),
                _ => {}
            }
        }
        self.skipped_names.extend(&names);
        let location = self.lexemes[start].location;
        self.replace(start..end, Lexeme { terminal: Terminal::Skipped(names.into()), location });
        Ok(())
    }

    pub(super) fn brace_step(&self, index: usize) -> isize {
        self.step(index, OpenBrace, CloseBrace)
    }

    fn step(&self, index: usize, open: TokenKind, close: TokenKind) -> isize {
        let kind = self.punctuation(index);
        isize::from(kind == Some(open)) - isize::from(kind == Some(close))
    }

    /// The first `close` from `start` on that no `open` from there matches.
    fn closer_after(&self, start: usize, open: TokenKind, close: TokenKind) -> Option<usize> {
        let mut depth = 0;
        (start..self.lexemes.len()).find(|&index| {
            depth += self.step(index, open, close);
            depth < 0
        })
    }

    fn is_keyword(&self, index: usize, keywords: &[Keyword]) -> bool {
        matches!(self.terminal(index), Some(Terminal::Keyword(it)) if keywords.contains(it))
    }

    fn is_boundary(&self, index: usize) -> bool {
        matches!(self.punctuation(index), Some(Semicolon | OpenBrace | CloseBrace))
    }

    /// What the parentheses of an `if`, a `while` or a `switch` hold. Skipping only that keeps the
    /// body, to be checked.
    fn condition_around(&self, error: usize) -> Option<Range<usize>> {
        let mut before =
            (self.progress.resume_at..error).rev().take_while(|&it| !self.is_boundary(it));
        let keyword = before
            .find(|&it| self.is_keyword(it, &[Keyword::If, Keyword::While, Keyword::Switch]))?;
        let start = keyword + 2;
        let end = self.closer_after(start, OpenParen, CloseParen)?;
        let is_whole = self.punctuation(keyword + 1) == Some(OpenParen)
            && (start..=end).contains(&error)
            && !(start..end).any(|index| self.is_boundary(index));
        is_whole.then_some(start..end)
    }

    /// The last place before the error where the parser would take a statement or a declaration.
    pub(super) fn statement_start(&mut self, error: usize) -> Option<usize> {
        let mut closed_braces = 0;
        for start in (self.progress.resume_at + 1..=error).rev() {
            let follows_element = self.punctuation(start) == Some(Comma);
            if closed_braces == 0 && self.is_boundary(start - 1) && !follows_element {
                if self.would_take(start, Terminal::Skipped(Rc::default()), start) {
                    return Some(start);
                }
                if self.is_exhausted() {
                    return None;
                }
            }
            closed_braces = (closed_braces - self.brace_step(start - 1)).max(0);
        }
        Some(self.progress.resume_at)
    }

    /// Just past the `;` or the body that ends the statement, or at the `}` of the block around it.
    fn statement_end(&self, start: usize, error: usize) -> usize {
        let mut index = start;
        while index < self.lexemes.len() {
            let previous = index.wrapping_sub(1);
            let mut ends = false;
            match self.punctuation(index) {
                Some(CloseBrace) => break,
                Some(Semicolon) => ends = true,
                Some(OpenBrace) => {
                    let close = self.closer_after(index + 1, OpenBrace, CloseBrace);
                    index = close.unwrap_or(self.lexemes.len() - 1);
                    let is_body = self.punctuation(previous) == Some(CloseParen)
                        || self.is_keyword(previous, &[Keyword::Else]);
                    ends = is_body
                        && !matches!(
                            self.punctuation(index + 1),
                            Some(Semicolon | Comma | CloseParen)
                        );
                }
                Some(OpenParen) if self.is_keyword(previous, &[Keyword::For]) => {
                    // Its semicolons end nothing. If it is not closed, it reaches to the body.
                    let brace = (index..self.lexemes.len()).find(|&it| self.brace_step(it) != 0);
                    let close = self.closer_after(index + 1, OpenParen, CloseParen);
                    let last = [close, brace.map(|it| it - 1)].into_iter().flatten().min();
                    index = last.unwrap_or(index);
                }
                _ => {}
            }
            index += 1;
            if ends && index > error && !self.is_keyword(index, &[Keyword::Else]) {
                break;
            }
        }
        index
    }
}
