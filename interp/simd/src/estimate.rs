//! The library functions that have a loop, which leaves NaN where it cannot tell the result.
//!
//! An estimate has a known error. It gives a result only if everything within that error rounds to the
//! same value, and the engine computes the other lanes exactly. So the loop changes no bit.

use std::convert::identity;

use refcl_builtins::math::{fast, fast_double};
use refcl_builtins::op::MathFn;
use refcl_builtins::types::ScalarType::{self, F16, F32, F64};

use crate::compute::{Loop, wide};
use crate::{Isa, half};

pub(crate) fn function(isa: Isa, function: MathFn, ty: ScalarType) -> Option<Loop> {
    macro_rules! one {
        ($function:path, $widen:expr, $narrow:expr) => {
            wide(
                isa,
                #[inline(always)]
                |x, (), ()| $narrow($function($widen(x))),
            )
        };
    }
    macro_rules! two {
        ($function:path, $widen:expr, $narrow:expr) => {
            wide(
                isa,
                #[inline(always)]
                |x, y, ()| $narrow($function($widen(x), $widen(y))),
            )
        };
    }
    macro_rules! with_integer {
        ($function:path, $widen:expr, $narrow:expr) => {
            wide(
                isa,
                #[inline(always)]
                |x, n, ()| $narrow($function($widen(x), n)),
            )
        };
    }
    macro_rules! estimates {
        ($($operands:ident: $($variant:ident => $name:ident),+;)+) => {
            match (function, ty) {
                $($(
                    (MathFn::$variant, F16) => $operands!(fast::$name, half::widen, half::narrow_if_sure),
                    (MathFn::$variant, F32) => $operands!(fast::$name, identity, identity),
                    (MathFn::$variant, F64) => $operands!(fast_double::$name, identity, identity),
                )+)+
                _ => None,
            }
        };
    }
    estimates! {
        one: Exp => exp, Exp2 => exp2, Exp10 => exp10, Expm1 => expm1, Rsqrt => rsqrt;
        one: Log => log, Log2 => log2, Log10 => log10, Log1p => log1p;
        one: Sin => sin, Cos => cos, Tan => tan, Asin => asin, Acos => acos, Atan => atan;
        one: Sinh => sinh, Cosh => cosh, Tanh => tanh;
        two: Pow => pow, Powr => powr, Atan2 => atan2, Hypot => hypot;
        with_integer: Pown => pown;
    }
}
