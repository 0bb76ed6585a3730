//! Places: `*`, `&`, subscripts, members and the components of vectors.

use refcl_builtins::types::{AddressSpace, Arithmetic};
use refcl_ir::components_named;

use super::assignment::is_object;
use super::tree::{Components, Expr, ExprKind, Initializer, Place};
use super::types::{Kind, Qualifiers, Type};
use super::{Checked, Checker, Reported, valid};
use crate::source::Location;
use crate::syntax::ast::{self, Designator, Name};

/// Each unnamed struct or union on the way to a member deepens the typed tree, which must stay in
/// proportion to the syntax tree.
const MAX_ANONYMOUS_DEPTH: usize = 16;

impl Checker<'_> {
    /// Reads a place. An array becomes a pointer to its first element.
    pub(super) fn load(&mut self, expr: Expr) -> Checked<Expr> {
        let ExprKind::Place(place) = &expr.kind else { return Ok(expr) };
        let (ty, at) = (expr.ty.unqualified(), expr.location);
        if let Some(element) = self.types().element(expr.ty) {
            return Ok(self.address(expr, element, at));
        }
        let known = match place {
            Place::Local(local) => self.function.locals[*local].known,
            Place::Global(global) => self.program.globals[*global].variable.known,
            _ => None,
        };
        if let Some(bits) = known {
            return Ok(Expr::constant(bits, ty, at));
        }
        if ty.is_void() {
            return Ok(Expr::new(ExprKind::Discard(Box::new(expr)), ty, at));
        }
        self.require_complete(ty, at)?;
        self.require_half_values(ty, at)?;
        Ok(Expr::new(ExprKind::Load(Box::new(expr)), ty, at))
    }

    /// Gives the size of a type that has one.
    pub(super) fn require_complete(&mut self, ty: Type, at: Location) -> Checked<u64> {
        match self.types().size(ty) {
            Some(size) => Ok(size),
            None => {
                self.fail(at, format!("the type {} is incomplete", self.quote(ty.unqualified())))
            }
        }
    }

    fn address(&mut self, place: Expr, pointee: Type, at: Location) -> Expr {
        Expr::new(ExprKind::AddressOf(Box::new(place)), self.program.types.pointer_to(pointee), at)
    }

    pub(super) fn address_of(&mut self, place: Expr, at: Location) -> Checked<Expr> {
        let ty = place.ty;
        match (&place.kind, ty.kind) {
            _ if !is_object(&place) => self.fail(at, "this is a value, which has no address"),
            (ExprKind::Place(Place::Components(..)), _) => {
                self.fail(at, "a component of a vector has no address")
            }
            (_, Kind::Image(_) | Kind::Pipe(..) | Kind::Sampler) => self
                .fail(at, format!("there can be no pointer to {}", self.quote(ty.unqualified()))),
            _ => Ok(self.address(place, ty, at)),
        }
    }

    pub(super) fn dereference(&mut self, pointer: Expr, at: Location) -> Checked<Expr> {
        match self.types().pointee(pointer.ty) {
            Some(pointee) => Ok(Expr::place(Place::Dereference(Box::new(pointer)), pointee, at)),
            None => self.fail(at, format!("this needs a pointer, not {}", self.quote(pointer.ty))),
        }
    }

    pub(super) fn index(&mut self, base: Expr, index: Expr, at: Location) -> Checked<Expr> {
        let (base, index) = match base.ty.as_vector() {
            Some(_) => (base, index),
            None if index.ty.is_pointer() && base.ty.is_integer() => (index, self.load(base)?),
            None => (self.load(base)?, index),
        };
        if !base.ty.is_pointer() && base.ty.as_vector().is_none() {
            return self.fail(
                at,
                format!(
                    "only an array, a pointer or a vector has elements, not {}",
                    self.quote(base.ty)
                ),
            );
        }
        let index = self.require_integer(index, "an index")?;
        let pointer = match base.ty.as_vector() {
            Some((element, count)) => {
                if let Some(known) = index.bits().filter(|&known| known < count.into()) {
                    return Ok(components_of(base, Components::from_slice(&[known as u8]), at));
                }
                if let ExprKind::Place(Place::Components(whole, components)) = base.kind {
                    let component = self.look_up(&components, index, at)?;
                    return self.index(*whole, component, at);
                }
                let vector = if base.is_place() { base } else { self.in_memory(base) };
                let component = Type::scalar(element).qualified(vector.ty.qualifiers);
                self.address(vector, component, at)
            }
            None => base,
        };
        let pointer = self.pointer_add(pointer, index, at)?;
        self.dereference(pointer, at)
    }

    /// The number of the component that an index picks from a swizzle.
    fn look_up(&mut self, components: &[u8], index: Expr, at: Location) -> Checked<Expr> {
        let number = |&it: &u8| Expr::constant(it.into(), Type::scalar(Arithmetic::UChar), at);
        let ty = Type::numbers(Arithmetic::UChar, components.len() as u8);
        let table = ExprKind::Concatenate(components.iter().map(number).collect());
        let entry = self.index(Expr::new(table, ty, at), index, at)?;
        self.load(entry)
    }

    /// Puts a value in a temporary.
    pub(super) fn in_memory(&mut self, value: Expr) -> Expr {
        let (ty, at) = (value.ty.in_space(AddressSpace::Private), value.location);
        let initializer = Initializer { items: vec![(0, value)], has_gaps: false };
        Expr::place(Place::Temporary(self.new_temporary(ty, at), initializer), ty, at)
    }

    pub(super) fn member(
        &mut self,
        base: Expr,
        name: Name,
        through_pointer: bool,
        at: Location,
    ) -> Checked<Expr> {
        let mut base = match through_pointer {
            true => {
                let pointer = self.load(base)?;
                self.dereference(pointer, at)?
            }
            false => base,
        };
        if let Some((_, count)) = base.ty.as_vector() {
            let components = self.components_named(name, base.ty, count)?;
            return Ok(components_of(base, components, at));
        }
        for (index, _, ty) in self.path_to_member(base.ty, name)? {
            let inherited = Qualifiers { is_restrict: false, ..base.ty.qualifiers };
            base = Expr::place(Place::Member(Box::new(base), index), ty.qualified(inherited), at);
        }
        Ok(base)
    }

    /// The index, offset and type of each field on the way to a member, through anonymous ones.
    pub(super) fn path_to_member(
        &mut self,
        record: Type,
        name: Name,
    ) -> Checked<Vec<(usize, u64, Type)>> {
        let (text, at) = (&self.names[name.symbol], name.location);
        let mut path = Vec::new();
        let mut holder = valid(record)?;
        if record.is_record() {
            self.require_complete(record, at)?;
        }
        while let Some(body) = self.types().body(holder) {
            let Some(&index) = body.field_named.get(text) else {
                if body.is_damaged {
                    return Err(Reported);
                }
                break;
            };
            let field = &body.fields[index];
            path.push((index, field.offset, valid(field.ty)?));
            if field.name.is_some() {
                return Ok(path);
            }
            if path.len() > MAX_ANONYMOUS_DEPTH {
                let limit = format!("the limit of {MAX_ANONYMOUS_DEPTH}");
                return self
                    .fail(at, format!("'{text}' is inside more unnamed members than {limit}"));
            }
            holder = field.ty;
        }
        let advice = self.advice_on_member(record, text);
        self.fail(
            at,
            format!("{} has no member named '{text}'{advice}", self.quote(record.unqualified())),
        )
    }

    fn components_named(&mut self, name: Name, vector: Type, count: u8) -> Checked<Components> {
        let text = &self.names[name.symbol];
        match components_named(text, count) {
            Some(components) if matches!(components.len(), 1..=4 | 8 | 16) => {
                self.warn_of_colour_names(name);
                Ok(components)
            }
            Some(components) => self.fail(
                name.location,
                format!(
                    "'{text}' names {} components, and no vector has that many",
                    components.len()
                ),
            ),
            None => self.fail(
                name.location,
                format!("{} has no component '{text}'", self.quote(vector.unqualified())),
            ),
        }
    }

    pub(super) fn offset_of(
        &mut self,
        ty: &ast::TypeName,
        path: &[Designator],
        at: Location,
    ) -> Checked<Expr> {
        let (mut ty, mut offset) = (self.type_name(ty)?, 0_u64);
        for designator in path {
            match (designator, self.types().element(ty)) {
                (Designator::Member(name), _) => {
                    for (_, field_offset, field) in self.path_to_member(ty, *name)? {
                        (ty, offset) = (field, offset.wrapping_add(field_offset));
                    }
                }
                (Designator::Index(index), Some(element)) => {
                    let index = self.integer_constant(index, "the index")? as u64;
                    let size = self.require_complete(element, at)?;
                    (ty, offset) = (element, offset.wrapping_add(index.wrapping_mul(size)));
                }
                _ => return self.fail(at, format!("this names no element of {}", self.quote(ty))),
            }
        }
        Ok(Expr::constant(offset, Type::SIZE, at))
    }
}

/// A place if the vector is one, and else a value.
pub(super) fn components_of(vector: Expr, components: Components, at: Location) -> Expr {
    let Some((element, _)) = vector.ty.as_numbers() else { return vector };
    let ty = Type::numbers(element, components.len() as u8).qualified(vector.ty.qualifiers);
    let kind = match vector.kind {
        ExprKind::Place(Place::Components(whole, outer)) => {
            let padding = whole.ty.as_numbers().map_or(0, |(_, count)| count);
            let through = |&index: &u8| outer.get(usize::from(index)).copied().unwrap_or(padding);
            ExprKind::Place(Place::Components(whole, components.iter().map(through).collect()))
        }
        ExprKind::Place(_) => ExprKind::Place(Place::Components(Box::new(vector), components)),
        ExprKind::Constant(bits) => ExprKind::Constant(bits),
        _ => ExprKind::Shuffle(Box::new(vector), components),
    };
    Expr::new(kind, ty, at)
}
