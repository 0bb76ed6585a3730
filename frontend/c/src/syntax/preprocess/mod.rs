//! The C99 preprocessor. Tokens are pulled from a stack of macro expansions, and from a stack of
//! open files when those run out; directives are obeyed as the files are read.

mod condition;
mod define;
mod directive;
mod expand;
mod half;
mod include;
mod pack;
mod placement;
mod pragma;
mod predefined;
mod prelude;
mod substitute;
mod type_macros;

use std::path::PathBuf;

use cranelift_entity::SecondaryMap;
use refcl_builtins::capability::Dialect;
use rustc_hash::FxHashSet;

use self::define::Binding;
use self::expand::Expansion;
use self::half::HalfPragmas;
use self::include::OpenFile;
pub use self::pack::PACK_ATTRIBUTE;
use self::pack::Packing;
use self::placement::LoopPragma;
use super::lexer::{Token, TokenKind};
use super::{Fatal, Tables};
use crate::names::Symbol;
use crate::options::MacroOption;
use crate::source::Location;
use crate::{Options, Source, Target};

/// The bytes of a program and its headers, each counted as often as it is included.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;
/// The tokens of a program once its macros are expanded, or of one directive.
pub const MAX_TOKENS: usize = 4 << 20;
/// The tokens that macros may copy, and the bytes that they may paste, in one program.
pub const MAX_EXPANSION_WORK: usize = 16 << 20;
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// How deep macro calls may nest in each other's arguments, and operators in an `#if`.
pub const MAX_NESTING: usize = 1024;

/// What a program is compiled with.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub headers: &'a [Source<'a>],
    pub options: &'a Options,
    pub target: &'a Target,
    pub dialect: Dialect,
}

/// What type checking needs to know of the directives, which leave no tokens.
#[derive(Debug, Default)]
pub struct Preprocessed {
    pub half_pragmas: HalfPragmas,
    /// The macros that are defined at the end, of which an undeclared name may be a misspelling.
    pub macro_names: Vec<Symbol>,
}

struct Preprocessor<'a> {
    environment: Environment<'a>,
    tables: &'a mut Tables,
    files: Vec<OpenFile>,
    included_once: FxHashSet<PathBuf>,
    macros: SecondaryMap<Symbol, Binding>,
    expansions: Vec<Expansion>,
    nesting: usize,
    work: usize,
    counter: u32,
    packing: Packing,
    loop_pragmas: Vec<LoopPragma>,
    output: Vec<Token>,
}

pub fn preprocess(
    source: Source,
    environment: Environment,
    tables: &mut Tables,
) -> Result<Vec<Token>, Fatal> {
    let mut preprocessor = Preprocessor {
        environment,
        tables,
        files: Vec::new(),
        included_once: FxHashSet::default(),
        macros: SecondaryMap::new(),
        expansions: Vec::new(),
        nesting: 0,
        work: 0,
        counter: 0,
        packing: Packing::default(),
        loop_pragmas: Vec::new(),
        output: Vec::new(),
    };
    preprocessor.open(source, None)?;
    let directives = option_directives(environment.options);
    preprocessor.open(Source { name: "<options>", bytes: directives.as_bytes() }, None)?;
    preprocessor.open_prelude()?;
    preprocessor.run()?;
    preprocessor.check_loop_pragmas();
    preprocessor.check_contraction_pragmas();
    let defined = preprocessor.macros.iter().filter(|(_, it)| matches!(it, Binding::Defined(_)));
    preprocessor.tables.preprocessed.macro_names = defined.map(|(name, _)| name).collect();
    Ok(preprocessor.output)
}

fn option_directives(options: &Options) -> String {
    let lines = options.macros.iter().map(|option| match option {
        MacroOption::Define { head, body } => format!("#define {head} {body}"),
        MacroOption::Undefine { name } => format!("#undef {name}"),
    });
    // A definition ends at a line break. The empty line keeps a final backslash from joining two.
    lines.map(|line| format!("{}\n\n", line.split(['\n', '\r']).next().unwrap_or(&line))).collect()
}

impl Preprocessor<'_> {
    fn run(&mut self) -> Result<(), Fatal> {
        let pragma_operator = self.tables.names.intern("_Pragma");
        let float16 = self.tables.names.intern("_Float16");
        let mut bytes = 0;
        while let Some(token) = self.next_expanded()? {
            bytes += self.spelling(token).len();
            if bytes > MAX_SOURCE_BYTES {
                return Err(self.too_large(token.location));
            }
            self.limit_tokens(self.output.len(), token.location)?;
            // This is `half` here, but to clang it is another type, which needs no pragma.
            if token.spelling == float16 {
                self.switch_half(true, token.location);
            }
            if token.spelling == pragma_operator {
                self.pragma_operator(token)?;
            } else {
                self.output.push(token);
                self.mark_if_packed(token);
            }
        }
        Ok(())
    }

    fn spelling(&self, token: Token) -> &str {
        &self.tables.names[token.spelling]
    }

    /// The tokens as text, with one space wherever they had any.
    fn spell(&mut self, tokens: &[Token]) -> Result<String, Fatal> {
        let mut text = String::new();
        for &token in tokens {
            self.charge(self.spelling(token).len(), token.location)?;
            if token.follows_space && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.spelling(token));
        }
        Ok(text)
    }

    /// A new token in the place of `model`.
    fn respell(&mut self, model: Token, kind: TokenKind, text: &str) -> Token {
        Token { kind, spelling: self.tables.names.intern(text), is_painted: false, ..model }
    }

    fn error(&mut self, location: Location, message: impl Into<String>) {
        self.tables.diagnostics.error(location, message);
    }

    fn warning(&mut self, name: &str, location: Location, message: impl Into<String>) {
        self.tables.diagnostics.warning(name, location, message);
    }

    fn charge(&mut self, work: usize, location: Location) -> Result<(), Fatal> {
        self.work += work;
        if self.work > MAX_EXPANSION_WORK {
            let message =
                format!("macro expansion exceeds the limit of {MAX_EXPANSION_WORK} tokens");
            return Err(self.tables.fatal(location, message));
        }
        Ok(())
    }

    fn limit_tokens(&mut self, count: usize, location: Location) -> Result<(), Fatal> {
        if count > MAX_TOKENS {
            let message = format!("the program exceeds the limit of {MAX_TOKENS} tokens");
            return Err(self.tables.fatal(location, message));
        }
        Ok(())
    }

    fn too_large(&mut self, location: Location) -> Fatal {
        let message = format!("the source exceeds the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        self.tables.fatal(location, message)
    }
}
