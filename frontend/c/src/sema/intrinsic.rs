//! The `__builtin_` functions that need the compiler. Those that are only other names for library
//! functions are in the builtin table.

use refcl_builtins::types::Arithmetic;
use refcl_library::Builtin;

use super::access::components_of;
use super::call::wrong_count;
use super::conversion::address_bits;
use super::expression::comma;
use super::tree::{Expr, ExprKind, Place};
use super::types::Type;
use super::{Checked, Checker, check_all};
use crate::predeclared::intrinsic_arguments;
use crate::source::Location;
use crate::syntax::ast;

/// The bits of a `double`.
const QUIET_NAN: u64 = 0x7FF8 << 48;

impl Checker<'_> {
    /// None if there is no intrinsic of this name.
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[ast::Expr],
        at: Location,
    ) -> Option<Checked<Expr>> {
        let intrinsic = name.strip_prefix("__builtin_")?;
        let expected = match intrinsic {
            "shufflevector" if arguments.len() > 2 => {
                return Some(self.shuffle_vector(arguments, at));
            }
            "assume_aligned" if arguments.len() == 3 => 3,
            _ => intrinsic_arguments(intrinsic)?,
        };
        if arguments.len() != expected {
            return Some(self.fail(at, wrong_count(name, &expected.to_string(), arguments.len())));
        }
        Some(self.fixed_intrinsic(intrinsic, arguments, at))
    }

    fn fixed_intrinsic(
        &mut self,
        intrinsic: &str,
        arguments: &[ast::Expr],
        at: Location,
    ) -> Checked<Expr> {
        match intrinsic {
            "unreachable" | "trap" => Ok(Expr::new(ExprKind::Unreachable, Type::VOID, at)),
            "assume" => {
                let value = self.unevaluated(&arguments[0]).and_then(|it| self.load(it))?;
                let condition = self.truth(value)?;
                // The condition's effects must not happen, so one that may have any goes unchecked.
                Ok(match condition.ty == Type::BOOL && only_reads(&condition) {
                    true => Expr::new(ExprKind::Assume(Box::new(condition)), Type::VOID, at),
                    false => comma(Vec::new(), at),
                })
            }
            "constant_p" => {
                let value = self.unevaluated(&arguments[0]).and_then(|it| self.load(it))?;
                Ok(Expr::constant(self.is_constant(&value).into(), Type::INT, at))
            }
            "choose_expr" => {
                let holds = self.integer_constant(&arguments[0], "the condition")? != 0;
                self.choose_one(arguments[1..].iter(), usize::from(!holds))
            }
            "expect" | "expect_with_probability" | "unpredictable" => {
                let value = self.values(arguments)?.swap_remove(0);
                self.convert(value, Type::LONG)
            }
            "assume_aligned" => Ok(self.values(arguments)?.swap_remove(0)),
            "memcpy" | "memcpy_inline" | "memset" => {
                self.write_bytes(intrinsic == "memset", arguments, at)
            }
            _ => {
                self.values(arguments)?;
                let (bits, element) = match intrinsic {
                    "inf" | "huge_val" => (f64::INFINITY.to_bits(), Arithmetic::Double),
                    "inff" | "huge_valf" => (f64::INFINITY.to_bits(), Arithmetic::Float),
                    "inff16" | "huge_valf16" => (f64::INFINITY.to_bits(), Arithmetic::Half),
                    "nan" => (QUIET_NAN, Arithmetic::Double),
                    "nanf" => (QUIET_NAN, Arithmetic::Float),
                    _ => (QUIET_NAN, Arithmetic::Half),
                };
                Ok(self.with_element(
                    Expr::constant(bits, Type::scalar(Arithmetic::Double), at),
                    element,
                ))
            }
        }
    }

    fn write_bytes(
        &mut self,
        is_fill: bool,
        arguments: &[ast::Expr],
        at: Location,
    ) -> Checked<Expr> {
        let destination = self.pointer_argument(&arguments[0]);
        let source = match is_fill {
            true => self
                .value(&arguments[1])
                .and_then(|byte| self.convert(byte, Type::scalar(Arithmetic::UChar))),
            false => self.pointer_argument(&arguments[1]),
        };
        let size = self.integer_constant(&arguments[2], "the size");
        let (destination, source, size) = (destination?, source?, size?);
        let ty = destination.ty;
        if self.types().pointee(ty).is_some_and(Type::is_read_only) {
            return self.fail(
                destination.location,
                format!("nothing can be written through {}", self.quote(ty)),
            );
        }
        let bytes = self.program.types.array_of(Type::CHAR, Some(size as u64));
        self.storable(bytes, arguments[2].location)?;
        let kind = if is_fill { ExprKind::FillBytes } else { ExprKind::CopyBytes };
        Ok(Expr::new(kind(Box::new([destination, source]), size as u64), ty, at))
    }

    fn pointer_argument(&mut self, argument: &ast::Expr) -> Checked<Expr> {
        match self.value(argument)? {
            pointer if pointer.ty.is_pointer() => Ok(pointer),
            other => self.fail(
                other.location,
                format!("this needs a pointer, not {}", self.quote(other.ty)),
            ),
        }
    }

    /// Two vectors, then the index of each component to take from them, or -1 for any.
    fn shuffle_vector(&mut self, arguments: &[ast::Expr], at: Location) -> Checked<Expr> {
        let vectors = self.values(&arguments[..2]);
        let indices =
            check_all(arguments[2..].iter().map(|index| self.integer_constant(index, "the index")));
        let (vectors, indices) = (vectors?, indices?);
        let Some((element, count)) =
            vectors[0].ty.as_vector().filter(|_| vectors[0].ty == vectors[1].ty)
        else {
            return self.fail(at, "the first two arguments must be vectors of one type");
        };
        let total = 2 * count;
        if !matches!(indices.len(), 1..=4 | 8 | 16)
            || indices.iter().any(|index| !(-1..total.into()).contains(index))
        {
            return self
                .fail(at, format!("there must be 2, 3, 4, 8 or 16 indices, each below {total}"));
        }
        let both = Expr::new(ExprKind::Concatenate(vectors), Type::numbers(element, total), at);
        Ok(components_of(
            both,
            indices.iter().map(|&index| u8::try_from(index).unwrap_or(total)).collect(),
            at,
        ))
    }

    pub(super) fn as_type(
        &mut self,
        operand: &ast::Expr,
        ty: &ast::TypeName,
        at: Location,
    ) -> Checked<Expr> {
        let (value, ty) = (self.value(operand), self.type_name(ty));
        let (value, ty) = (value?, ty?.unqualified());
        let has_bits =
            |ty: Type| ty.is_pointer() || (ty.as_numbers().is_some() && ty != Type::BOOL);
        if !has_bits(value.ty)
            || !has_bits(ty)
            || self.types().size(value.ty) != self.types().size(ty)
        {
            return self.fail(
                at,
                format!("{} cannot be reinterpreted as {}", self.quote(value.ty), self.quote(ty)),
            );
        }
        let value = if value.ty.is_pointer() { address_bits(value) } else { value };
        let bits = Expr::new(
            ExprKind::Reinterpret(Box::new(value)),
            if ty.is_pointer() { Type::SIZE } else { ty },
            at,
        );
        self.cast(bits, ty, at)
    }

    pub(super) fn convert_vector(
        &mut self,
        operand: &ast::Expr,
        ty: &ast::TypeName,
        at: Location,
    ) -> Checked<Expr> {
        let (value, ty) = (self.value(operand), self.type_name(ty));
        let (value, ty) = (value?, ty?);
        match value.ty.as_vector().zip(ty.as_vector()) {
            Some(((_, from), (element, count))) if from == count => {
                Ok(self.with_element(value, element))
            }
            _ => self.fail(
                at,
                format!(
                    "{} and {} must be vectors of one length",
                    self.quote(value.ty),
                    self.quote(ty)
                ),
            ),
        }
    }
}

