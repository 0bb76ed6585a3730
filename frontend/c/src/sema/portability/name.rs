//! Declarations of names that OpenCL C has already given a meaning. In refcl they hide that
//! meaning, but in clang it is a keyword, or is declared at program scope.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::Arithmetic;
use refcl_library::{CType, is_builtin};

use super::version::first_version;
use crate::diagnostics::Nonportable;
use crate::predeclared::{predeclared_enumerator, predeclared_type};
use crate::sema::Checker;
use crate::sema::scope::Binding;
use crate::sema::types::Type;
use crate::syntax::ast::Name;

impl Checker<'_> {
    /// For any name that is declared, a member's too.
    pub(in crate::sema) fn warn_of_keyword(&mut self, name: Name) {
        let text = &self.names[name.symbol];
        let is_image = || matches!(predeclared_type(text, self.dialect), Some(CType::Image(_)));
        if matches!(text, "true" | "false") || (text.starts_with("image") && is_image()) {
            self.warn_of_name(name, "a keyword");
        }
    }

    pub(in crate::sema) fn warn_of_taken_name(&mut self, name: Name, binding: Binding) {
        self.warn_of_keyword(name);
        let text = &self.names[name.symbol];
        if self.scopes.depth() > 0 || first_version(text) > self.dialect.version {
            return;
        }
        if let Some(ty) = predeclared_type(text, self.dialect).filter(|ty| self.is_in_header(ty)) {
            let ty = self.type_from_table(&ty);
            let repeats = |new: Type| Type { align: None, ..new } == ty || new.is_error();
            if !matches!(binding, Binding::Typedef(alias) if repeats(alias.ty)) {
                self.warn_of_name(name, "a type");
            }
        } else if predeclared_enumerator(text, self.dialect).is_some() {
            self.warn_of_name(name, "a constant");
        } else if self.clashes_with_builtin(text, binding) {
            self.warn_of_name(name, "a builtin function");
        }
    }

    /// Images are keywords instead, and the vectors of a type that the device lacks are left out.
    fn is_in_header(&self, ty: &CType) -> bool {
        match ty {
            CType::Image(_) => false,
            CType::Numbers { element: Arithmetic::Half, .. } => self.has(Capability::Fp16),
            CType::Numbers { element: Arithmetic::Double, .. } => self.has(Capability::Fp64),
            _ => true,
        }
    }

    /// A function may hide a builtin, and a variable may not. For `as_int` and its kin it is the
    /// other way round, as clang makes them macros with a parameter.
    fn clashes_with_builtin(&self, name: &str, binding: Binding) -> bool {
        let is_macro = name.starts_with("as_");
        let clashes = match binding {
            Binding::Global(_) => !is_macro,
            Binding::Function => is_macro,
            _ => false,
        };
        clashes && is_builtin(name, self.dialect)
    }

    fn warn_of_name(&mut self, name: Name, meaning: &str) {
        let problem = format!("'{}' is already {meaning} in OpenCL C", &self.names[name.symbol]);
        self.diagnostics.nonportable(Nonportable::Name, name.location, problem);
    }
}
