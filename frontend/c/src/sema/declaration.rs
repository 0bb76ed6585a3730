//! Declarations of variables and typedef names, and the rules for where a variable may live.

use std::sync::Arc;

use refcl_builtins::capability::{Capability, Version};
use refcl_builtins::types::AddressSpace;
use refcl_ir::{GlobalId, Linkage};

use super::declarator::Declared;
use super::portability::variable_redeclaration_problem;
use super::scope::{Alias, Binding};
use super::tree::{Data, Global, Initializer, LocalId, Statement, Variable};
use super::types::{Kind, Type};
use super::{Checked, Checker, valid};
use crate::diagnostics::Nonportable;
use crate::source::Location;
use crate::syntax::ast::{self, Name, Storage, TypeSpecifier};

/// The most bytes that one variable may take.
const MAX_VARIABLE_SIZE: u64 = 1 << 30;

impl Checker<'_> {
    pub(super) fn declaration(&mut self, declaration: &ast::Declaration, out: &mut Vec<Statement>) {
        let ast::Declaration { specifiers, declarators, location } = declaration;
        self.check_storage(specifiers);
        if declarators.is_empty() || specifiers.storage == Some(Storage::Typedef) {
            self.warn_of_function_words(specifiers);
        }
        if declarators.is_empty() {
            match &specifiers.ty {
                // `struct tag;` alone hides any outer type of that tag.
                TypeSpecifier::Record(record) => {
                    let is_new = |tag: Name| self.scopes.tags.in_this_block(tag.symbol).is_none();
                    if record.members.is_none() && record.tag.is_some_and(is_new) {
                        self.new_record(record.kind == ast::RecordKind::Union, record.tag);
                    }
                }
                TypeSpecifier::Enum(_) | TypeSpecifier::Error => {}
                _ => self.diagnostics.warning(
                    "missing-declarations",
                    *location,
                    "this declares nothing",
                ),
            }
        }
        let base = self.specifiers(specifiers);
        for ast::InitDeclarator { declarator, initializer } in declarators {
            let declared = self.declarator(&base, declarator);
            let Some(name) = declarator.name else { continue };
            self.warn_of_array_qualifiers(&declarator.derivations, name.location);
            if specifiers.storage == Some(Storage::Typedef) {
                let is_address_sized =
                    base.alias.is_address_sized && declarator.derivations.is_empty();
                self.typedef(name, &declared, is_address_sized);
            } else if let Kind::Function(signature) = declared.ty.kind {
                self.declare_function(name, specifiers, &declared, signature);
            } else if let Kind::Block(_) = declared.ty.kind {
                self.block_variable(name, specifiers, declared.ty, initializer.as_ref(), out);
                continue;
            } else {
                self.variable(name, specifiers, &declared, initializer.as_ref(), out);
                continue;
            }
            if initializer.is_some() {
                self.diagnostics.error(name.location, "only a variable can have an initialiser");
            }
        }
    }

    pub(super) fn check_storage(&mut self, specifiers: &ast::Specifiers) {
        let message = match specifiers.storage {
            Some(Storage::Auto) => "OpenCL C has no 'auto' storage class",
            Some(Storage::Register) => "OpenCL C has no 'register' storage class",
            Some(Storage::Static | Storage::Extern) if self.dialect.version < Version::V1_2 => {
                "'static' and 'extern' need OpenCL C 1.2 or later"
            }
            _ => return,
        };
        self.diagnostics.error(specifiers.location, message);
    }

    pub(super) fn static_assert(&mut self, assertion: &ast::StaticAssert) {
        if let Ok(0) = self.integer_constant(&assertion.condition, "a static assertion") {
            let reason = String::from_utf8_lossy(&assertion.message);
            let colon = if reason.is_empty() { "" } else { ": " };
            self.diagnostics
                .error(assertion.location, format!("static assertion failed{colon}{reason}"));
        }
    }

    fn typedef(&mut self, name: Name, declared: &Declared, is_address_sized: bool) {
        let mut ty = declared.ty;
        ty.align = declared.attributes.placement.aligned.or(ty.align);
        if let Kind::Record(record) = ty.kind {
            self.program.types.records[record].alias.get_or_insert(self.names.shared(name.symbol));
        }
        self.bind(name, Binding::Typedef(Alias { ty, is_address_sized }));
    }

    fn variable(
        &mut self,
        name: Name,
        specifiers: &ast::Specifiers,
        declared: &Declared,
        initializer: Option<&ast::Initializer>,
        out: &mut Vec<Statement>,
    ) {
        let at = name.location;
        if specifiers.is_kernel || specifiers.is_inline {
            self.diagnostics
                .error(specifiers.location, "only a function can be 'kernel' or 'inline'");
        }
        let storage =
            specifiers.storage.filter(|it| matches!(it, Storage::Static | Storage::Extern));
        let mut ty = self
            .place_variable(declared.ty, storage, initializer.is_some(), at)
            .unwrap_or(Type::ERROR);
        if !ty.is_error() {
            self.warn_of_variable(name, specifiers, declared, ty, initializer.is_some());
        }
        if let Some(aligned) = declared.attributes.placement.aligned {
            ty.align = Some(aligned.max(self.types().align(ty)));
        }
        let variable = self.new_variable(self.names.shared(name.symbol), ty, at);

        if ty.space() == AddressSpace::Private && self.scopes.depth() > 0 {
            let local = self.function.locals.push(variable);
            self.bind(name, Binding::Local(local));
            let (ty, initializer) = self.complete_variable(ty, initializer, at);
            let variable = &mut self.function.locals[local];
            (variable.ty, variable.known) = (ty, known_value(ty, initializer.as_ref()));
            out.push(Statement::Declare(local, initializer));
            return;
        }

        let global = self.declare_global(name, variable, storage, initializer.is_some());
        self.bind(name, Binding::Global(global));
        // A later declaration at program scope may still complete the type.
        if initializer.is_none() && (self.scopes.depth() == 0 || storage == Some(Storage::Extern)) {
            return;
        }
        let ty = if ty.is_error() { ty } else { self.program.globals[global].variable.ty };
        let (ty, initializer) = self.complete_variable(ty, initializer, at);
        self.initialize_global(global, ty, initializer.as_ref());
    }

    pub(super) fn initialize_global(
        &mut self,
        global: GlobalId,
        ty: Type,
        initializer: Option<&Initializer>,
    ) {
        let data = initializer.map(|initializer| self.static_data(initializer));
        let global = &mut self.program.globals[global];
        (global.variable.ty, global.variable.known) = (ty, known_value(ty, initializer));
        global.data = data;
    }

    /// Gives a variable its address space, if it may be declared here.
    fn place_variable(
        &mut self,
        ty: Type,
        storage: Option<Storage>,
        has_initializer: bool,
        at: Location,
    ) -> Checked<Type> {
        use AddressSpace::{Constant, Generic, Global, Local, Private};
        self.require_half_values(valid(ty)?, at)?;
        let is_lasting = self.scopes.depth() == 0 || storage.is_some();
        let has_globals = self.has(Capability::FeatureProgramScopeGlobals);
        let is_atop_kernel = self.function.is_kernel && self.scopes.depth() == 1;
        let is_extern = storage == Some(Storage::Extern);
        let kind = self.types().innermost(ty).kind;
        let space = match (kind, ty.qualifiers.space) {
            (Kind::Sampler, None | Some(Constant)) if is_lasting => Constant,
            (Kind::Sampler, Some(Constant)) => Private,
            (_, Some(space)) => space,
            (_, None) if is_lasting => Global,
            (_, None) => Private,
        };
        let problem = match (kind, space) {
            (Kind::Image(_), _) => "an image can only be a parameter",
            (Kind::Pipe(..), _) => "a pipe can only be a parameter",
            (Kind::Sampler, Global | Local) => "a sampler cannot be 'global' or 'local'",
            (Kind::Sampler, Constant) if !ty.is_read_only() => {
                "a sampler at program scope must be 'const' or 'constant'"
            }
            (Kind::Enqueue(_), _) if is_lasting => {
                "a queue, a range or an event cannot be static or at program scope"
            }
            (Kind::Event, Global | Constant | Local) => "an event must be a private variable",
            (_, Generic) => "a variable cannot be 'generic'; only what a pointer points to can",
            (_, Private | Local | Global) if is_lasting && !has_globals => {
                "a variable that is static or at program scope must be 'constant' in this version of OpenCL C"
            }
            (_, Private | Local) if is_lasting => {
                "a variable that is static or at program scope must be 'global' or 'constant'"
            }
            (_, Global) if !is_lasting => {
                "a variable in a function cannot be 'global' unless it is static"
            }
            (_, Local) if !is_atop_kernel => {
                "a 'local' variable must be declared in the outermost block of a kernel"
            }
            (_, Constant) if !is_lasting && !is_atop_kernel => {
                "a 'constant' variable must be at program scope or in the outermost block of a kernel"
            }
            (_, Local) if has_initializer => "a 'local' variable cannot have an initialiser",
            (_, Constant) if !has_initializer && !is_extern => {
                "a 'constant' variable needs an initialiser"
            }
            _ if is_extern && has_initializer && self.scopes.depth() > 0 => {
                "an 'extern' variable in a function cannot have an initialiser"
            }
            _ => {
                let mut placed = ty.in_space(space);
                placed.qualifiers.is_const |= kind == Kind::Sampler && ty.is_read_only();
                return Ok(placed);
            }
        };
        self.fail(at, problem)
    }

    /// Checks the initialiser, which may give an array its length, and then the variable's size.
    fn complete_variable(
        &mut self,
        ty: Type,
        initializer: Option<&ast::Initializer>,
        at: Location,
    ) -> (Type, Option<Initializer>) {
        let (ty, initializer) =
            match initializer.map(|initializer| self.initializer(ty, initializer)) {
                Some((ty, Ok(initializer))) => (ty, Some(initializer)),
                // Uses of a constant whose value is lost would be reported as not constant.
                Some((ty, Err(_))) if ty.is_read_only() => (Type::ERROR, None),
                Some((ty, Err(_))) => (ty, None),
                None => (ty, None),
            };
        match self.storable(ty, at) {
            Ok(ty) => (ty, initializer),
            Err(_) => (Type::ERROR, None),
        }
    }

    /// Checks that there can be an object of this type.
    pub(super) fn storable(&mut self, ty: Type, at: Location) -> Checked<Type> {
        match self.types().size(ty) {
            None => self
                .fail(at, format!("a variable cannot have the incomplete type {}", self.quote(ty))),
            Some(size) if size > MAX_VARIABLE_SIZE => self.fail(
                at,
                format!(
                    "this takes {size} bytes, and the most for a variable is {MAX_VARIABLE_SIZE}"
                ),
            ),
            Some(_) => Ok(ty),
        }
    }

    /// Makes a global, or joins the declaration to an earlier one of the same variable.
    fn declare_global(
        &mut self,
        name: Name,
        variable: Variable,
        storage: Option<Storage>,
        has_initializer: bool,
    ) -> GlobalId {
        let is_extern = storage == Some(Storage::Extern);
        if self.scopes.depth() > 0 && !is_extern {
            return self.internal_global(variable, None);
        }
        let linkage = match storage {
            Some(Storage::Static) => Linkage::Internal,
            _ if is_extern && !has_initializer => Linkage::Imported,
            // Samplers are defined in headers that several files include.
            _ if variable.ty.kind == Kind::Sampler => Linkage::Weak,
            _ => Linkage::Exported,
        };
        let Some(&id) = self.globals_named.get(&name.symbol) else {
            let id = self.program.globals.push(Global { variable, linkage, data: None });
            self.globals_named.insert(name.symbol, id);
            return id;
        };
        let earlier = &mut self.program.globals[id];
        let (old, new, declared) = (earlier.variable.ty, variable.ty, earlier.variable.location);
        if old.is_error() || new.is_error() {
            return id;
        }
        if !self.program.types.compatible(old, new) || old.space() != new.space() {
            self.report_clash("conflicting types for", name, declared);
        } else if has_initializer && earlier.data.is_some() {
            self.report_clash("redefinition of", name, declared);
        } else {
            if let Some(problem) = variable_redeclaration_problem(earlier, storage, new) {
                self.diagnostics.nonportable(Nonportable::Declaration, name.location, problem);
            }
            if matches!(old.kind, Kind::Array(_, None)) {
                earlier.variable.ty = new;
            }
            if earlier.linkage == Linkage::Imported {
                (earlier.linkage, earlier.variable.location) = (linkage, name.location);
            }
        }
        id
    }

    /// Checks the variables at program scope that never got an initialiser.
    pub(super) fn finish_globals(&mut self) {
        for id in self.program.globals.keys() {
            let Global { variable: Variable { ty, location, .. }, linkage, .. } =
                self.program.globals[id];
            if linkage != Linkage::Imported {
                self.storable(ty, location).ok();
            }
        }
    }

    pub(super) fn new_variable(&self, name: Arc<str>, ty: Type, location: Location) -> Variable {
        Variable { name, ty, location, scope_end: self.scopes.end(), known: None }
    }

    pub(super) fn internal_global(&mut self, variable: Variable, data: Option<Data>) -> GlobalId {
        self.program.globals.push(Global { variable, linkage: Linkage::Internal, data })
    }

    pub(super) fn new_temporary(&mut self, ty: Type, at: Location) -> LocalId {
        let variable = self.new_variable("".into(), ty, at);
        self.function.locals.push(variable)
    }
}

fn known_value(ty: Type, initializer: Option<&Initializer>) -> Option<u64> {
    let is_fixed = ty.is_read_only() && !ty.qualifiers.is_volatile && !ty.is_aggregate();
    initializer.filter(|_| is_fixed)?.items.first()?.1.bits()
}
