//! Type checking: turns the syntax tree into the typed [`tree`] in one pass.
//!
//! A check that fails reports its error and gives [`Reported`], which its callers pass up in
//! silence after checking their other operands. A declaration that fails still declares its name,
//! with the error type. So each fault is reported once, and none hides another.

mod access;
mod assignment;
mod attribute;
mod block;
mod bounds;
mod call;
mod constant;
mod conversion;
mod declaration;
mod declarator;
mod enqueue;
mod expression;
mod function;
mod initializer;
mod intrinsic;
mod items;
mod kernel;
mod operator;
mod overload;
mod pipe;
mod portability;
mod printf;
mod recursion;
mod scope;
mod slips;
mod specifier;
mod statement;
pub(crate) mod tree;
pub(crate) mod types;
mod undeclared;

use refcl_builtins::capability::{Capability, Dialect};
use refcl_ir::GlobalId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::Diagnostics;
use crate::names::{Names, Symbol};
use crate::source::{Location, SourceMap};
use crate::suggestion::Speller;
use crate::syntax::{Preprocessed, ast};
use crate::{Options, Target};
use function::FunctionState;
use recursion::CallGraph;
use scope::Scopes;
use tree::{FunctionId, Program};
use types::{Type, Types};

/// An error that is already in the log.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

/// What is known of a program's text, besides its syntax tree.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub names: &'a Names,
    pub sources: &'a SourceMap,
    pub preprocessed: &'a Preprocessed,
}

/// The program means nothing if `diagnostics` has errors afterwards.
pub(crate) fn check(
    unit: &ast::TranslationUnit,
    Text { names, sources, preprocessed }: Text,
    diagnostics: &mut Diagnostics,
    options: &Options,
    target: &Target,
    dialect: Dialect,
) -> Program {
    let defined_functions = unit.items.iter().filter_map(|item| match item {
        ast::Item::Function(definition) => definition.declarator.name.map(|name| name.symbol),
        _ => None,
    });
    let mut checker = Checker {
        names,
        sources,
        preprocessed,
        diagnostics,
        options,
        target,
        dialect,
        program: Program::default(),
        scopes: Scopes::default(),
        function: FunctionState::default(),
        enclosing: Vec::new(),
        block_variables: Vec::new(),
        captures_made: 0,
        functions_named: FxHashMap::default(),
        globals_named: FxHashMap::default(),
        strings: FxHashMap::default(),
        defined_functions: defined_functions.collect(),
        skipped_names: FxHashSet::default(),
        disputed_functions: FxHashSet::default(),
        calls: CallGraph::default(),
        speller: Speller::default(),
        has_warned_of_half: false,
        may_contract: true,
        nodes_made: 0,
        nodes_repeated: 0,
        static_bytes: 0,
        is_unevaluated: false,
        is_dead: false,
    };
    checker.items(&unit.items, &mut Vec::new());
    checker.finish_globals();
    checker.calls.report_cycles(&checker.program, checker.diagnostics);
    checker.program
}

struct Checker<'a> {
    names: &'a Names,
    sources: &'a SourceMap,
    preprocessed: &'a Preprocessed,
    diagnostics: &'a mut Diagnostics,
    options: &'a Options,
    target: &'a Target,
    dialect: Dialect,
    program: Program,
    scopes: Scopes,
    function: FunctionState,
    /// Inside a block literal, the functions and literals around it, the outermost first.
    enclosing: Vec<FunctionState>,
    block_variables: Vec<block::BlockVariable>,
    /// How many copies of variables all the blocks and their uses have needed.
    captures_made: usize,
    /// Every function of each name, whichever scope declared it.
    functions_named: FxHashMap<Symbol, Vec<FunctionId>>,
    /// The variables that are at program scope or `extern`.
    globals_named: FxHashMap<Symbol, GlobalId>,
    strings: FxHashMap<Vec<u8>, GlobalId>,
    /// The names that get a body somewhere in this file.
    defined_functions: FxHashSet<Symbol>,
    /// The names in code that the parser skipped, which may have declared them.
    skipped_names: FxHashSet<Symbol>,
    /// Functions with conflicting declarations, so that no call can be judged.
    disputed_functions: FxHashSet<Symbol>,
    calls: CallGraph,
    speller: Speller,
    has_warned_of_half: bool,
    /// The state of `FP_CONTRACT`.
    may_contract: bool,
    /// Roughly how many nodes the tree has, and how many of them are copies that ranges made.
    nodes_made: u64,
    nodes_repeated: u64,
    /// The bytes that the initialisers of global variables have filled.
    static_bytes: u64,
    /// Whether this is inside an operand such as that of `sizeof`.
    is_unevaluated: bool,
    /// Whether a constant condition or a jump may keep this from ever running.
    is_dead: bool,
}

impl Checker<'_> {
    fn fail<T>(&mut self, at: Location, message: impl Into<String>) -> Checked<T> {
        self.diagnostics.error(at, message);
        Err(Reported)
    }

    fn has(&self, capability: Capability) -> bool {
        self.dialect.capabilities.has(capability)
    }

    fn types(&self) -> &Types {
        &self.program.types
    }

    /// A type in quotes, for a message.
    fn quote(&self, ty: Type) -> String {
        format!("'{}'", self.types().spell(ty))
    }
}

/// Passes on an error that a type stands for.
fn valid(ty: Type) -> Checked<Type> {
    if ty.is_error() { Err(Reported) } else { Ok(ty) }
}

/// Runs every check before it passes on the failure of any.
fn check_all<T>(checks: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    let results: Vec<_> = checks.collect();
    results.into_iter().collect()
}
