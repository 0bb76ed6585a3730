//! Repairs and advice for a syntax error that is due to a word which nothing declares.

use super::{Failure, Parser, Trial};
use crate::names::Symbol;
use crate::predeclared::predeclared_type;
use crate::suggestion::{cuda_qualifier, keywords, type_names};
use crate::syntax::keyword::keyword;
use crate::syntax::terminal::Terminal;

impl Parser<'_> {
    /// The name at `index`, unless it is a type or is declared at program scope.
    pub(super) fn unknown_name(&self, index: usize) -> Option<Symbol> {
        let &Terminal::Name(name) = self.terminal(index)? else { return None };
        let is_known = self.progress.scopes.meaning(name).is_some()
            || predeclared_type(&self.tables.names[name], self.dialect).is_some();
        (!is_known).then_some(name)
    }

    /// The unknown names that may be to blame, with their indices. Where a value could stand, the
    /// parser stops only at the lexeme after the name.
    fn suspects(&self, failure: &Failure) -> Vec<(usize, Symbol)> {
        let indices = [failure.index.wrapping_sub(1), failure.index].into_iter();
        indices.filter_map(|index| Some((index, self.unknown_name(index)?))).collect()
    }

    /// `__global__ void f()`. With a keyword in its place, the function is checked too.
    pub(super) fn translate_qualifier(&mut self, failure: &Failure) -> bool {
        for (index, name) in self.suspects(failure) {
            let text = &self.tables.names[name];
            if let Some((word, advice)) = cuda_qualifier(text)
                && let Some(word) = keyword(word, self.dialect)
            {
                let lexeme = &mut self.lexemes[index];
                let message = format!("'{text}' is a word of CUDA; in OpenCL C, {advice}");
                self.tables.diagnostics.error(lexeme.location, message);
                lexeme.terminal = Terminal::Keyword(word);
                return true;
            }
        }
        false
    }

    /// `kernal void f()` and `retrun 0;`
    pub(super) fn assume_keyword(&mut self, failure: &Failure) -> bool {
        for (index, name) in self.suspects(failure) {
            let text = self.tables.names.shared(name);
            let Some(near) = self.speller.nearest(&text, keywords()) else { continue };
            let Some(word) = keyword(near, self.dialect) else { continue };
            self.lexemes[index].terminal = Terminal::Keyword(word);
            if self.run(Some(Trial { insertion: None, goal: failure.index + 2 })).is_ok() {
                let message = format!("'{text}' is not a keyword; did you mean '{near}'?");
                self.tables.diagnostics.error(self.lexemes[index].location, message);
                return true;
            }
            self.lexemes[index].terminal = Terminal::Name(name);
        }
        false
    }

    /// The end of a message about a name that stands where a type should.
    pub(super) fn advice_on_type(&mut self, name: Symbol) -> String {
        let names = &self.tables.names;
        let declared = self.progress.scopes.types().map(|it| it.map_or("", |it| &names[it]));
        let candidates = declared.chain(keywords()).chain(type_names());
        self.speller.advise(&names[name], self.dialect, candidates)
    }
}
