//! From source text to a syntax tree: `lexer`, then `preprocess`, then `terminal`, then `parser`.

pub mod ast;
mod keyword;
mod lexer;
pub mod literal;
mod parser;
mod preprocess;
mod terminal;
#[cfg(test)]
mod tests;

use refcl_builtins::capability::Dialect;

use self::preprocess::Environment;
pub(crate) use self::preprocess::{PACK_ATTRIBUTE, Preprocessed};
use crate::diagnostics::Diagnostics;
use crate::names::Names;
use crate::source::{Location, SourceMap};
use crate::{Options, Source, Target};

/// A syntax tree, with the tables that its names and locations refer to.
#[derive(Debug)]
pub struct Parsed {
    pub unit: ast::TranslationUnit,
    pub names: Names,
    pub sources: SourceMap,
    pub preprocessed: Preprocessed,
    pub diagnostics: Diagnostics,
    /// No part of the tree lies inside more expressions, statements and brackets than this.
    pub depth: usize,
}

/// What every stage adds to.
#[derive(Default)]
struct Tables {
    names: Names,
    sources: SourceMap,
    preprocessed: Preprocessed,
    diagnostics: Diagnostics,
    /// See [`Parsed::depth`].
    depth: usize,
}

/// An error, already in the log, past which nothing can be trusted.
#[derive(Debug)]
struct Fatal;

impl Tables {
    fn fatal(&mut self, location: Location, message: impl Into<String>) -> Fatal {
        self.diagnostics.error(location, message);
        Fatal
    }
}

/// Preprocesses and parses. After an error, the tree holds whatever can still be checked.
pub fn parse(
    source: Source,
    headers: &[Source],
    options: &Options,
    target: &Target,
    dialect: Dialect,
) -> Parsed {
    let environment = Environment { headers, options, target, dialect };
    let mut tables =
        Tables { diagnostics: Diagnostics::new(options.warnings.clone()), ..Tables::default() };
    let unit = preprocess::preprocess(source, environment, &mut tables)
        .and_then(|tokens| terminal::convert(tokens, options, dialect, &mut tables))
        .and_then(|input| parser::parse(input, dialect, &mut tables))
        .unwrap_or_default();
    let Tables { names, sources, preprocessed, diagnostics, depth } = tables;
    Parsed { unit, names, sources, preprocessed, diagnostics, depth }
}
