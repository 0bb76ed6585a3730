//! The grammar's actions: they make the tree's nodes, declare names and bound the tree's height.
//! `start` and `end` are indices of lexemes.

use std::cell::RefCell;

use super::scopes::{Meaning, Scopes};
use super::specifiers::{Word, Words, summarize};
use crate::names::{Names, Symbol};
use crate::source::Location;
use crate::syntax::ast::{
    Attribute, Block, BlockLiteral, Declaration, Declarator, Derivation, EnumSpecifier, Enumerator,
    Expr, ExprKind, FunctionDefinition, InitDeclarator, Initializer, Item, MAX_TREE_HEIGHT, Member,
    Name, Operand, Qualifiers, RecordKind, RecordSpecifier, Specifiers, Statement, StatementKind,
    Storage, TypeName, TypeSpecifier,
};
use crate::syntax::terminal::Lexeme;

/// How many pointers, arrays and functions one declarator may derive.
pub const MAX_DERIVATIONS: usize = 256;

/// What outlasts one run of the parser.
#[derive(Default)]
pub struct Progress {
    pub items: Vec<Item>,
    /// The first lexeme after those items.
    pub resume_at: usize,
    pub scopes: Scopes,
    /// What is wrong in those items, though they fit the grammar.
    pub errors: Vec<(Location, &'static str)>,
    /// The first limit that the program passed.
    pub excess: Option<(Location, String)>,
    /// That of the highest expression or statement so far.
    pub height: u32,
}

pub struct Builder<'a> {
    pub lexemes: &'a [Lexeme],
    pub names: RefCell<&'a mut Names>,
    pub progress: RefCell<&'a mut Progress>,
    /// Whether items are dropped, because this run only tries a repair.
    is_trial: bool,
    /// The errors in the unfinished item.
    errors: RefCell<Vec<(Location, &'static str)>>,
    /// The start and the height of each node that has no parent yet.
    roots: RefCell<Vec<(usize, u32)>>,
}

pub fn push<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}

impl<'a> Builder<'a> {
    pub fn new(
        lexemes: &'a [Lexeme],
        names: &'a mut Names,
        progress: &'a mut Progress,
        is_trial: bool,
    ) -> Self {
        let (names, progress) = (RefCell::new(names), RefCell::new(progress));
        Self {
            lexemes,
            names,
            progress,
            is_trial,
            errors: RefCell::default(),
            roots: RefCell::default(),
        }
    }

    pub fn finish_item(&self, item: Option<Item>, end: usize) {
        self.roots.borrow_mut().clear();
        if !self.is_trial {
            let mut progress = self.progress.borrow_mut();
            progress.items.extend(item);
            progress.errors.extend(self.errors.take());
            progress.resume_at = end;
            progress.scopes.commit();
        }
    }

    pub fn location(&self, start: usize, end: usize) -> Location {
        let at = |index: usize| self.lexemes[index.min(self.lexemes.len() - 1)].location;
        at(start).to(at(end.saturating_sub(1).max(start)))
    }

    pub fn name(&self, index: usize, symbol: Symbol) -> Name {
        Name { symbol, location: self.lexemes[index].location }
    }

    pub fn expression(&self, kind: ExprKind, start: usize, end: usize) -> Expr {
        let kind = if self.adopt(start) { kind } else { ExprKind::Error };
        Expr { kind: Box::new(kind), location: self.location(start, end) }
    }

    pub fn statement(&self, kind: StatementKind, start: usize, end: usize) -> Statement {
        let kind = if self.adopt(start) { kind } else { StatementKind::Error(Vec::new()) };
        Statement { kind: Box::new(kind), location: self.location(start, end) }
    }

    /// Makes a node the parent of all the roots since `start`. False if it would be too high.
    fn adopt(&self, start: usize) -> bool {
        let mut roots = self.roots.borrow_mut();
        let mut height = 1;
        while let Some((_, child)) = roots.pop_if(|&mut (child_start, _)| child_start >= start) {
            height = height.max(child + 1);
        }
        roots.push((start, height));
        let highest = self.progress.borrow().height.max(height);
        self.progress.borrow_mut().height = highest;
        if height > MAX_TREE_HEIGHT {
            self.exceed(start, || {
                format!("the code nests deeper than the limit of {MAX_TREE_HEIGHT}")
            });
        }
        height <= MAX_TREE_HEIGHT
    }

