//! What each name means, block by block.

use refcl_ir::GlobalId;
use rustc_hash::FxHashMap;

use super::Checker;
use super::tree::LocalId;
use super::types::{RecordId, Type};
use crate::names::Symbol;
use crate::source::Location;
use crate::syntax::ast::Name;

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Local(LocalId),
    Global(GlobalId),
    /// An index into the checker's `block_variables`.
    Block(usize),
    /// All the functions of this name.
    Function,
    Enumerator(u64, Type),
    Typedef(Alias),
}

/// A type, with the one thing that its typedef name says beyond it.
#[derive(Clone, Copy)]
pub(super) struct Alias {
    pub ty: Type,
    /// Whether it is `size_t` or its kin, whose size a host cannot know.
    pub is_address_sized: bool,
}

impl From<Type> for Alias {
    fn from(ty: Type) -> Self {
        Self { ty, is_address_sized: false }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Record(RecordId),
    Enum(Type),
}

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub meaning: T,
    pub declared: Location,
    /// As [`Scopes::depth`], where it was declared.
    pub depth: usize,
}

/// One name space. Each name has a stack of meanings, so a look-up takes the same time at any depth.
pub(super) struct Table<T> {
    entries: FxHashMap<Symbol, Vec<Entry<T>>>,
    /// The names that each open block declares.
    blocks: Vec<Vec<Symbol>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), blocks: Vec::new() }
    }
}

impl<T: Copy> Table<T> {
    pub fn visible(&self, symbol: Symbol) -> Option<Entry<T>> {
        self.entries.get(&symbol)?.last().copied()
    }

    /// Each name that is visible. Those of closed blocks give None, so that a caller can bound its
    /// work.
    pub fn symbols(&self) -> impl Iterator<Item = Option<Symbol>> {
        self.entries.iter().map(|(&symbol, meanings)| (!meanings.is_empty()).then_some(symbol))
    }

    pub fn in_this_block(&self, symbol: Symbol) -> Option<Entry<T>> {
        self.visible(symbol).filter(|entry| entry.depth == self.blocks.len())
    }

    pub fn insert(&mut self, name: Name, meaning: T) {
        let entry = Entry { meaning, declared: name.location, depth: self.blocks.len() };
        self.entries.entry(name.symbol).or_default().push(entry);
        if let Some(block) = self.blocks.last_mut() {
            block.push(name.symbol);
        }
    }

    fn close(&mut self) {
        for symbol in self.blocks.pop().unwrap_or_default() {
            self.entries.entry(symbol).or_default().pop();
        }
    }
}

#[derive(Default)]
pub(super) struct Scopes {
    pub names: Table<Binding>,
    pub tags: Table<Tag>,
    ends: Vec<Location>,
}

impl Scopes {
    /// 0 at program scope, and 1 in the outermost block of a function.
    pub fn depth(&self) -> usize {
        self.ends.len()
    }

    pub fn end(&self) -> Option<Location> {
        self.ends.last().copied()
    }
}

impl Checker<'_> {
    /// Runs `check` in a block that ends at `end`.
    pub(super) fn in_block<T>(&mut self, end: Location, check: impl FnOnce(&mut Self) -> T) -> T {
        let may_contract = self.may_contract;
        self.scopes.ends.push(end);
        self.scopes.names.blocks.push(Vec::new());
        self.scopes.tags.blocks.push(Vec::new());
        let result = check(self);
        self.scopes.tags.close();
        self.scopes.names.close();
        self.scopes.ends.pop();
        self.may_contract = may_contract;
        result
    }

    /// Declares a name in this block, where only a name for the same thing may be already.
    pub(super) fn bind(&mut self, name: Name, binding: Binding) {
        self.warn_of_taken_name(name, binding);
        if let Some(earlier) = self.scopes.names.in_this_block(name.symbol) {
            let repeats = match (earlier.meaning, binding) {
                (Binding::Function, Binding::Function) => true,
                (Binding::Global(earlier), Binding::Global(global)) => earlier == global,
                (Binding::Typedef(earlier), Binding::Typedef(alias)) => {
                    self.types().compatible(earlier.ty, alias.ty)
                }
                _ => false,
            };
            if !repeats {
                self.report_clash("redefinition of", name, earlier.declared);
            } else if let (Binding::Typedef(old), Binding::Typedef(new)) =
                (earlier.meaning, binding)
            {
                self.warn_of_changed_typedef(name, old.ty, new.ty);
            }
        }
        self.scopes.names.insert(name, binding);
    }

    /// Reports a declaration that cannot stand beside an earlier one.
    pub(super) fn report_clash(&mut self, problem: &str, name: Name, earlier: Location) {
        self.diagnostics.error(name.location, format!("{problem} '{}'", &self.names[name.symbol]));
        self.diagnostics.note(earlier, "the earlier declaration is here");
    }
}
