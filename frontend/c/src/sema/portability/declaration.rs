//! Declarations with words that have no place in them, or that disagree with an earlier one.

use refcl_builtins::capability::Version;
use refcl_builtins::types::{AddressSpace, Arithmetic};
use refcl_ir::Linkage;

use crate::diagnostics::Nonportable;
use crate::sema::Checker;
use crate::sema::declarator::{Declared, Parameter};
use crate::sema::tree::{Function, FunctionId, Global};
use crate::sema::types::{Kind, RecordBody, Type};
use crate::source::Location;
use crate::syntax::ast::{
    Declaration, Derivation, Name, Qualifiers, Specifiers, Storage, TypeName, TypeSpecifier,
};

const BECOMES_STATIC: &str = "this is 'static', and an earlier declaration is not";

/// What is wrong with declaring a function again, with the same signature.
pub(in crate::sema) fn redeclaration_problem(
    earlier: &Function,
    is_static: bool,
    is_overloadable: bool,
) -> Option<&'static str> {
    if is_static && earlier.linkage != Linkage::Internal {
        return Some(BECOMES_STATIC);
    }
    (is_overloadable != earlier.is_overloadable)
        .then_some("only one of this function's declarations is 'overloadable'")
}

/// What is wrong with declaring a variable again, with a compatible type.
pub(in crate::sema) fn variable_redeclaration_problem(
    earlier: &Global,
    storage: Option<Storage>,
    ty: Type,
) -> Option<&'static str> {
    match (earlier.linkage == Linkage::Internal, storage) {
        (false, Some(Storage::Static)) => Some(BECOMES_STATIC),
        (true, None) => Some("an earlier declaration is 'static', and this is not"),
        _ => (earlier.variable.ty.qualifiers != ty.qualifiers)
            .then_some("an earlier declaration has other qualifiers"),
    }
}