    fn exceed(&self, index: usize, message: impl FnOnce() -> String) {
        self.progress
            .borrow_mut()
            .excess
            .get_or_insert_with(|| (self.location(index, index), message()));
    }

    pub fn open_scope(&self) {
        self.progress.borrow_mut().scopes.open();
    }

    pub fn close_scope(&self) {
        self.progress.borrow_mut().scopes.close();
    }

    pub fn close_block(&self, items: Vec<Item>, brace: usize) -> Block {
        self.close_scope();
        Block { items, closing_brace: self.location(brace, brace) }
    }

    fn bind(&self, name: Option<Name>, meaning: Meaning) {
        if let Some(name) = name {
            self.progress.borrow_mut().scopes.declare(name.symbol, meaning);
        }
    }

    pub fn named_type(&self, name: Name) -> TypeSpecifier {
        match self.progress.borrow().scopes.meaning(name.symbol) {
            Some(Meaning::UnknownType) => TypeSpecifier::Error,
            _ => TypeSpecifier::Named(name),
        }
    }

    pub fn specifiers(&self, words: Words, start: usize, end: usize) -> Specifiers {
        let location = self.location(start, end);
        summarize(words, location, |message| self.errors.borrow_mut().push((location, message)))
    }

    pub fn record(
        &self,
        kind: RecordKind,
        attributes: Vec<Attribute>,
        tag: Option<Name>,
        members: Option<Vec<Member>>,
        location: Location,
    ) -> TypeSpecifier {
        TypeSpecifier::Record(Box::new(RecordSpecifier {
            kind,
            tag,
            members,
            attributes,
            location,
        }))
    }

    pub fn enumeration(
        &self,
        attributes: Vec<Attribute>,
        tag: Option<Name>,
        enumerators: Option<Vec<Enumerator>>,
    ) -> TypeSpecifier {
        TypeSpecifier::Enum(Box::new(EnumSpecifier { tag, enumerators, attributes }))
    }

    pub fn enumerator(&self, name: Name, value: Option<Expr>) -> Enumerator {
        self.bind(Some(name), Meaning::Variable);
        Enumerator { name, value }
    }

