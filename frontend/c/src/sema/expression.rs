//! Sends each kind of expression to its rule, and checks the simple kinds.

use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{AddressSpace, ScalarType};

use super::operator::Operator;
use super::scope::Binding;
use super::tree::{Assignment, Data, Expr, ExprKind, Operation, Place};
use super::types::{Kind, Type};
use super::undeclared::Wanted;
use super::{Checked, Checker, Reported, check_all, valid};
use crate::names::Symbol;
use crate::predeclared::predeclared_enumerator;
use crate::source::Location;
use crate::syntax::ast::{self, BinaryOp, ExprKind as Syntax, Name, Operand, TypeQuery, UnaryOp};

pub(super) const STRING_LITERAL: &str = "string literal";
/// How many `&&` and `||` deep [`known_truth`] looks. Each operator of a long chain asks again.
const MAX_TRUTH_DEPTH: u32 = 16;

/// What is done with a chain of subscripts and members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Access,
    /// It is the operand of `&`.
    Address,
}

impl Checker<'_> {
    /// Checks an expression for its value.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let expr = self.expression(expr)?;
        self.load(expr)
    }

    pub(super) fn values(&mut self, exprs: &[ast::Expr]) -> Checked<Vec<Expr>> {
        check_all(exprs.iter().map(|expr| self.value(expr)))
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let value = self.value(expr)?;
        self.truth(value)
    }

    pub(super) fn integer(&mut self, expr: &ast::Expr, what: &str) -> Checked<Expr> {
        let value = self.value(expr)?;
        self.require_integer(value, what)
    }

    pub(super) fn require_integer(&mut self, value: Expr, what: &str) -> Checked<Expr> {
        if value.ty.is_integer() {
            return Ok(value);
        }
        self.fail(
            value.location,
            format!("{what} must be an integer, not {}", self.quote(value.ty)),
        )
    }

    /// Checks an expression that may be a place.
    pub(super) fn expression(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let at = expr.location;
        self.nodes_made += 1;
        match &*expr.kind {
            Syntax::Identifier(symbol) => self.identifier(*symbol, at),
            Syntax::Number { ty, bits } => {
                self.warn_of_half(Type::scalar(*ty), at);
                Ok(Expr::constant(*bits, Type::scalar(*ty), at))
            }
            Syntax::String(bytes) => Ok(self.string(bytes, at)),
            Syntax::Parenthesized(inner) => self.expression(inner),
            Syntax::Unary { op, operand } => self.unary_operator(*op, operand, at),
            Syntax::Binary { op, left, right, operator } => {
                let left = self.value(left);
                let right = match op {
                    BinaryOp::LogicalAnd => {
                        self.guarded(left.as_ref().ok(), true, |it| it.value(right))
                    }
                    BinaryOp::LogicalOr => {
                        self.guarded(left.as_ref().ok(), false, |it| it.value(right))
                    }
                    _ => self.value(right),
                };
                self.binary(Operator { op: *op, symbol: *operator, whole: at }, left?, right?)
            }
            Syntax::Assign { op, target, value, operator } => self.assign(
                op.map(|op| Operator { op, symbol: *operator, whole: at }),
                target,
                value,
                at,
            ),
            Syntax::Conditional { condition, then, otherwise } => {
                self.ternary(condition, then.as_ref(), otherwise, at)
            }
            Syntax::Comma(operands) => {
                self.warn_of_dropped_number(operands);
                let operands = self.values(operands)?;
                self.warn_of_comma(&operands);
                Ok(comma(operands, at))
            }
            Syntax::Cast { ty, operand } => self.written_cast(ty, operand, at),
            Syntax::CompoundLiteral { ty, list } => self.compound_literal(ty, list, at),
            Syntax::Call { callee, arguments } => self.call(callee, arguments, at),
            Syntax::Index { .. } | Syntax::Member { .. } => {
                self.postfix(expr, None, Purpose::Access)
            }
            Syntax::Query { query, operand } => self.query(*query, operand, at),
            Syntax::Statements(block) => self.statement_expression(block, at),
            Syntax::BlockLiteral(literal) => self.block_literal(literal, at),
            Syntax::Generic { controlling, associations } => {
                self.generic(controlling, associations, at)
            }
            Syntax::OffsetOf { ty, path } => self.offset_of(ty, path, at),
            Syntax::AsType { operand, ty } => self.as_type(operand, ty, at),
            Syntax::ConvertVector { operand, ty } => self.convert_vector(operand, ty, at),
            Syntax::TypesCompatible(a, b) => {
                let (a, b) = (self.type_name(a), self.type_name(b));
                Ok(Expr::constant(self.types().compatible(a?, b?).into(), Type::INT, at))
            }
            Syntax::Error => Err(Reported),
        }
    }

    fn identifier(&mut self, symbol: Symbol, at: Location) -> Checked<Expr> {
        let text = &self.names[symbol];
        let variable = |place, ty| valid(ty).map(|ty| Expr::place(place, ty, at));
        let entry = self.scopes.names.visible(symbol);
        let depth = entry.map_or(0, |entry| entry.depth);
        match entry.map(|entry| entry.meaning) {
            Some(Binding::Block(index)) => self.block_named(index, depth, at),
            Some(Binding::Local(local)) => {
                let local = self.captured(local, depth, at)?;
                variable(Place::Local(local), self.function.locals[local].ty)
            }
            Some(Binding::Global(global)) => {
                variable(Place::Global(global), self.program.globals[global].variable.ty)
            }
            Some(Binding::Enumerator(bits, ty)) => Ok(Expr::constant(bits, valid(ty)?, at)),
            Some(Binding::Typedef(_)) => self.fail(at, format!("'{text}' is a type, not a value")),
            Some(Binding::Function) => {
                self.fail(at, format!("'{text}' is a function, which can only be called"))
            }
            None => match self.predeclared_value(text, at) {
                Some(value) => Ok(value),
                None => self.undeclared(Name { symbol, location: at }, Wanted::Value),
            },
        }
    }

    fn predeclared_value(&mut self, name: &str, at: Location) -> Option<Expr> {
        match name {
            "true" | "false" => Some(Expr::constant((name == "true").into(), Type::BOOL, at)),
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                let function = self.program.functions[self.function.id?].name.clone();
                Some(self.string(function.as_bytes(), at))
            }
            _ => {
                let value = predeclared_enumerator(name, self.dialect)?;
                self.warn_of_later_name(name, at);
                Some(Expr::constant(value, Type::INT, at))
            }
        }
    }

    fn string(&mut self, bytes: &[u8], at: Location) -> Expr {
        let character = Type::CHAR.in_space(AddressSpace::Constant);
        let ty = self.program.types.array_of(character, Some(bytes.len() as u64 + 1));
        let global = self.strings.get(bytes).copied().unwrap_or_else(|| {
            let variable = self.new_variable(STRING_LITERAL.into(), ty, at);
            let data = Data { bytes: [bytes, &[0]].concat(), relocations: Vec::new() };
            let global = self.internal_global(variable, Some(data));
            self.strings.insert(bytes.to_vec(), global);
            global
        });
        Expr::place(Place::Global(global), ty, at)
    }

    fn unary_operator(&mut self, op: UnaryOp, operand: &ast::Expr, at: Location) -> Checked<Expr> {
        match op {
            UnaryOp::PreIncrement => self.step(BinaryOp::Add, Assignment::Update, operand, at),
            UnaryOp::PreDecrement => self.step(BinaryOp::Subtract, Assignment::Update, operand, at),
            UnaryOp::PostIncrement => self.step(BinaryOp::Add, Assignment::Postfix, operand, at),
            UnaryOp::PostDecrement => {
                self.step(BinaryOp::Subtract, Assignment::Postfix, operand, at)
            }
            UnaryOp::AddressOf => {
                let place = self.postfix(operand, None, Purpose::Address)?;
                self.address_of(place, at)
            }
            UnaryOp::Dereference => {
                self.value(operand).and_then(|pointer| self.dereference(pointer, at))
            }
            _ => self.value(operand).and_then(|operand| self.unary(op, operand, at)),
        }
    }

    fn ternary(
        &mut self,
        condition: &ast::Expr,
        then: Option<&ast::Expr>,
        otherwise: &ast::Expr,
        at: Location,
    ) -> Checked<Expr> {
        let condition = self.value(condition);
        let then = then
            .map(|then| self.guarded(condition.as_ref().ok(), true, |checker| checker.value(then)));
        let otherwise =
            self.guarded(condition.as_ref().ok(), false, |checker| checker.value(otherwise));
        let condition = condition?;
        let (condition, then) = match then {
            Some(then) => (condition, then?),
            // `a ?: b` evaluates `a` once.
            None if condition.bits().is_some() => (condition.clone(), condition),
            None => {
                let kept = self.in_memory(condition);
                let ExprKind::Place(Place::Temporary(local, _)) = kept.kind else {
                    return Err(Reported);
                };
                let again = Expr::place(Place::Local(local), kept.ty, kept.location);
                (self.load(kept)?, self.load(again)?)
            }
        };
        self.conditional(condition, [then, otherwise?], at)
    }

    fn written_cast(
        &mut self,
        ty: &ast::TypeName,
        operand: &ast::Expr,
        at: Location,
    ) -> Checked<Expr> {
        let ty = self.type_name(ty);
        if let Ok(ty) = ty
            && ty.as_vector().is_some()
            && starts_with_parentheses(operand)
        {
            return self.postfix(operand, Some((ty.unqualified(), at)), Purpose::Access);
        }
        let value = self.value(operand);
        self.require_half_values(ty?, at)?;
        let (value, ty) = (value?, ty?);
        self.warn_of_cast(&value, ty, at);
        Ok(Expr { location: at, ..self.cast(value, ty, at)? })
    }

    /// Checks a chain of subscripts and members. With a `literal`, the parentheses that the chain
    /// starts with hold the parts of a vector of that type, whose cast starts there.
    fn postfix(
        &mut self,
        expr: &ast::Expr,
        literal: Option<(Type, Location)>,
        purpose: Purpose,
    ) -> Checked<Expr> {
        let at = literal.map_or(expr.location, |(_, cast)| cast.to(expr.location));
        match (&*expr.kind, literal) {
            (Syntax::Index { base, index }, _) => {
                let (base, index) = (self.postfix(base, literal, purpose), self.value(index));
                let (base, index) = (base?, index?);
                self.check_bounds(&base, &index, purpose, at);
                if purpose == Purpose::Address {
                    self.warn_of_component_address(&base, &index, at);
                }
                self.index(base, index, at)
            }
            (Syntax::Member { base, member, through_pointer }, _) => {
                let base = self.postfix(base, literal, purpose)?;
                self.member(base, *member, *through_pointer, at)
            }
            (Syntax::Parenthesized(inner), Some((ty, _))) => match &*inner.kind {
                Syntax::Comma(parts) => {
                    self.values(parts).and_then(|parts| self.vector_of(parts, ty, at))
                }
                _ => self.value(inner).and_then(|only| self.cast(only, ty, at)),
            },
            (Syntax::Parenthesized(inner), None) => self.postfix(inner, None, purpose),
            _ => self.expression(expr),
        }
    }

    /// Joins scalars, and vectors of the right elements, into a vector.
    pub(super) fn vector_of(&mut self, parts: Vec<Expr>, ty: Type, at: Location) -> Checked<Expr> {
        let (element, count) = ty.as_numbers().ok_or(Reported)?;
        let parts = check_all(parts.into_iter().map(|part| match part.ty.as_vector() {
            Some((found, _)) if found == element => Ok(part),
            Some(_) => self.fail(
                part.location,
                format!("{} cannot be a part of {}", self.quote(part.ty), self.quote(ty)),
            ),
            None => self.convert(part, Type::scalar(element)),
        }))?;
        let found: usize = parts
            .iter()
            .filter_map(|part| part.ty.as_numbers())
            .map(|(_, count)| usize::from(count))
            .sum();
        if found != count.into() {
            return self.fail(
                at,
                format!("{} has {count} components, but this gives {found}", self.quote(ty)),
            );
        }
        Ok(Expr::new(ExprKind::Concatenate(parts), ty, at))
    }

    /// Checks code that only runs when `condition` is `needed`.
    pub(super) fn guarded<T>(
        &mut self,
        condition: Option<&Expr>,
        needed: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let known = condition.and_then(|it| known_truth(it, MAX_TRUTH_DEPTH));
        let outer = self.is_dead;
        self.is_dead |= known == Some(!needed);
        let checked = check(self);
        self.is_dead = outer;
        checked
    }

    /// Checks an expression that will never run.
    pub(super) fn unevaluated(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let outer = std::mem::replace(&mut self.is_unevaluated, true);
        let checked = self.expression(expr);
        self.is_unevaluated = outer;
        checked
    }

    pub(super) fn type_of(&mut self, operand: &Operand) -> Checked<Type> {
        match operand {
            Operand::Expr(expr) => Ok(self.unevaluated(expr)?.ty),
            Operand::Type(ty) => self.type_name(ty),
        }
    }

    fn query(&mut self, query: TypeQuery, operand: &Operand, at: Location) -> Checked<Expr> {
        let ty = self.type_of(operand)?;
        self.warn_of_query(query, ty, at);
        let size = if ty.is_void() { 1 } else { self.require_complete(ty, at)? };
        Ok(match (query, ty.kind) {
            (TypeQuery::Size, _) => Expr::constant(size, Type::SIZE, at),
            (TypeQuery::Alignment, _) => {
                Expr::constant(self.types().align(ty).into(), Type::SIZE, at)
            }
            (TypeQuery::VecStep, Kind::Numbers(_, count)) => {
                Expr::constant(count.next_power_of_two().into(), Type::INT, at)
            }
            (TypeQuery::VecStep, Kind::Void) => Expr::constant(1, Type::INT, at),
            (TypeQuery::VecStep, _) => {
                return self.fail(
                    at,
                    format!("'vec_step' needs a scalar or vector type, not {}", self.quote(ty)),
                );
            }
        })
    }

    fn generic(
        &mut self,
        controlling: &ast::Expr,
        associations: &[(Option<ast::TypeName>, ast::Expr)],
        at: Location,
    ) -> Checked<Expr> {
        let found = self.unevaluated(controlling).and_then(|controlling| self.load(controlling));
        let types = check_all(
            associations.iter().map(|(ty, _)| ty.as_ref().map(|ty| self.type_name(ty)).transpose()),
        );
        let (found, types) = (found?.ty, types?);
        let fits = |ty: Type| {
            !ty.qualifiers.is_const
                && !ty.qualifiers.is_volatile
                && self.types().compatible(ty, found)
        };
        let chosen = types
            .iter()
            .position(|ty| ty.is_some_and(fits))
            .or(types.iter().position(Option::is_none));
        let Some(chosen) = chosen else {
            return self
                .fail(at, format!("this '_Generic' has no choice for {}", self.quote(found)));
        };
        self.choose_one(associations.iter().map(|(_, expr)| expr), chosen)
    }

    /// Checks every expression, and keeps one.
    pub(super) fn choose_one<'e>(
        &mut self,
        exprs: impl Iterator<Item = &'e ast::Expr>,
        chosen: usize,
    ) -> Checked<Expr> {
        let checked = exprs.enumerate().map(|(index, expr)| match index == chosen {
            true => self.expression(expr),
            false => self.unevaluated(expr),
        });
        Ok(check_all(checked)?.swap_remove(chosen))
    }
}

