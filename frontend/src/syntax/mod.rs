//! From source text to a syntax tree.

pub mod ast;

use refcl_builtins::capability::Dialect;

use crate::diagnostics::Diagnostics;
use crate::names::Names;
use crate::source::SourceMap;
use crate::{Options, Source, Target};

/// A syntax tree, with the tables that its names and locations refer to.
#[derive(Debug)]
pub struct Parsed {
    pub unit: ast::TranslationUnit,
    pub names: Names,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
}

/// Preprocesses and parses. After an error, the tree holds whatever can still be checked.
pub fn parse(
    _source: Source,
    _headers: &[Source],
    _options: &Options,
    _target: &Target,
    _dialect: Dialect,
) -> Parsed {
    todo!()
}
