//! Runs the generated parser. After a syntax error, `recovery` repairs the input, and the parser
//! starts again at the function or declaration that it was in.

mod builder;
mod expectation;
mod recovery;
mod scopes;
mod skip;
mod specifiers;
mod unknown_word;

lalrpop_util::lalrpop_mod!(
    #[allow(unused_imports, reason = "the generator repeats the imports")]
    grammar,
    "/syntax/parser/grammar.rs"
);

use std::cell::Cell;

use lalrpop_util::ParseError;
use refcl_builtins::capability::Dialect;
use rustc_hash::FxHashSet;

use self::builder::{Builder, Progress};
use self::expectation::Expected;
use self::scopes::Meaning;
use super::ast::TranslationUnit;
use super::lexer::TokenKind;
use super::terminal::{Lexeme, Terminal};
use super::{Fatal, Tables};
use crate::names::Symbol;
use crate::predeclared::predeclared_type;
use crate::suggestion::Speller;

struct Parser<'a> {
    lexemes: Vec<Lexeme>,
    dialect: Dialect,
    tables: &'a mut Tables,
    progress: Progress,
    /// The identifiers in code that was skipped.
    skipped_names: FxHashSet<Symbol>,
    speller: Speller,
    /// The lexemes that have been read or moved, over all runs.
    work: usize,
}

/// Where a run of the parser stopped.
struct Failure {
    /// The lexeme that did not fit, or the number of lexemes if the input ended too soon.
    index: usize,
    expected: Expected,
}

/// A run that only sees whether a repair would help.
struct Trial {
    /// A terminal, and the lexeme that it goes before.
    insertion: Option<(usize, Terminal)>,
    /// The repair helps if the parser takes everything before this lexeme.
    goal: usize,
}

pub fn parse(
    lexemes: Vec<Lexeme>,
    dialect: Dialect,
    tables: &mut Tables,
) -> Result<TranslationUnit, Fatal> {
    let (progress, skipped_names, speller) = Default::default();
    let mut parser = Parser { lexemes, dialect, tables, progress, skipped_names, speller, work: 0 };
    loop {
        let outcome = parser.run(None);
        for (location, message) in parser.progress.errors.drain(..) {
            parser.tables.diagnostics.error(location, message);
        }
        if let Some((location, message)) = parser.progress.excess.take() {
            return Err(parser.tables.fatal(location, message));
        }
        match outcome {
            Ok(()) => {
                parser.tables.depth += parser.progress.height as usize;
                return Ok(TranslationUnit { items: parser.progress.items });
            }
            Err(failure) => parser.recover(&failure)?,
        }
    }
}

impl Parser<'_> {
    fn run(&mut self, trial: Option<Trial>) -> Result<(), Failure> {
        let start = self.progress.resume_at;
        let builder = Builder::new(
            &self.lexemes,
            &mut self.tables.names,
            &mut self.progress,
            trial.is_some(),
        );
        let next = Cell::new(start);
        let feed = Feed {
            builder: &builder,
            dialect: self.dialect,
            next: &next,
            unclassified: None,
            trial,
        };
        let outcome = grammar::UnitParser::new().parse(&builder, feed);
        self.work += next.get() - start;
        self.progress.scopes.roll_back();
        let (index, expected) = match outcome {
            Ok(()) | Err(ParseError::User { error: () }) => return Ok(()),
            Err(ParseError::UnrecognizedToken { token: (index, ..), expected }) => {
                (index, expected)
            }
            Err(ParseError::UnrecognizedEof { expected, .. }) => (self.lexemes.len(), expected),
            Err(
                ParseError::InvalidToken { location }
                | ParseError::ExtraToken { token: (location, ..) },
            ) => (location, Vec::new()),
        };
        Err(Failure { index, expected: Expected(expected) })
    }

    fn terminal(&self, index: usize) -> Option<&Terminal> {
        self.lexemes.get(index).map(|lexeme| &lexeme.terminal)
    }

    fn punctuation(&self, index: usize) -> Option<TokenKind> {
        punctuation(&self.lexemes, index)
    }
}

fn punctuation(lexemes: &[Lexeme], index: usize) -> Option<TokenKind> {
    match lexemes.get(index)?.terminal {
        Terminal::Punctuation(kind) => Some(kind),
        _ => None,
    }
}

/// Hands terminals to the generated parser, and says of each name whether it is a type.
struct Feed<'a, 'b> {
    builder: &'a Builder<'b>,
    dialect: Dialect,
    next: &'a Cell<usize>,
    /// The name that was handed over last.
    unclassified: Option<Symbol>,
    trial: Option<Trial>,
}

impl Iterator for Feed<'_, '_> {
    /// The error ends a trial that has reached its goal.
    type Item = Result<(usize, Terminal, usize), ()>;

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.next.get();
        if let Some(name) = self.unclassified.take() {
            return Some(Ok((index - 1, self.classify(name, index - 1), index)));
        }
        if let Some(trial) = &mut self.trial {
            if let Some((_, terminal)) = trial.insertion.take_if(|(before, _)| *before == index) {
                return Some(Ok((index, terminal, index)));
            }
            if index >= trial.goal {
                return Some(Err(()));
            }
        }
        let terminal = self.builder.lexemes.get(index)?.terminal.clone();
        if let Terminal::Name(name) = terminal {
            self.unclassified = Some(name);
        }
        self.next.set(index + 1);
        Some(Ok((index, terminal, index + 1)))
    }
}

impl Feed<'_, '_> {
    fn classify(&self, name: Symbol, index: usize) -> Terminal {
        match self.builder.progress.borrow().scopes.meaning(name) {
            Some(Meaning::Type | Meaning::UnknownType) => Terminal::IsType,
            Some(Meaning::Variable) => Terminal::IsVariable,
            None if predeclared_type(&self.builder.names.borrow()[name], self.dialect)
                .is_some() =>
            {
                Terminal::IsType
            }
            None if self.starts_pointer_declaration(index) => Terminal::Invalid,
            None => Terminal::IsVariable,
        }
    }

    /// `unknown *p = q;` fits the grammar as a product, but the error to report is the type.
    fn starts_pointer_declaration(&self, index: usize) -> bool {
        use TokenKind::{CloseBrace, Equal, OpenBrace, Semicolon, Star};
        let lexemes = self.builder.lexemes;
        punctuation(lexemes, index + 1) == Some(Star)
            && matches!(punctuation(lexemes, index + 3), Some(Equal | Semicolon))
            && matches!(lexemes[index + 2].terminal, Terminal::Name(_))
            && matches!(
                punctuation(lexemes, index.wrapping_sub(1)),
                Some(Semicolon | OpenBrace | CloseBrace)
            )
    }
}