impl Checker<'_> {
    fn warn_of_declaration(&mut self, at: Location, problem: impl std::fmt::Display) {
        self.diagnostics.nonportable(Nonportable::Declaration, at, problem);
    }

    /// For the specifiers of `what`, which can only give a type.
    pub(in crate::sema) fn warn_of_specifiers(&mut self, specifiers: &Specifiers, what: &str) {
        if specifiers.storage.is_some() {
            let problem = format!("{what} cannot have a storage class");
            self.warn_of_declaration(specifiers.location, problem);
        }
        self.warn_of_function_words(specifiers);
    }

    /// For specifiers that declare no function.
    pub(in crate::sema) fn warn_of_function_words(&mut self, specifiers: &Specifiers) {
        if specifiers.is_kernel || specifiers.is_inline {
            let problem = "only a function can be 'kernel' or 'inline'";
            self.warn_of_declaration(specifiers.location, problem);
        }
    }

    /// For the derivations of a declarator, except an array that a parameter turns into a pointer.
    pub(in crate::sema) fn warn_of_array_qualifiers(
        &mut self,
        derivations: &[Derivation],
        at: Location,
    ) {
        let is_qualified = |it: &Derivation| match it {
            Derivation::Array { qualifiers, .. } => *qualifiers != Qualifiers::default(),
            _ => false,
        };
        if derivations.iter().any(is_qualified) {
            self.warn_of_declaration(at, "only a parameter's first brackets can hold a qualifier");
        }
    }

    /// `named` is the type before the specifiers qualify it.
    pub(in crate::sema) fn warn_of_second_access(&mut self, specifiers: &Specifiers, named: Type) {
        if let (TypeSpecifier::Named(name), Kind::Image(image)) = (&specifiers.ty, named.kind)
            && specifiers.qualifiers.access.is_some_and(|access| access != image.permission)
            && self.scopes.names.visible(name.symbol).is_some()
        {
            let problem = "the access qualifier of an image's typedef cannot be changed";
            self.warn_of_declaration(specifiers.location, problem);
        }
    }

    /// `placed` is the declared type with its address space.
    pub(in crate::sema) fn warn_of_variable(
        &mut self,
        name: Name,
        specifiers: &Specifiers,
        declared: &Declared,
        placed: Type,
        has_initializer: bool,
    ) {
        let (at, depth) = (name.location, self.scopes.depth());
        if depth > 0 && specifiers.storage == Some(Storage::Static) {
            self.warn_before(Version::V2_0, "a 'static' variable in a function", at);
        }
        let is_atop_kernel = self.function.is_kernel && depth == 1;
        let is_misplaced = depth > 0 && !is_atop_kernel && specifiers.storage.is_none();
        let attributes = &declared.attributes;
        let problem = match placed.kind {
            Kind::Sampler if is_misplaced && declared.ty.space() == AddressSpace::Constant => {
                "only the outermost block of a kernel can have a 'constant' sampler; write 'const'"
            }
            Kind::Atomic(_) | Kind::AtomicFlag
                if has_initializer && placed.space() != AddressSpace::Global =>
            {
                "only a 'global' atomic variable can have an initialiser; use 'atomic_init'"
            }
            _ if attributes.is_overloadable || !attributes.of_kernel.is_empty() => {
                "this variable has an attribute that is only for functions"
            }
            _ if self.names_unknown_enum(specifiers) && !placed.is_pointer() => {
                "this variable's enumeration has not been defined"
            }
            _ => return,
        };
        self.warn_of_declaration(at, problem);
    }

    fn names_unknown_enum(&self, specifiers: &Specifiers) -> bool {
        let TypeSpecifier::Enum(enumeration) = &specifiers.ty else { return false };
        enumeration.tag.is_some_and(|tag| {
            self.scopes.tags.visible(tag.symbol).is_none()
                && !self.skipped_names.contains(&tag.symbol)
        })
    }

    /// For `{}` as the initialiser of a type that is no aggregate.
    pub(in crate::sema) fn warn_of_empty_braces(&mut self, ty: Type, at: Location) {
        if ty.as_vector().is_none() {
            self.warn_of_declaration(at, "the braces that initialise a scalar cannot be empty");
        }
    }

    pub(in crate::sema) fn warn_of_loop_declaration(&mut self, declaration: &Declaration) {
        if declaration.specifiers.storage == Some(Storage::Typedef) {
            self.warn_of_declaration(declaration.location, "a 'for' can only declare variables");
        }
    }

    /// For a typedef name that is declared again, with a compatible type.
    pub(in crate::sema) fn warn_of_changed_typedef(&mut self, name: Name, old: Type, new: Type) {
        let differs = old.qualifiers != new.qualifiers || (old.is_array() && old.kind != new.kind);
        if differs && !old.is_error() && !new.is_error() {
            let problem = format!("an earlier declaration makes this {}", self.quote(old));
            self.warn_of_declaration(name.location, problem);
        }
    }

    pub(in crate::sema) fn warn_of_flexible_array(
        &mut self,
        body: &RecordBody,
        is_union: bool,
        at: Location,
    ) {
        if let Some((last, others)) = body.fields.split_last()
            && matches!(last.ty.kind, Kind::Array(_, None))
            && (is_union || others.is_empty())
        {
            let problem = "an array with no length can only follow other members of a struct";
            self.warn_of_declaration(at, problem);
        }
    }

    pub(in crate::sema) fn warn_of_function(
        &mut self,
        id: FunctionId,
        name: Name,
        specifiers: &Specifiers,
    ) {
        if self.scopes.depth() > 0
            && (specifiers.storage == Some(Storage::Static) || specifiers.is_kernel)
        {
            let problem = "a function that is declared in a block cannot be 'static' or 'kernel'";
            self.warn_of_declaration(name.location, problem);
        }
        let signature = &self.program.functions[id].signature;
        let format = signature.parameters.first().and_then(|&ty| self.types().pointee(ty));
        let is_standard =
            format.is_some_and(|it| it.qualifiers.is_const && it.space() == AddressSpace::Constant);
        if &self.names[name.symbol] == "printf" && signature.is_variadic && !is_standard {
            let problem = "the format of 'printf' is declared as 'constant const char *'";
            self.warn_of_declaration(name.location, problem);
        }
    }

    pub(in crate::sema) fn warn_of_result(&mut self, ty: Type, at: Location) {
        if ty.qualifiers.space.is_some() {
            self.warn_of_declaration(at, "a function's result cannot be 'private'");
        }
    }

    /// `declared` is the type as it was written.
    pub(in crate::sema) fn warn_of_parameter(
        &mut self,
        written: &TypeName,
        declared: Type,
        at: Location,
    ) {
        if written.specifiers.is_inline {
            self.warn_of_function_words(&written.specifiers);
        }
        self.warn_of_array_qualifiers(written.declarator.derivations.get(1..).unwrap_or(&[]), at);
        if matches!(declared.kind, Kind::Image(_)) && declared.space() == AddressSpace::Global {
            self.warn_of_declaration(at, "an image cannot be 'global'");
        }
    }

    pub(in crate::sema) fn warn_of_kernel_parameter(&mut self, parameter: &Parameter) {
        let (ty, at) = (parameter.ty, parameter.location);
        let mut pointees = std::iter::successors(Some(ty), |&ty| self.types().pointee(ty)).skip(1);
        if pointees.any(|it| matches!(it.space(), AddressSpace::Private | AddressSpace::Generic)) {
            let problem = "each pointer in a kernel's parameter must point to 'global', \
                           'constant' or 'local' memory";
            self.warn_of_declaration(at, problem);
        }
        let Some(body) = self.types().body(ty) else { return };
        let has_half = body.has_half_member;
        if body.has_address_sized_member {
            let problem = "a kernel's parameter cannot have a member such as a 'size_t', whose \
                           size the host does not know";
            self.warn_of_declaration(at, problem);
        }
        if has_half {
            self.warn_of_half(Type::scalar(Arithmetic::Half), at);
        }
    }
}
