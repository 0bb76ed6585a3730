//! Calls of builtins for which clang finds no overload, or more than one.

use refcl_builtins::capability::Version;
use refcl_builtins::types::Arithmetic;
use refcl_library::{Builtin, CType, ImageFn, MemoryFn};

use crate::diagnostics::Nonportable;
use crate::sema::Checker;
use crate::sema::call::Choice;
use crate::sema::tree::{Expr, FunctionId};
use crate::source::Location;

impl Checker<'_> {
    /// The arguments have not been converted yet.
    pub(in crate::sema) fn warn_of_builtin_call(
        &mut self,
        name: &str,
        Choice { overload, is_guess }: &Choice,
        arguments: &[Expr],
        at: Location,
    ) {
        self.warn_of_later_name(name, at);
        if *is_guess {
            let found = self.types().spell_list(arguments.iter().map(|argument| argument.ty));
            let taken: Vec<_> = overload.parameters.iter().map(CType::to_string).collect();
            let problem = format!(
                "more than one overload of '{name}' fits the arguments ({found}); refcl converts \
                 them to ({})",
                taken.join(", ")
            );
            self.diagnostics.nonportable(Nonportable::Call, at, problem);
        }
        match overload.builtin {
            Builtin::Image(ImageFn::Read(_)) if arguments.len() == 2 => {
                self.warn_before(Version::V1_2, "reading an image with no sampler", at);
            }
            Builtin::Memory(
                MemoryFn::VectorLoad { aligned: true }
                | MemoryFn::VectorStore { aligned: true, .. },
            ) if !name.contains(|letter: char| letter.is_ascii_digit()) => {
                let unaligned = name.replace("a_half", "_half");
                let problem = format!("'{name}' exists only for vectors; use '{unaligned}'");
                self.diagnostics.nonportable(Nonportable::Call, at, problem);
            }
            _ => {}
        }
        for argument in arguments {
            if let Some(what) = self.unfit_pointee(overload.builtin, argument) {
                let problem = format!("'{name}' has no overload for a pointer to {what}");
                self.diagnostics.nonportable(Nonportable::Call, argument.location, problem);
            }
        }
    }

    /// The table is more lenient than the specification on what pointers point to.
    fn unfit_pointee(&self, builtin: Builtin, argument: &Expr) -> Option<&'static str> {
        let pointee = self.types().pointee(argument.ty)?;
        let is_number = pointee.as_numbers().is_some_and(|(it, _)| it != Arithmetic::Bool);
        match builtin {
            Builtin::Printf | Builtin::Reinterpret | Builtin::Memory(MemoryFn::CastTo(_)) => None,
            Builtin::Atomic(_) => {
                (pointee.qualifiers.is_const && !is_number).then_some("a 'const' atomic object")
            }
            Builtin::Memory(MemoryFn::Prefetch) if !is_number => Some("anything but numbers"),
            _ => pointee.qualifiers.is_volatile.then_some("'volatile' memory"),
        }
    }

    /// For a call that gets a builtin because none of the program's `namesakes` fits.
    pub(in crate::sema) fn warn_of_hidden_builtin(
        &mut self,
        namesakes: &[FunctionId],
        at: Location,
    ) {
        let mut functions = namesakes.iter().map(|&id| &self.program.functions[id]);
        if let Some(function) = functions.find(|it| !it.signature.is_variadic) {
            let problem =
                format!("this calls the builtin '{}', which the program hides", function.name);
            self.diagnostics.nonportable(Nonportable::Call, at, problem);
            self.diagnostics.note(function.location, "it is hidden by this function");
        }
    }
}
