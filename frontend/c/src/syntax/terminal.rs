//! Turns preprocessed tokens into the grammar's terminals: finds keywords, works out the values of
//! literals and joins adjacent strings.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use refcl_builtins::capability::{Capability, Dialect};
use refcl_builtins::types::Arithmetic;

use super::ast::BinaryOp;
use super::keyword::{Keyword, disputed_word, keyword};
use super::lexer::{Token, TokenKind};
use super::literal::{self, Literal, Number};
use super::{Fatal, Tables};
use crate::Options;
use crate::diagnostics::{Diagnostics, Nonportable};
use crate::names::Symbol;
use crate::source::Location;

/// How deep parentheses, brackets and braces may nest.
pub const MAX_BRACKET_DEPTH: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminal {
    Punctuation(TokenKind),
    CompoundAssign(BinaryOp),
    Keyword(Keyword),
    Name(Symbol),
    /// One of these two follows each name, once the parser has taken the name.
    IsType,
    IsVariable,
    Number(Number),
    String(Rc<[u8]>),
    FpContract(bool),
    /// Stands for an operand whose error is in the log.
    BadOperand,
    /// Has an error in the log, and fits nowhere in the grammar.
    Invalid,
    /// Stands for a statement or a declaration that was skipped, and holds its identifiers.
    Skipped(Rc<[Symbol]>),
}

#[derive(Clone, Debug)]
pub struct Lexeme {
    pub terminal: Terminal,
    pub location: Location,
}

pub fn convert(
    tokens: Vec<Token>,
    options: &Options,
    dialect: Dialect,
    tables: &mut Tables,
) -> Result<Vec<Lexeme>, Fatal> {
    tables.depth += limit_brackets(&tokens, tables)?;
    let has_double = dialect.capabilities.has(Capability::Fp64);
    let is_single = options.single_precision_constant || !has_double;
    let unsuffixed = if is_single { Arithmetic::Float } else { Arithmetic::Double };
    let Tables { names, diagnostics, .. } = tables;
    let mut words = SecondaryMap::<Symbol, Option<Terminal>>::new();
    let mut lexemes = Vec::with_capacity(tokens.len());
    for run in tokens.chunk_by(|a, b| a.kind == TokenKind::String && b.kind == TokenKind::String) {
        let Token { kind, spelling, location, .. } = run[0];
        let text = &names[spelling];
        let invalid = |diagnostics: &mut Diagnostics, message: String| {
            diagnostics.error(location, message);
            Terminal::Invalid
        };
        let terminal = match kind {
            TokenKind::Identifier => {
                let word = || {
                    if let Some(problem) = disputed_word(text, dialect) {
                        diagnostics.nonportable(Nonportable::Name, location, problem);
                    }
                    keyword(text, dialect).map_or(Terminal::Name(spelling), Terminal::Keyword)
                };
                match words[spelling].get_or_insert_with(word) {
                    Terminal::Keyword(Keyword::Ignored) => continue,
                    Terminal::Keyword(Keyword::Unsupported(feature)) => {
                        invalid(diagnostics, format!("{feature} are not supported"))
                    }
                    terminal => terminal.clone(),
                }
            }
            TokenKind::Number | TokenKind::Character => {
                let is_number = kind == TokenKind::Number;
                let value = if is_number {
                    literal::number(text, unsuffixed)
                } else {
                    literal::character(text)
                };
                report(value, location, diagnostics).map_or(Terminal::BadOperand, Terminal::Number)
            }
            TokenKind::String => {
                let parts = run.iter().map(|it| {
                    report(literal::string(&names[it.spelling]), it.location, diagnostics)
                });
                let parts: Option<Vec<_>> = parts.collect();
                parts.map_or(Terminal::BadOperand, |parts| Terminal::String(parts.concat().into()))
            }
            TokenKind::CompoundAssign => Terminal::CompoundAssign(compound_operator(text)),
            TokenKind::ContractOn => Terminal::FpContract(true),
            TokenKind::ContractOff => Terminal::FpContract(false),
            TokenKind::Invalid => Terminal::Invalid,
            TokenKind::UnclosedQuote => {
                invalid(diagnostics, "the quote is not closed on this line".into())
            }
            TokenKind::Stray | TokenKind::Hash | TokenKind::HashHash => {
                invalid(diagnostics, stray(text))
            }
            _ => Terminal::Punctuation(kind),
        };
        lexemes.push(Lexeme { terminal, location: location.to(run[run.len() - 1].location) });
    }
    Ok(lexemes)
}

/// Gives how deep they nest.
fn limit_brackets(tokens: &[Token], tables: &mut Tables) -> Result<usize, Fatal> {
    use TokenKind::{CloseBrace, CloseBracket, CloseParen, OpenBrace, OpenBracket, OpenParen};
    let (mut depth, mut deepest) = (0_usize, 0);
    for token in tokens {
        match token.kind {
            OpenParen | OpenBracket | OpenBrace if depth == MAX_BRACKET_DEPTH => {
                let message = format!("brackets nest deeper than the limit of {MAX_BRACKET_DEPTH}");
                return Err(tables.fatal(token.location, message));
            }
            OpenParen | OpenBracket | OpenBrace => depth += 1,
            CloseParen | CloseBracket | CloseBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    Ok(deepest)
}

fn report<T>(parsed: Result<Literal<T>, String>, at: Location, log: &mut Diagnostics) -> Option<T> {
    let Literal { value, warning } = parsed.map_err(|message| log.error(at, message)).ok()?;
    if let Some((name, message)) = warning {
        log.warning(name, at, message);
    }
    Some(value)
}

fn compound_operator(spelling: &str) -> BinaryOp {
    match spelling {
        "*=" => BinaryOp::Multiply,
        "/=" => BinaryOp::Divide,
        "%=" => BinaryOp::Remainder,
        "+=" => BinaryOp::Add,
        "-=" => BinaryOp::Subtract,
        "<<=" => BinaryOp::ShiftLeft,
        ">>=" => BinaryOp::ShiftRight,
        "&=" => BinaryOp::BitAnd,
        "^=" => BinaryOp::BitXor,
        _ => BinaryOp::BitOr,
    }
}

fn stray(text: &str) -> String {
    let meant = match text {
        "\u{2010}" | "\u{2011}" | "\u{2013}" | "\u{2014}" | "\u{2212}" => "-",
        "\u{2018}" | "\u{2019}" => "'",
        "\u{201c}" | "\u{201d}" => "\"",
        "\u{d7}" | "\u{2217}" => "*",
        "\u{2260}" => "!=",
        "\u{2264}" => "<=",
        "\u{2265}" => ">=",
        _ => return format!("stray '{}' in the program", text.escape_default()),
    };
    format!("stray '{text}' in the program, as documents write it: type {meant} in its place")
}