    pub fn attribute(&self, mut name: Name, arguments: Vec<Operand>) -> Attribute {
        let mut names = self.names.borrow_mut();
        let written = names.shared(name.symbol);
        if let Some(bare) = written.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")) {
            name.symbol = names.intern(bare);
        }
        Attribute { name, arguments }
    }

    pub fn align_as(&self, keyword: usize, operand: Operand) -> Word {
        let name = self.name(keyword, self.names.borrow_mut().intern("aligned"));
        Word::Attributes(vec![Attribute { name, arguments: vec![operand] }])
    }

    pub fn derive(
        &self,
        mut inner: Declarator,
        derivation: Derivation,
        start: usize,
        end: usize,
    ) -> Declarator {
        if inner.derivations.len() < MAX_DERIVATIONS {
            inner.derivations.push(derivation);
        } else {
            self.exceed(start, || {
                format!("the declarator nests deeper than the limit of {MAX_DERIVATIONS}")
            });
        }
        inner.location = self.location(start, end);
        inner
    }

    pub fn pointer(
        &self,
        mut inner: Declarator,
        words: Words,
        start: usize,
        end: usize,
    ) -> Declarator {
        let is_block = matches!(words.first(), Some(Word::Caret));
        let Specifiers { qualifiers, attributes, .. } = self.specifiers(words, start, end);
        inner.attributes.extend(attributes);
        let derivation = if is_block { Derivation::Block } else { Derivation::Pointer(qualifiers) };
        self.derive(inner, derivation, start, end)
    }

    pub fn array(
        &self,
        words: Words,
        length: Option<Expr>,
        start: usize,
        end: usize,
    ) -> Derivation {
        Derivation::Array { length, qualifiers: self.specifiers(words, start, end).qualifiers }
    }

    pub fn type_name(
        &self,
        specifiers: Specifiers,
        declarator: Option<Declarator>,
        start: usize,
        end: usize,
    ) -> Box<TypeName> {
        let location = self.location(start, end);
        let declarator = declarator.unwrap_or(Declarator { location, ..Declarator::default() });
        Box::new(TypeName { specifiers, declarator, location })
    }

    /// The scope of a list opens at its first parameter: at `(` it is too early to know of it.
    pub fn parameter(&self, earlier: Vec<TypeName>, parameter: TypeName) -> Vec<TypeName> {
        if earlier.is_empty() {
            self.open_scope();
        }
        self.bind(parameter.declarator.name, Meaning::Variable);
        push(earlier, parameter)
    }

    pub fn close_parameters(&self, mut parameters: Vec<TypeName>, is_variadic: bool) -> Derivation {
        self.close_scope();
        if let [TypeName { specifiers, declarator, .. }] = &parameters[..]
            && matches!(specifiers.ty, TypeSpecifier::Void)
            && specifiers.qualifiers == Qualifiers::default()
            && declarator.name.is_none()
            && declarator.derivations.is_empty()
        {
            parameters.clear();
        }
        Derivation::Function { parameters, is_variadic }
    }

    pub fn declaration(&self, specifiers: Specifiers) -> Box<Declaration> {
        Box::new(Declaration { location: specifiers.location, specifiers, declarators: Vec::new() })
    }

    pub fn declare(
        &self,
        mut declaration: Box<Declaration>,
        declarator: Declarator,
    ) -> Box<Declaration> {
        let is_typedef = declaration.specifiers.storage == Some(Storage::Typedef);
        self.bind(declarator.name, if is_typedef { Meaning::Type } else { Meaning::Variable });
        declaration.location = declaration.location.to(declarator.location);
        declaration.declarators.push(InitDeclarator { declarator, initializer: None });
        declaration
    }

    pub fn initialize(
        &self,
        mut declaration: Box<Declaration>,
        value: Initializer,
        end: usize,
    ) -> Box<Declaration> {
        declaration.location = declaration.location.to(self.location(end - 1, end));
        if let Some(last) = declaration.declarators.last_mut() {
            last.initializer = Some(value);
        }
        declaration
    }

    /// Brings the function and its parameters into scope. The body is empty until it is closed.
    pub fn open_function(
        &self,
        specifiers: Specifiers,
        declarator: Declarator,
    ) -> Box<FunctionDefinition> {
        self.bind(declarator.name, Meaning::Variable);
        let body = self.open_body(&declarator);
        Box::new(FunctionDefinition { specifiers, declarator, body })
    }

    fn open_body(&self, declarator: &Declarator) -> Block {
        self.open_scope();
        if let Some(Derivation::Function { parameters, .. }) = declarator.derivations.first() {
            for parameter in parameters {
                self.bind(parameter.declarator.name, Meaning::Variable);
            }
        }
        Block { items: Vec::new(), closing_brace: declarator.location }
    }

    /// As [`Self::open_function`], for the literal whose `^` is at `caret`.
    pub fn open_block_literal(
        &self,
        specifiers: Option<Specifiers>,
        mut declarator: Declarator,
        caret: usize,
    ) -> Box<BlockLiteral> {
        declarator.location = self.location(caret, caret);
        if !matches!(declarator.derivations.first(), Some(Derivation::Function { .. })) {
            let no_parameters = Derivation::Function { parameters: Vec::new(), is_variadic: false };
            declarator.derivations.insert(0, no_parameters);
        }
        let body = self.open_body(&declarator);
        Box::new(BlockLiteral { specifiers, declarator, body })
    }

    pub fn close_block_literal(&self, mut literal: Box<BlockLiteral>, body: Block) -> ExprKind {
        self.close_scope();
        literal.body = body;
        ExprKind::BlockLiteral(literal)
    }

    pub fn close_function(&self, mut function: Box<FunctionDefinition>, body: Block) -> Item {
        self.close_scope();
        function.body = body;
        Item::Function(function)
    }
}
