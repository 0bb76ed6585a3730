//! Interned spellings, so that names compare and hash as integers.

use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// The spelling of an identifier or a literal.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// Every spelling of one compilation. `names[symbol]` is the text.
#[derive(Debug, Default)]
pub struct Names {
    spellings: PrimaryMap<Symbol, Arc<str>>,
    symbols: FxHashMap<Arc<str>, Symbol>,
}

impl Names {
    pub fn intern(&mut self, spelling: &str) -> Symbol {
        if let Some(&symbol) = self.symbols.get(spelling) {
            return symbol;
        }
        let spelling = Arc::<str>::from(spelling);
        let symbol = self.spellings.push(Arc::clone(&spelling));
        self.symbols.insert(spelling, symbol);
        symbol
    }

    /// The text, in a form that outlives the table.
    pub fn shared(&self, symbol: Symbol) -> Arc<str> {
        Arc::clone(&self.spellings[symbol])
    }
}

impl Index<Symbol> for Names {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.spellings[symbol]
    }
}
