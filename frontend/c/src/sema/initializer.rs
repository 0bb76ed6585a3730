//! Initialisers and compound literals.
//!
//! Each pair of braces has a cursor: a stack of the aggregates that have been entered without
//! braces of their own. A designator moves the cursor, and a value goes to the first part below it
//! that the value can initialise. The outcome is flat: values at offsets.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::{AddressSpace, Arithmetic};

use super::expression::without_parentheses;
use super::items::{Items, Stretch};
use super::tree::{Expr, ExprKind, Initializer, Place};
use super::types::{Kind, MAX_OBJECT_SIZE, Type};
use super::{Checked, Checker, Reported, check_all, valid};
use crate::source::Location;
use crate::syntax::ast::{self, Designator, InitializerEntry, InitializerList};

/// The most values that designated ranges may bring one initialiser to.
const MAX_REPEATED_VALUES: u64 = 1 << 20;
/// The most operands and operators that all the ranges of a program may copy.
const MAX_REPEATED_NODES: u64 = 1 << 23;

const EXCESS: &str = "this initialiser has more values than there is room for";
pub(super) const COMPOUND_LITERAL: &str = "compound literal";

/// The object being initialised, or a part of it.
#[derive(Clone, Copy)]
struct Part {
    ty: Type,
    offset: u64,
}

/// An aggregate, and the index of its next element or field.
struct Level {
    whole: Part,
    next: u64,
}

