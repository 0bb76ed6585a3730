//! Reports names that nothing declares, with advice on what may have been meant.

use refcl_library::{builtin_names, is_builtin};

use super::scope::Binding;
use super::types::Type;
use super::{Checked, Checker, Reported};
use crate::suggestion::{predefined_values, type_names};
use crate::syntax::ast::Name;

/// What a name would have to be, where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Value,
    Function,
    Type,
    Label,
}

impl Checker<'_> {
    /// Reports a name once in a function, and never if skipped code may have declared it.
    pub(super) fn undeclared<T>(&mut self, name: Name, wanted: Wanted) -> Checked<T> {
        if self.skipped_names.contains(&name.symbol)
            || !self.function.undeclared.insert(name.symbol)
        {
            return Err(Reported);
        }
        let text = &self.names[name.symbol];
        let message = match wanted {
            Wanted::Label => format!("there is no label '{text}' in this function"),
            Wanted::Value if is_builtin(text, self.dialect) => {
                format!("'{text}' is not declared, except as a builtin, which can only be called")
            }
            Wanted::Value => format!("'{text}' is not declared{}", self.advice(text, wanted)),
            Wanted::Type => format!("unknown type name '{text}'{}", self.advice(text, wanted)),
            Wanted::Function => {
                // The function is there, further down, so its spelling is not to blame.
                let is_defined = self.defined_functions.contains(&name.symbol);
                let advice = if is_defined { String::new() } else { self.advice(text, wanted) };
                format!("there is no function '{text}' declared before this call{advice}")
            }
        };
        self.fail(name.location, message)
    }

    fn advice(&mut self, name: &str, wanted: Wanted) -> String {
        let (names, scope) = (self.names, &self.scopes.names);
        let fits = |&symbol: &_| {
            scope.visible(symbol).is_some_and(|entry| match entry.meaning {
                Binding::Function => wanted == Wanted::Function,
                Binding::Typedef(_) => wanted == Wanted::Type,
                _ => wanted == Wanted::Value,
            })
        };
        let declared = scope.symbols().map(|it| it.filter(fits).map_or("", |it| &names[it]));
        let macros = self.preprocessed.macro_names.iter().map(|&it| &names[it]);
        let predeclared: Box<dyn Iterator<Item = &str>> = match wanted {
            Wanted::Function => Box::new(builtin_names(self.dialect).map(|name| -> &str { name })),
            Wanted::Type => Box::new(type_names()),
            _ => Box::new(predefined_values()),
        };
        self.speller.advise(name, self.dialect, declared.chain(macros).chain(predeclared))
    }

    /// The end of the message that `record` has no member of this name.
    pub(super) fn advice_on_member(&mut self, record: Type, name: &str) -> String {
        match self.program.types.body(record) {
            Some(body) => self.speller.did_you_mean(name, body.field_named.keys().map(|it| &**it)),
            None if record.is_pointer() => "; a pointer needs '->'".into(),
            None => String::new(),
        }
    }
}
