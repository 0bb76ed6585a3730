//! Builds the pointers, arrays and functions that a declarator derives from its base type.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::AddressSpace;
use rustc_hash::FxHashMap;

use super::attribute::Attributes;
use super::scope::Binding;
use super::specifier::Base;
use super::types::{Kind, MAX_OBJECT_SIZE, Signature, Type};
use super::{Checked, Checker, valid};
use crate::source::Location;
use crate::syntax::ast::{self, Derivation, Name, Storage, TypeSpecifier};

/// How many pointers, arrays and records may lie inside each other.
const MAX_TYPE_DEPTH: u32 = 256;

pub(super) struct Declared {
    pub ty: Type,
    pub attributes: Attributes,
    /// Those written in the declarator, if it declares a function.
    pub parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub name: Option<Name>,
    /// An array has become a pointer.
    pub ty: Type,
    pub is_address_sized: bool,
    /// The typedef name or enumeration that the type is written with, and a star for each pointer.
    pub written_type: Option<String>,
    pub location: Location,
}

impl Checker<'_> {
    pub(super) fn type_name(&mut self, name: &ast::TypeName) -> Checked<Type> {
        self.warn_of_specifiers(&name.specifiers, "the name of a type");
        self.warn_of_array_qualifiers(&name.declarator.derivations, name.location);
        let base = self.specifiers(&name.specifiers);
        valid(self.declarator(&base, &name.declarator).ty)
    }

    pub(super) fn declarator(&mut self, base: &Base, declarator: &ast::Declarator) -> Declared {
        let attributes = self.attributes(base.attributes.clone(), &declarator.attributes);
        let at = declarator.name.map_or(declarator.location, |name| name.location);
        let mut ty = self.vectorized(base.alias.ty, &attributes).unwrap_or(Type::ERROR);
        let mut parameters = Vec::new();
        for derivation in declarator.derivations.iter().rev() {
            let derived = match derivation {
                Derivation::Pointer(qualifiers) => {
                    self.declare_pointer(ty, at).and_then(|ty| self.qualify(ty, *qualifiers, at))
                }
                Derivation::Block => self.block_type(ty, at),
                Derivation::Array { length, .. } => self.declare_array(ty, length.as_ref(), at),
                Derivation::Function { parameters: written, is_variadic } => {
                    // `printf` is the one exception, and programs do repeat its prototype.
                    let is_printf =
                        declarator.name.is_some_and(|name| &self.names[name.symbol] == "printf");
                    if *is_variadic && !is_printf {
                        self.diagnostics.error(
                            at,
                            "an OpenCL C function cannot take a variable number of arguments",
                        );
                    }
                    parameters = self.parameters(written, at);
                    let result = self.result_type(ty, at).unwrap_or(Type::ERROR);
                    let types = parameters.iter().map(|parameter| parameter.ty.unqualified());
                    let signature = Signature {
                        result,
                        parameters: types.collect(),
                        is_variadic: *is_variadic,
                    };
                    Ok(Type::new(Kind::Function(self.program.types.signatures.push(signature))))
                }
            };
            ty = derived.and_then(|ty| self.within_limits(ty, at)).unwrap_or(Type::ERROR);
        }
        Declared { ty, attributes, parameters }
    }

    pub(super) fn within_limits(&mut self, ty: Type, at: Location) -> Checked<Type> {
        if self.types().depth(ty) > MAX_TYPE_DEPTH {
            self.fail(at, format!("this type nests more than {MAX_TYPE_DEPTH} levels deep"))
        } else if self.types().size(ty).is_some_and(|size| size > MAX_OBJECT_SIZE) {
            self.fail(at, format!("this type is larger than {MAX_OBJECT_SIZE} bytes"))
        } else {
            Ok(ty)
        }
    }

    fn declare_pointer(&mut self, pointee: Type, at: Location) -> Checked<Type> {
        match pointee.kind {
            Kind::Function(_) => self.fail(at, "OpenCL C has no pointers to functions"),
            Kind::Image(_) | Kind::Pipe(..) | Kind::Sampler | Kind::Block(_) => {
                self.fail(at, format!("there can be no pointer to {}", self.quote(pointee)))
            }
            _ => {
                let has_generic = self.has(Capability::FeatureGenericAddressSpace);
                let default =
                    if has_generic { AddressSpace::Generic } else { AddressSpace::Private };
                let space = pointee.qualifiers.space.unwrap_or(default);
                Ok(self.program.types.pointer_to(pointee.in_space(space)))
            }
        }
    }

    fn declare_array(
        &mut self,
        element: Type,
        length: Option<&ast::Expr>,
        at: Location,
    ) -> Checked<Type> {
        let length = length.map(|length| self.array_length(length)).transpose()?;
        if matches!(
            element.kind,
            Kind::Image(_) | Kind::Pipe(..) | Kind::Sampler | Kind::Function(_) | Kind::Block(_)
        ) {
            return self.fail(at, format!("there can be no array of {}", self.quote(element)));
        }
        if self.types().size(element).is_none() {
            return self.fail(
                at,
                format!("there can be no array of the incomplete type {}", self.quote(element)),
            );
        }
        Ok(self.program.types.array_of(element, length))
    }

    fn array_length(&mut self, length: &ast::Expr) -> Checked<u64> {
        let value =
            self.integer_constant(length, "OpenCL C has no variable-length arrays, so the length")?;
        self.warn_of_folded_length(length);
        u64::try_from(value).or_else(|_| {
            self.fail(length.location, format!("an array cannot have {value} elements"))
        })
    }

    pub(super) fn result_type(&mut self, ty: Type, at: Location) -> Checked<Type> {
        if matches!(
            ty.kind,
            Kind::Array(..)
                | Kind::Function(_)
                | Kind::Image(_)
                | Kind::Pipe(..)
                | Kind::Sampler
                | Kind::Block(_)
        ) {
            return self.fail(at, format!("a function cannot return {}", self.quote(ty)));
        }
        if ty.space() != AddressSpace::Private {
            return self.fail(at, "a function's result cannot have an address space");
        }
        self.warn_of_result(ty, at);
        self.require_half_values(ty, at)?;
        Ok(ty.unqualified())
    }

    fn parameters(&mut self, written: &[ast::TypeName], at: Location) -> Vec<Parameter> {
        let mut parameters: Vec<_> =
            self.in_block(at, |checker| written.iter().map(|it| checker.parameter(it)).collect());
        // A typedef of `void` says "no parameters" too.
        if matches!(parameters[..], [Parameter { name: None, ty: Type::VOID, .. }]) {
            parameters.clear();
        }
        let mut seen = FxHashMap::default();
        for parameter in &mut parameters {
            if parameter.ty.is_void() {
                self.diagnostics.error(parameter.location, "a parameter cannot have type 'void'");
                parameter.ty = Type::ERROR;
            }
            if let Some(name) = parameter.name
                && let Some(earlier) = seen.insert(name.symbol, name.location)
            {
                self.report_clash("redefinition of", name, earlier);
            }
        }
        parameters
    }

    fn parameter(&mut self, written: &ast::TypeName) -> Parameter {
        let ast::TypeName { specifiers, declarator, location } = written;
        if specifiers.storage.is_some_and(|storage| storage != Storage::Register)
            || specifiers.is_kernel
        {
            self.diagnostics.error(specifiers.location, "a parameter cannot have a storage class");
        } else {
            self.check_storage(specifiers);
        }
        let base = self.specifiers(specifiers);
        let declared = self.declarator(&base, declarator).ty;
        let location = declarator.name.map_or(*location, |name| name.location);
        let ty = self.parameter_type(declared, declarator, location).unwrap_or(Type::ERROR);
        self.warn_of_parameter(written, declared, location);

        // Later parameters may name this one, as in `typeof(n)`.
        if let Some(name) = declarator.name.filter(|_| self.types().size(ty).is_some()) {
            let local = self.new_temporary(ty.in_space(AddressSpace::Private), location);
            self.scopes.names.insert(name, Binding::Local(local));
        }

        let base_name = match &specifiers.ty {
            _ if matches!(ty.kind, Kind::Image(_)) => None,
            TypeSpecifier::Named(name) => Some(self.names[name.symbol].to_owned()),
            TypeSpecifier::Enum(it) => {
                it.tag.map(|tag| format!("enum {}", &self.names[tag.symbol]))
            }
            _ => None,
        };
        Parameter {
            name: declarator.name,
            ty,
            is_address_sized: base.alias.is_address_sized && declarator.derivations.is_empty(),
            written_type: base_name.map(|name| name + &"*".repeat(declarator.derivations.len())),
            location,
        }
    }

    fn parameter_type(
        &mut self,
        ty: Type,
        declarator: &ast::Declarator,
        at: Location,
    ) -> Checked<Type> {
        if let Some(element) = self.types().element(ty) {
            let pointer = self.declare_pointer(element, at)?;
            return match declarator.derivations.first() {
                Some(Derivation::Array { qualifiers, .. }) => {
                    self.qualify(pointer, *qualifiers, at)
                }
                _ => Ok(pointer),
            };
        }
        match (ty.kind, ty.space()) {
            (Kind::Block(_), _) => self.fail(at, "a block cannot be a parameter"),
            (Kind::Function(_), _) => self.declare_pointer(ty, at),
            (Kind::Image(_) | Kind::Pipe(..), AddressSpace::Global) => {
                Ok(ty.in_space(AddressSpace::Private))
            }
            (_, AddressSpace::Private) => self.require_half_values(ty, at).map(|()| ty),
            (_, space) => self.fail(
                at,
                format!(
                    "a parameter is private, so it cannot be '{}'; only what it points to can",
                    space.name()
                ),
            ),
        }
    }
}
