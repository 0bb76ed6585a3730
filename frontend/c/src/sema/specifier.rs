//! The type that a declaration's first words name, with any struct, union or enum defined there.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};
use refcl_library::ImageType;

use super::attribute::Attributes;
use super::scope::{Alias, Binding, Tag};
use super::types::{Kind, Placement, Qualifiers, Record, RecordBuilder, RecordId, Type};
use super::undeclared::Wanted;
use super::{Checked, Checker, Reported, valid};
use crate::predeclared::predeclared_type;
use crate::source::Location;
use crate::syntax::ast::{self, Name, TypeSpecifier};

/// What all the declarators of one declaration share.
pub(super) struct Base {
    pub alias: Alias,
    pub attributes: Attributes,
}

impl From<ast::Qualifiers> for Qualifiers {
    fn from(written: ast::Qualifiers) -> Self {
        let ast::Qualifiers { is_const, is_volatile, is_restrict, space, .. } = written;
        Self { is_const, is_volatile, is_restrict, space }
    }
}

impl Checker<'_> {
    pub(super) fn specifiers(&mut self, specifiers: &ast::Specifiers) -> Base {
        let at = specifiers.location;
        let alias = self.type_specifier(&specifiers.ty, at).and_then(|alias| {
            self.require_supported(alias.ty, at)?;
            self.warn_of_second_access(specifiers, alias.ty);
            Ok(Alias { ty: self.qualify(alias.ty, specifiers.qualifiers, at)?, ..alias })
        });
        let attributes = self.attributes(Attributes::default(), &specifiers.attributes);
        Base { alias: alias.unwrap_or(Type::ERROR.into()), attributes }
    }

    fn type_specifier(&mut self, specifier: &TypeSpecifier, at: Location) -> Checked<Alias> {
        let ty = match specifier {
            TypeSpecifier::Void => Type::VOID,
            TypeSpecifier::Arithmetic(element) => Type::scalar(*element),
            TypeSpecifier::Named(name) => return self.typedef_name(*name),
            TypeSpecifier::Record(record) => Type::new(Kind::Record(self.record(record)?)),
            TypeSpecifier::Enum(enumeration) => self.enumeration(enumeration, at)?,
            TypeSpecifier::TypeOf(operand) => {
                let mut ty = self.type_of(operand)?;
                ty.qualifiers.space.take_if(|space| *space == AddressSpace::Private);
                ty
            }
            TypeSpecifier::Error => return Err(Reported),
        };
        Ok(ty.into())
    }

    fn typedef_name(&mut self, name: Name) -> Checked<Alias> {
        let text = &self.names[name.symbol];
        let declared = self.scopes.names.visible(name.symbol).map(|entry| entry.meaning);
        match (declared, predeclared_type(text, self.dialect)) {
            (Some(Binding::Typedef(alias)), _) => Ok(alias),
            (_, Some(ty)) => {
                self.warn_of_later_name(text, name.location);
                let is_address_sized =
                    matches!(text, "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t");
                Ok(Alias { ty: self.type_from_table(&ty), is_address_sized })
            }
            _ => self.undeclared(name, Wanted::Type),
        }
    }

    /// A `half` may be pointed to on any device, so it is checked where its value is used.
    fn require_supported(&mut self, ty: Type, at: Location) -> Checked<()> {
        let needed = match ty.kind {
            Kind::Numbers(Arithmetic::Double, _) | Kind::Atomic(Arithmetic::Double) => {
                Capability::Fp64
            }
            Kind::Numbers(Arithmetic::Half, 2..) => Capability::Fp16,
            Kind::Numbers(Arithmetic::Long | Arithmetic::ULong, 2..) => Capability::FeatureInt64,
            Kind::Image(_) | Kind::Sampler => Capability::FeatureImages,
            _ => return Ok(()),
        };
        self.require(needed, |checker| checker.quote(ty.unqualified()), at)
    }

    pub(super) fn require_half_values(&mut self, ty: Type, at: Location) -> Checked<()> {
        if self.types().innermost(ty).as_scalar() != Some(Arithmetic::Half) {
            return Ok(());
        }
        self.require(Capability::Fp16, |_| "a value of type 'half'".to_owned(), at)?;
        self.warn_of_half(ty, at);
        Ok(())
    }

    pub(super) fn require(
        &mut self,
        needed: Capability,
        what: impl Fn(&Self) -> String,
        at: Location,
    ) -> Checked<()> {
        if self.has(needed) {
            return Ok(());
        }
        let (what, needed) = (what(self), needed.name());
        self.fail(at, format!("{what} needs {needed}, which this device or OpenCL C version lacks"))
    }

    pub(super) fn qualify(
        &mut self,
        mut ty: Type,
        written: ast::Qualifiers,
        at: Location,
    ) -> Checked<Type> {
        valid(ty)?;
        if ty.qualifiers.space.zip(written.space).is_some_and(|(old, new)| old != new) {
            return self.fail(at, format!("{} already has an address space", self.quote(ty)));
        }
        if written.space == Some(AddressSpace::Generic) {
            self.require(Capability::FeatureGenericAddressSpace, |_| "'generic'".to_owned(), at)?;
        }
        if written.is_restrict && !self.types().innermost(ty).is_pointer() {
            return self
                .fail(at, format!("only a pointer can be 'restrict', not {}", self.quote(ty)));
        }
        if written.is_pipe {
            ty = self.pipe_type(ty, written.access, at)?;
        } else if let Some(permission) = written.access
            && !matches!(ty.kind, Kind::Pipe(_, own) if own == permission)
        {
            let Kind::Image(image) = ty.kind else {
                return self.fail(
                    at,
                    format!("only an image can have an access qualifier, not {}", self.quote(ty)),
                );
            };
            if permission == Permission::ReadWrite {
                self.require(
                    Capability::FeatureReadWriteImages,
                    |_| "'read_write'".to_owned(),
                    at,
                )?;
            }
            ty.kind = Kind::Image(ImageType { permission, ..image });
        }
        Ok(ty.qualified(written.into()))
    }

    fn record(&mut self, specifier: &ast::RecordSpecifier) -> Checked<RecordId> {
        let is_union = specifier.kind == ast::RecordKind::Union;
        let earlier = specifier.tag.and_then(|tag| match specifier.members {
            Some(_) => self.scopes.tags.in_this_block(tag.symbol),
            None => self.scopes.tags.visible(tag.symbol),
        });
        let id = match (specifier.tag, earlier) {
            (Some(tag), Some(earlier)) => match earlier.meaning {
                Tag::Record(id) if self.types().records[id].is_union == is_union => id,
                _ => {
                    self.report_clash("another kind of type has the tag", tag, earlier.declared);
                    return Err(Reported);
                }
            },
            (Some(tag), None)
                if specifier.members.is_none() && self.skipped_names.contains(&tag.symbol) =>
            {
                return Err(Reported);
            }
            _ => self.new_record(is_union, specifier.tag),
        };
        let Some(members) = &specifier.members else { return Ok(id) };

        let placement = self.attributes(Attributes::default(), &specifier.attributes).placement;
        let mut builder = RecordBuilder::new(is_union, placement);
        let mut is_damaged = false;
        for (position, member) in members.iter().enumerate() {
            match member {
                ast::Member::Fields { specifiers, declarators } => {
                    self.fields(
                        specifiers,
                        declarators,
                        position + 1 == members.len(),
                        &mut builder,
                    );
                }
                ast::Member::StaticAssert(assertion) => self.static_assert(assertion),
                ast::Member::Error => is_damaged = true,
            }
        }
        let mut body = builder.finish();
        body.is_damaged = is_damaged;
        self.warn_of_flexible_array(&body, is_union, specifier.location);
        // Checked only now, as one of the members may have defined the same tag.
        if let (Some(tag), Some(_)) = (specifier.tag, &self.types().records[id].body) {
            let earlier = earlier.map_or(tag.location, |earlier| earlier.declared);
            self.report_clash("redefinition of", tag, earlier);
            return Err(Reported);
        }
        self.program.types.records[id].body = Some(body);
        let within_limits = self.within_limits(Type::new(Kind::Record(id)), specifier.location);
        if within_limits.is_err() {
            let mut empty = RecordBuilder::new(is_union, placement).finish();
            empty.is_damaged = true;
            self.program.types.records[id].body = Some(empty);
        }
        within_limits.map(|_| id)
    }

    pub(super) fn new_record(&mut self, is_union: bool, tag: Option<Name>) -> RecordId {
        let name = tag.map(|tag| self.names.shared(tag.symbol));
        let id = self.program.types.records.push(Record {
            is_union,
            tag: name,
            alias: None,
            body: None,
        });
        if let Some(tag) = tag {
            self.scopes.tags.insert(tag, Tag::Record(id));
        }
        id
    }

    fn fields(
        &mut self,
        specifiers: &ast::Specifiers,
        declarators: &[ast::FieldDeclarator],
        ends_record: bool,
        builder: &mut RecordBuilder,
    ) {
        self.warn_of_specifiers(specifiers, "a member");
        let base = self.specifiers(specifiers);
        if declarators.is_empty() {
            let is_anonymous =
                matches!(&specifiers.ty, TypeSpecifier::Record(record) if record.tag.is_none());
            if is_anonymous {
                self.add_field(
                    builder,
                    None,
                    base.alias.ty,
                    base.attributes.placement,
                    specifiers.location,
                );
            } else if !base.alias.ty.is_error() {
                self.diagnostics.warning(
                    "missing-declarations",
                    specifiers.location,
                    "this declares no member",
                );
            }
        }
        for (position, ast::FieldDeclarator { declarator, bit_width }) in
            declarators.iter().enumerate()
        {
            let declared = self.declarator(&base, declarator);
            if let Some(width) = bit_width {
                self.diagnostics.error(width.location, "OpenCL C has no bit-fields");
            }
            let Some(name) = declarator.name else { continue };
            self.warn_of_keyword(name);
            self.warn_of_array_qualifiers(&declarator.derivations, name.location);
            if base.alias.is_address_sized && !self.types().innermost(declared.ty).is_pointer() {
                builder.note_address_sized_member();
            }
            let is_last = ends_record && position + 1 == declarators.len();
            let ty = self.field_type(declared.ty, is_last, name.location).unwrap_or(Type::ERROR);
            self.add_field(builder, Some(name), ty, declared.attributes.placement, name.location);
        }
    }

    fn add_field(
        &mut self,
        builder: &mut RecordBuilder,
        name: Option<Name>,
        ty: Type,
        placement: Placement,
        at: Location,
    ) {
        let name = name.map(|name| self.names.shared(name.symbol));
        if let Some(repeated) = builder.add(self.types(), name, ty, placement) {
            self.diagnostics.error(at, format!("there is already a member named '{repeated}'"));
        }
    }

    fn field_type(&mut self, ty: Type, is_last: bool, at: Location) -> Checked<Type> {
        let is_flexible = is_last && matches!(ty.kind, Kind::Array(_, None));
        let innermost = self.types().innermost(ty).kind;
        if matches!(
            innermost,
            Kind::Image(_)
                | Kind::Pipe(..)
                | Kind::Sampler
                | Kind::Event
                | Kind::Function(_)
                | Kind::Block(_)
        ) {
            self.fail(at, format!("a member cannot have type {}", self.quote(ty)))
        } else if ty.qualifiers.space.is_some() {
            self.fail(at, "a member cannot have an address space of its own")
        } else if self.types().size(ty).is_none() && !is_flexible {
            self.fail(at, format!("a member cannot have the incomplete type {}", self.quote(ty)))
        } else {
            Ok(ty)
        }
    }

    fn enumeration(&mut self, specifier: &ast::EnumSpecifier, at: Location) -> Checked<Type> {
        let Some(enumerators) = &specifier.enumerators else {
            let tag = specifier.tag.ok_or(Reported)?;
            return match self.scopes.tags.visible(tag.symbol) {
                None => Ok(Type::scalar(Arithmetic::UInt)),
                Some(entry) => match entry.meaning {
                    Tag::Enum(ty) => Ok(ty),
                    Tag::Record(_) => {
                        self.report_clash("another kind of type has the tag", tag, entry.declared);
                        Err(Reported)
                    }
                },
            };
        };
        let (mut next, mut least, mut greatest) = (Ok(0), 0, 0);
        for ast::Enumerator { name, value } in enumerators {
            if let Some(value) = value {
                next = self.integer_constant(value, "the value of an enumerator");
            }
            let binding = match next {
                Ok(value) => {
                    (least, greatest) = (value.min(least), value.max(greatest));
                    let candidates = [Arithmetic::Int, Arithmetic::UInt, Arithmetic::Long];
                    let element =
                        first_to_hold(&candidates, value, value).unwrap_or(Arithmetic::ULong);
                    Binding::Enumerator(
                        element.scalar_type().truncate(value as u64),
                        Type::scalar(element),
                    )
                }
                Err(Reported) => Binding::Enumerator(0, Type::ERROR),
            };
            self.bind(*name, binding);
            next = next.map(|value| value + 1);
        }
        use Arithmetic::{Char, Int, Long, Short, UChar, UInt, ULong, UShort};
        let candidates = [UChar, Char, UShort, Short, UInt, Int, ULong, Long];
        let packed = self.attributes(Attributes::default(), &specifier.attributes).placement.packed;
        let Some(element) =
            first_to_hold(&candidates[if packed { 0 } else { 4 }..], least, greatest)
        else {
            return self.fail(at, "no integer type holds all the values of this enumeration");
        };
        if let Some(tag) = specifier.tag {
            if let Some(earlier) = self.scopes.tags.in_this_block(tag.symbol) {
                self.report_clash("redefinition of", tag, earlier.declared);
            }
            self.scopes.tags.insert(tag, Tag::Enum(Type::scalar(element)));
        }
        Ok(Type::scalar(element))
    }
}

fn first_to_hold(candidates: &[Arithmetic], least: i128, greatest: i128) -> Option<Arithmetic> {
    let holds = |element, value| super::constant::integer_value(value as u64, element) == value;
    candidates.iter().copied().find(|&element| holds(element, least) && holds(element, greatest))
}
