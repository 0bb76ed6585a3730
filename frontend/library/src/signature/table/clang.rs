//! The `__builtin_` functions of clang that work as ordinary functions do.

use super::numeric::{BINARY_MATH, PREDICATES, UNARY_MATH};
use super::*;
use crate::{CheckedOp, IntegerFn};
use refcl_builtins::op::{FloatOp, IntOp, MathFn};

pub(super) fn declare(table: &mut Table) {
    floating(table);
    bits(table);
    checked(table);
}

fn floating(table: &mut Table) {
    for (suffix, element) in [("f", &[Float]), ("", &[Double]), ("f16", &[Half])] {
        let mut scalars = table.family(element, SCALAR).needs(needed_for(element[0]));
        let mut add = |name: &str, builtin, parameters: &[Shape]| {
            scalars.add(["__builtin_", name, suffix].concat(), builtin, T, parameters);
        };
        for &(name, builtin) in UNARY_MATH {
            add(name, builtin, &[T]);
        }
        for &(name, builtin) in BINARY_MATH {
            add(name, builtin, &[T, T]);
        }
        add("nearbyint", Builtin::Float(FloatOp::Rint), &[T]);
        add("fma", Builtin::Float(FloatOp::Fma), &[T, T, T]);
        add("ldexp", Builtin::Math(MathFn::Ldexp), &[T, INT]);
    }
    let mut scalars = table.family(FLOATS, SCALAR);
    for &(name, predicate, parameters) in PREDICATES {
        scalars.add(format!("__builtin_{name}"), Builtin::Predicate(predicate), INT, parameters);
    }
}

fn bits(table: &mut Table) {
    for (suffix, signed) in [("", &[Int]), ("l", &[Long]), ("ll", &[Long])] {
        let mut scalars = table.family(signed, SCALAR);
        for (name, op) in [("clz", IntOp::Clz), ("ctz", IntOp::Ctz), ("popcount", IntOp::Popcount)]
        {
            scalars.add(format!("__builtin_{name}{suffix}"), Builtin::Int(op), INT, &[UNSIGNED_T]);
        }
        scalars.add(format!("__builtin_{suffix}abs"), Builtin::Int(IntOp::Abs), T, &[T]);
    }
    for element in UNSIGNED.chunks(1) {
        let bits = element[0].scalar_type().bits();
        let mut scalars = table.family(element, SCALAR);
        let mut add = |name: &str, builtin, parameters: &[Shape]| {
            scalars.add(format!("__builtin_{name}{bits}"), builtin, T, parameters);
        };
        add("bitreverse", Builtin::Int(IntOp::BitReverse), &[T]);
        add("rotateleft", Builtin::Int(IntOp::RotateLeft), &[T, T]);
        add("rotateright", Builtin::Integer(IntegerFn::RotateRight), &[T, T]);
        if bits > 8 {
            add("bswap", Builtin::Integer(IntegerFn::SwapBytes), &[T]);
        }
    }
}

fn checked(table: &mut Table) {
    let out = pointer(WRITABLE, TO_T);
    for (name, op) in [("add", CheckedOp::Add), ("sub", CheckedOp::Sub), ("mul", CheckedOp::Mul)] {
        let checked = Builtin::Integer(IntegerFn::Checked(op));
        let mixed = [Shape::AnyInteger, Shape::AnyInteger, out];
        table.family(INTEGERS, SCALAR).add(
            format!("__builtin_{name}_overflow"),
            checked,
            BOOL,
            &mixed,
        );
        for (sign, word, long) in [("s", &[Int], &[Long]), ("u", &[UInt], &[ULong])] {
            for (suffix, element) in [("", word), ("l", long), ("ll", long)] {
                let name = format!("__builtin_{sign}{name}{suffix}_overflow");
                table.family(element, SCALAR).add(name, checked, BOOL, &[T, T, out]);
            }
        }
    }
}