/// Whether evaluating an expression is sure to have no effect.
fn only_reads(expr: &Expr) -> bool {
    let all = |operands: &[Expr]| operands.iter().all(only_reads);
    match &expr.kind {
        ExprKind::Constant(_) | ExprKind::Place(Place::Local(_) | Place::Global(_)) => true,
        ExprKind::Load(place) => !place.ty.qualifiers.is_volatile && only_reads(place),
        ExprKind::Place(
            Place::Dereference(operand) | Place::Member(operand, _) | Place::Components(operand, _),
        )
        | ExprKind::AddressOf(operand)
        | ExprKind::PointerToInt(operand)
        | ExprKind::IntToPointer(operand)
        | ExprKind::Reinterpret(operand)
        | ExprKind::Shuffle(operand, _) => only_reads(operand),
        ExprKind::Operation(operation) => all(&operation.operands),
        ExprKind::PointerAdd(operands, _) => all(&**operands),
        ExprKind::Conditional(operands) | ExprKind::Select(operands) => all(&**operands),
        ExprKind::Concatenate(operands) | ExprKind::Comma(operands) => all(operands),
        ExprKind::Builtin(overload, arguments) => {
            use Builtin::{Float, Int, Math, Predicate, WorkItem};
            matches!(overload.builtin, WorkItem(_) | Int(_) | Float(_) | Math(_) | Predicate(_))
                && all(arguments)
        }
        _ => false,
    }
}