/// Whether a condition holds, if its constant parts settle that, as they do in `i < n && 0`.
fn known_truth(condition: &Expr, depth: u32) -> Option<bool> {
    let inner = |part| known_truth(part, depth.checked_sub(1)?);
    match &condition.kind {
        ExprKind::Constant(bits) => Some(*bits != 0),
        ExprKind::Operation(Operation {
            op: ScalarOp::IntToInt { from: ScalarType::Bool, .. },
            operands,
            ..
        }) => known_truth(&operands[0], depth),
        // This is what `&&` and `||` have become.
        ExprKind::Conditional(parts) => match inner(&parts[0]) {
            Some(holds) => inner(&parts[if holds { 1 } else { 2 }]),
            None => inner(&parts[1]).filter(|&holds| inner(&parts[2]) == Some(holds)),
        },
        _ => None,
    }
}

pub(super) fn comma(operands: Vec<Expr>, at: Location) -> Expr {
    let ty = operands.last().map_or(Type::VOID, |last| last.ty);
    Expr::new(ExprKind::Comma(operands), ty, at)
}

pub(super) fn without_parentheses(mut expr: &ast::Expr) -> &ast::Expr {
    while let Syntax::Parenthesized(inner) = &*expr.kind {
        expr = inner;
    }
    expr
}

fn starts_with_parentheses(mut expr: &ast::Expr) -> bool {
    while let Syntax::Index { base, .. } | Syntax::Member { base, .. } = &*expr.kind {
        expr = base;
    }
    matches!(*expr.kind, Syntax::Parenthesized(_))
}