impl Checker<'_> {
    /// Gives the object's type too, as an array may take its length from here.
    pub(super) fn initializer(
        &mut self,
        ty: Type,
        written: &ast::Initializer,
    ) -> (Type, Checked<Initializer>) {
        self.initialize(ty, |checker, whole, items| match written {
            ast::Initializer::List(list) => checker.braces(whole, list, items),
            ast::Initializer::Expr(expr) => match checker.string_for(ty, expr) {
                Some(bytes) => Ok(checker.characters(whole, bytes, expr.location, items)),
                None => {
                    let value = checker.value(expr)?;
                    if ty.is_array() {
                        return checker.fail(expr.location, "an array's initialiser needs braces");
                    }
                    checker.put(whole, value, items).map(|()| 1)
                }
            },
        })
    }

    /// `fill` gives the number of elements that it reached.
    fn initialize(
        &mut self,
        ty: Type,
        fill: impl FnOnce(&mut Self, Part, &mut Items) -> Checked<u64>,
    ) -> (Type, Checked<Initializer>) {
        let mut items = Items::default();
        // The caller reports an incomplete type, and the values are still checked.
        let is_incomplete = self.types().size(ty).is_none() && !ty.is_array();
        let whole = Part { ty: if is_incomplete { Type::ERROR } else { ty }, offset: 0 };
        let length = fill(self, whole, &mut items);
        let ty = match (ty.kind, length) {
            (Kind::Array(element, None), Ok(length)) => {
                Type { kind: Kind::Array(element, Some(length)), ..ty }
            }
            (Kind::Array(_, None), Err(Reported)) => Type::ERROR,
            _ => ty,
        };
        (ty, length.map(|_| items.finish(self.size_of(ty))))
    }

    pub(super) fn compound_literal(
        &mut self,
        ty: &ast::TypeName,
        list: &InitializerList,
        at: Location,
    ) -> Checked<Expr> {
        let ty = self.type_name(ty).unwrap_or(Type::ERROR);
        let (ty, initializer) =
            self.initialize(ty, |checker, whole, items| checker.braces(whole, list, items));
        let (ty, initializer) = (self.storable(valid(ty)?, at)?, initializer?);
        let has_globals = self.has(Capability::FeatureProgramScopeGlobals);
        let lasting = if has_globals { AddressSpace::Global } else { AddressSpace::Constant };
        match (ty.qualifiers.space, self.function.id) {
            (None | Some(AddressSpace::Private), Some(_)) => {
                let ty = ty.in_space(AddressSpace::Private);
                Ok(Expr::place(Place::Temporary(self.new_temporary(ty, at), initializer), ty, at))
            }
            (None | Some(AddressSpace::Global | AddressSpace::Constant), None) => {
                let ty = ty.in_space(ty.qualifiers.space.unwrap_or(lasting));
                let global =
                    self.internal_global(self.new_variable(COMPOUND_LITERAL.into(), ty, at), None);
                self.initialize_global(global, ty, Some(&initializer));
                Ok(Expr::place(Place::Global(global), ty, at))
            }
            _ => {
                self.fail(at, format!("a compound literal here cannot be '{}'", ty.space().name()))
            }
        }
    }

    fn size_of(&self, ty: Type) -> u64 {
        self.types().size(ty).unwrap_or(0)
    }

    fn stretch(&self, part: Part) -> Stretch {
        Stretch::new(part.offset, self.size_of(part.ty))
    }

    /// Forgets what earlier entries gave to the part at the cursor, and to other members of the
    /// unions that it lies in.
    fn make_room(&mut self, cursor: &[Level], part: Part, at: Location, items: &mut Items) {
        for (index, &Level { whole, next }) in cursor.iter().enumerate() {
            if self.types().is_union(whole.ty)
                && items.changes_member(self.stretch(whole), self.types().depth(whole.ty), next)
            {
                self.blank(&cursor[..index], whole, at, items);
            }
        }
        self.blank(cursor, part, at, items);
    }

    fn blank(&mut self, around: &[Level], part: Part, at: Location, items: &mut Items) {
        items.clear(self.stretch(part));
        // What the part's own entries leave out is zero, even inside a value for the whole.
        if part.ty.is_aggregate() && around.iter().any(|it| items.has(self.stretch(it.whole))) {
            let ty = part.ty.unqualified();
            let stored = ty.in_space(AddressSpace::Private);
            let zeros = Initializer { items: Vec::new(), has_gaps: true };
            let zeros = Place::Temporary(self.new_temporary(stored, at), zeros);
            let zeros = ExprKind::Load(Box::new(Expr::place(zeros, stored, at)));
            items.insert(self.stretch(part), Expr::new(zeros, ty, at));
        }
    }

    fn put(&mut self, part: Part, value: Expr, items: &mut Items) -> Checked<()> {
        self.warn_of_sampler_value(part.ty, &value);
        let value = self.convert(value, part.ty)?;
        items.insert(self.stretch(part), value);
        Ok(())
    }

    /// The bytes of a string literal, if it is one and `ty` is an array of characters.
    fn string_for<'e>(&self, ty: Type, expr: &'e ast::Expr) -> Option<&'e [u8]> {
        let element = self.types().element(ty)?.as_scalar()?;
        match &*without_parentheses(expr).kind {
            ast::ExprKind::String(bytes)
                if matches!(element, Arithmetic::Char | Arithmetic::UChar) =>
            {
                Some(bytes)
            }
            _ => None,
        }
    }

    fn characters(&mut self, array: Part, bytes: &[u8], at: Location, items: &mut Items) -> u64 {
        let needed = bytes.len() as u64;
        let length = self.types().size(array.ty).unwrap_or(needed + 1);
        if needed > length {
            self.diagnostics.warning(
                "excess-initializers",
                at,
                format!("this string is cut to the array's {length} characters"),
            );
        }
        for (offset, &byte) in (array.offset..array.offset + length).zip(bytes) {
            self.nodes_made += 1;
            items.insert(Stretch::new(offset, 1), Expr::constant(byte.into(), Type::CHAR, at));
        }
        length
    }

    /// Gives the number of elements that the list reaches.
    fn braces(&mut self, whole: Part, list: &InitializerList, items: &mut Items) -> Checked<u64> {
        if let [InitializerEntry { designators, value: ast::Initializer::Expr(expr) }] =
            &list.entries[..]
            && let Some(bytes) = self.string_for(whole.ty, expr).filter(|_| designators.is_empty())
        {
            return Ok(self.characters(whole, bytes, expr.location, items));
        }
        if !whole.ty.is_aggregate() {
            return self.braced_value(whole, list, items).map(|()| 1);
        }
        let mut cursor = vec![Level { whole, next: 0 }];
        let mut length = Ok(0);
        // After an error, the entries up to the next designator have no sure place.
        let mut is_lost = false;
        for entry in &list.entries {
            is_lost &= entry.designators.is_empty();
            let placed = match is_lost {
                true => self.discard(&entry.value),
                false => self.entry(&mut cursor, entry, items),
            };
            is_lost |= placed.is_err();
            let reached = cursor[0].next + u64::from(cursor.len() > 1);
            length = placed.and(length).map(|length: u64| length.max(reached));
        }
        length
    }

    /// Checks an initialiser that has nothing to initialise.
    fn discard(&mut self, initializer: &ast::Initializer) -> Checked<()> {
        match initializer {
            ast::Initializer::Expr(expr) => self.value(expr).map(drop),
            ast::Initializer::List(list) => {
                check_all(list.entries.iter().map(|entry| self.discard(&entry.value))).map(drop)
            }
        }
    }

    /// Braces around a scalar, or around the components of a vector.
    fn braced_value(
        &mut self,
        whole: Part,
        list: &InitializerList,
        items: &mut Items,
    ) -> Checked<()> {
        if whole.ty.is_error() {
            check_all(list.entries.iter().map(|entry| self.discard(&entry.value)))?;
            return Err(Reported);
        }
        let mut values = check_all(list.entries.iter().map(|entry| match &entry.value {
            _ if !entry.designators.is_empty() => self.fail(
                list.location,
                format!("{} has no parts to designate", self.quote(whole.ty.unqualified())),
            ),
            ast::Initializer::Expr(expr) => self.value(expr),
            ast::Initializer::List(inner) => {
                let ty =
                    whole.ty.as_numbers().map_or(whole.ty, |(element, _)| Type::scalar(element));
                let mut items = Items::default();
                self.braced_value(Part { ty, offset: 0 }, inner, &mut items)?;
                items.finish(0).items.pop().map(|(_, value)| value).ok_or(Reported)
            }
        }))?;
        let value = match &values[..] {
            [] => {
                self.warn_of_empty_braces(whole.ty, list.location);
                Expr::constant(0, whole.ty.unqualified(), list.location)
            }
            _ if whole.ty.as_vector().is_some() => {
                self.vector_of(values, whole.ty.unqualified(), list.location)?
            }
            [_, excess @ ..] => {
                if let Some(excess) = excess.first() {
                    self.diagnostics.warning("excess-initializers", excess.location, EXCESS);
                }
                values.swap_remove(0)
            }
        };
        self.put(whole, value, items)
    }

    /// The part that the innermost level is at, unless it is past its end.
    fn next_part(&self, cursor: &[Level]) -> Option<Part> {
        let Level { whole, next } = cursor.last()?;
        let (ty, offset) = match (whole.ty.kind, self.types().element(whole.ty)) {
            (Kind::Array(_, length), Some(element)) => {
                // Only the outermost array may grow; a flexible member has no room.
                let limit = length.unwrap_or(if cursor.len() == 1 { u64::MAX } else { 0 });
                let offset = next.saturating_mul(self.size_of(element));
                (*next < limit && offset <= MAX_OBJECT_SIZE).then_some((element, offset))?
            }
            _ => {
                let field = self.types().body(whole.ty)?.fields.get(*next as usize)?;
                match field.ty.kind {
                    Kind::Array(_, None) => return None,
                    _ => (field.ty, field.offset),
                }
            }
        };
        Some(Part { ty, offset: whole.offset + offset })
    }

    /// Steps past the current part, leaving each aggregate that is then full.
    fn advance(&self, cursor: &mut Vec<Level>) {
        while let Some(level) = cursor.last_mut() {
            level.next = if self.types().is_union(level.whole.ty) {
                u32::MAX.into()
            } else {
                level.next + 1
            };
            if cursor.len() == 1 || self.next_part(cursor).is_some() {
                return;
            }
            cursor.pop();
        }
    }

    fn entry(
        &mut self,
        cursor: &mut Vec<Level>,
        entry: &InitializerEntry,
        items: &mut Items,
    ) -> Checked<()> {
        let ranges = self.designate(cursor, &entry.designators);
        let (Ok(ranges), Some(part)) = (&ranges, self.next_part(cursor)) else {
            self.discard(&entry.value)?;
            ranges?;
            let is_damaged =
                self.types().body(cursor[0].whole.ty).is_some_and(|body| body.is_damaged);
            if !is_damaged {
                self.diagnostics.warning("excess-initializers", location_of(&entry.value), EXCESS);
            }
            return Ok(());
        };
        let (at, nodes_before) = (location_of(&entry.value), self.nodes_made);
        let filled = match &entry.value {
            ast::Initializer::List(list) => {
                self.make_room(cursor, part, at, items);
                self.braces(part, list, items).map(|_| part)?
            }
            ast::Initializer::Expr(expr) => self.put_below(cursor, expr, items)?,
        };
        if !ranges.is_empty() {
            self.fill_ranges(
                self.stretch(filled),
                self.nodes_made - nodes_before,
                ranges,
                at,
                items,
            )?;
        }
        self.advance(cursor);
        Ok(())
    }

    /// Copies the value of the last element of some ranges, which has `nodes`, to the others.
    fn fill_ranges(
        &mut self,
        last: Stretch,
        nodes: u64,
        ranges: &[(u64, u64)],
        at: Location,
        items: &mut Items,
    ) -> Checked<()> {
        let values = items.inside(last);
        if !values.iter().all(|(_, value)| self.is_constant(value)) {
            return self.fail(at, "the value for a range of elements must be constant");
        }
        let copies = ranges.iter().fold(1_u64, |n, (others, _)| n.saturating_mul(others + 1)) - 1;
        let added = copies.saturating_mul(values.len().max(1) as u64);
        if added.saturating_add(items.len() as u64) > MAX_REPEATED_VALUES {
            let problem = "a range cannot give an initialiser more than";
            return self.fail(at, format!("{problem} {MAX_REPEATED_VALUES} values"));
        }
        let nodes = copies * nodes.max(1);
        if self.nodes_repeated + nodes > MAX_REPEATED_NODES {
            let problem = "the ranges of a program cannot repeat more than";
            return self.fail(at, format!("{problem} {MAX_REPEATED_NODES} operands and operators"));
        }
        self.nodes_repeated += nodes;
        self.nodes_made += nodes;
        let distances = ranges.iter().fold(vec![0], |distances, &(others, stride)| {
            let along = |start: u64| (0..=others).map(move |back| start + back * stride);
            distances.into_iter().flat_map(along).collect()
        });
        for distance in distances {
            items.clear(last.moved_back(distance));
            for (stretch, value) in &values {
                items.insert(stretch.moved_back(distance), value.clone());
            }
        }
        Ok(())
    }

    /// Enters aggregates until it finds the part that `expr` initialises.
    fn put_below(
        &mut self,
        cursor: &mut Vec<Level>,
        expr: &ast::Expr,
        items: &mut Items,
    ) -> Checked<Part> {
        let is_string = matches!(*without_parentheses(expr).kind, ast::ExprKind::String(_));
        let value = if is_string { None } else { Some(self.value(expr)?) };
        loop {
            let Some(part) = self.next_part(cursor) else {
                return self
                    .fail(expr.location, "an aggregate with no elements needs braces of its own");
            };
            if let Some(bytes) = self.string_for(part.ty, expr) {
                self.make_room(cursor, part, expr.location, items);
                self.characters(part, bytes, expr.location, items);
                return Ok(part);
            }
            if !part.ty.is_aggregate()
                || value.as_ref().is_some_and(|value| value.ty.kind == part.ty.kind)
            {
                let value = value.map_or_else(|| self.value(expr), Ok)?;
                self.make_room(cursor, part, expr.location, items);
                return self.put(part, value, items).map(|()| part);
            }
            cursor.push(Level { whole: part, next: 0 });
        }
    }

    /// Moves the cursor. A range moves it to its last element, and is given back as the number of
    /// elements before that one and their size.
    fn designate(
        &mut self,
        cursor: &mut Vec<Level>,
        designators: &[Designator],
    ) -> Checked<Vec<(u64, u64)>> {
        let mut ranges = Vec::new();
        if designators.is_empty() {
            return Ok(ranges);
        }
        let mut path = Vec::new();
        let mut part = cursor[0].whole;
        for designator in designators {
            let (first, last) = match designator {
                Designator::Member(name) => {
                    for (index, offset, ty) in self.path_to_member(part.ty, *name)? {
                        path.push(Level { whole: part, next: index as u64 });
                        part = Part { ty, offset: part.offset + offset };
                    }
                    continue;
                }
                Designator::Index(index) => (index, None),
                Designator::Range(first, last) => (first, Some(last)),
            };
            let start = self.integer_constant(first, "the index")?;
            let end = last.map_or(Ok(start), |last| self.integer_constant(last, "the index"))?;
            path.push(Level { whole: part, next: end as u64 });
            let is_valid = part.ty.is_array() && (0..=end).contains(&start);
            let Some(element) = self.next_part(&path).filter(|_| is_valid) else {
                return self.fail(
                    first.location,
                    format!("{} has no such element", self.quote(part.ty.unqualified())),
                );
            };
            ranges.extend((start < end).then(|| ((end - start) as u64, self.size_of(element.ty))));
            part = element;
        }
        *cursor = path;
        Ok(ranges)
    }
}

fn location_of(initializer: &ast::Initializer) -> Location {
    match initializer {
        ast::Initializer::Expr(expr) => expr.location,
        ast::Initializer::List(list) => list.location,
    }
}
