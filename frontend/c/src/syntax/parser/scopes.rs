//! Which identifiers are typedef names at the place that the parser has reached.

use cranelift_entity::SecondaryMap;

use crate::names::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Type,
    /// Also a function or an enumerator.
    Variable,
    /// Used as a type though never declared, which is already in the log.
    UnknownType,
}

#[derive(Default)]
pub struct Scopes {
    meanings: SecondaryMap<Symbol, Option<Meaning>>,
    /// What each declaration replaced, so that it can be undone.
    shadowed: Vec<(Symbol, Option<Meaning>)>,
    /// The length of `shadowed` where each open scope began.
    openings: Vec<usize>,
}

impl Scopes {
    pub fn meaning(&self, name: Symbol) -> Option<Meaning> {
        self.meanings[name]
    }

    /// The typedef names in scope. Other names give None, so that a caller can bound its work.
    pub fn types(&self) -> impl Iterator<Item = Option<Symbol>> {
        self.meanings
            .iter()
            .map(|(name, meaning)| (*meaning == Some(Meaning::Type)).then_some(name))
    }

    pub fn declare(&mut self, name: Symbol, meaning: Meaning) {
        self.shadowed.push((name, self.meanings[name].replace(meaning)));
    }

    pub fn open(&mut self) {
        self.openings.push(self.shadowed.len());
    }

    pub fn close(&mut self) {
        if let Some(opening) = self.openings.pop() {
            self.undo_to(opening);
        }
    }

    /// Makes the declarations so far permanent.
    pub fn commit(&mut self) {
        self.shadowed.clear();
    }

    /// Undoes everything since the last commit.
    pub fn roll_back(&mut self) {
        self.openings.clear();
        self.undo_to(0);
    }

    fn undo_to(&mut self, length: usize) {
        for (name, meaning) in self.shadowed.drain(length..).rev() {
            self.meanings[name] = meaning;
        }
    }
}
