//! Evaluates a [`ScalarOp`] on bits. Constant folding and execution both come here.
//!
//! Each submodule maps its kind of operation to a function that is specialised for it.

/// Evaluates `$body` with `$name` standing for the Rust type of the float type `$ty`.
macro_rules! with_float {
    ($ty:expr, $name:ident => $body:expr) => {
        match $ty {
            ScalarType::F16 => {
                type $name = half::f16;
                $body
            }
            ScalarType::F32 => {
                type $name = f32;
                $body
            }
            ScalarType::F64 => {
                type $name = f64;
                $body
            }
            other => panic!("{other:?} is not a floating-point type"),
        }
    };
}

/// Evaluates `$body` with `$name` standing for the Rust integer of type `$ty` and sign `$sign`.
macro_rules! with_integer {
    ($ty:expr, $sign:expr, $name:ident => $body:expr) => {
        with_integer!(
            ($ty, $sign), $name => $body;
            Bool | I8: i8, u8; I16: i16, u16; I32: i32, u32; I64: i64, u64
        )
    };
    ($key:expr, $name:ident => $body:expr; $($($case:ident)|+: $signed:ty, $unsigned:ty);+) => {
        match $key {
            $(
                ($(ScalarType::$case)|+, Sign::Signed) => {
                    type $name = $signed;
                    $body
                }
                ($(ScalarType::$case)|+, Sign::Unsigned) => {
                    type $name = $unsigned;
                    $body
                }
            )+
            (other, _) => panic!("{other:?} is not an integer type"),
        }
    };
}

mod convert;
mod float;
mod integer;
mod math;
mod soft;

use crate::number::{Dyadic, Float};
use crate::op::ScalarOp;
use crate::types::{FloatModes, Rounding, ScalarType};

/// What computes basic arithmetic and conversions. Both give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Backend {
    /// The processor, wherever the [`FloatModes`] allow.
    #[default]
    Host,
    /// Integer arithmetic, which the processor's floating-point unit has no part in.
    SoftFloat,
}

/// Takes three operands, and the evaluator for the settings that it is not specialised for.
type Function = fn(u64, u64, u64, &Evaluator) -> u64;

/// One operation, looked up once and then called for many values.
///
/// The calling thread must be in the default floating-point environment.
#[derive(Clone, Copy, Debug)]
pub struct Evaluator {
    function: Function,
    /// What [`flushing`] wraps.
    unflushed: Function,
    /// The types of the operands that are flushed, and of the result if it is.
    flush_operands: [Option<ScalarType>; 3],
    flush_result: Option<ScalarType>,
    rounding: Rounding,
}

impl Evaluator {
    /// # Panics
    ///
    /// If `op` names an integer type where it needs a float, or the reverse.
    pub fn new(op: ScalarOp, modes: impl Into<FloatModes>, backend: Backend) -> Self {
        Self::in_modes(op, modes.into(), backend)
    }

    fn in_modes(op: ScalarOp, modes: FloatModes, backend: Backend) -> Self {
        let mode = modes.of(op.result_type()).unwrap_or_default();
        let needs_soft = backend == Backend::SoftFloat
            || (matches!(op, ScalarOp::Float(..)) && mode.rounding != Rounding::NearestEven);
        let soft = if needs_soft { soft::function(op) } else { None };
        let function = soft.unwrap_or_else(|| host_function(op));
        let mut evaluator = Self {
            function,
            unflushed: function,
            flush_operands: [None; 3],
            flush_result: None,
            rounding: match op {
                ScalarOp::IntToFloat { rounding, .. }
                | ScalarOp::FloatToInt { rounding, .. }
                | ScalarOp::FloatToFloat { rounding, .. } => rounding,
                _ => mode.rounding,
            },
        };
        if modes.values().iter().any(|it| it.flush_subnormals) && op.obeys_flushing() {
            // `vload_half` and `vstore_half` are such conversions, and must keep subnormals.
            let keeps_half = matches!(op, ScalarOp::FloatToFloat { .. });
            let flushed = |ty| {
                let is_kept = keeps_half && ty == ScalarType::F16;
                (modes.of(ty)?.flush_subnormals && !is_kept).then_some(ty)
            };
            for (flush, ty) in evaluator.flush_operands.iter_mut().zip(op.operand_types()) {
                *flush = flushed(ty);
            }
            evaluator.flush_result = flushed(op.result_type());
            evaluator.function = flushing;
        }
        evaluator
    }

    /// Operands that the operation lacks are ignored.
    #[inline(always)]
    pub fn call(&self, [a, b, c]: [u64; 3]) -> u64 {
        (self.function)(a, b, c, self)
    }
}

/// The bits of the value of type `ty` that is nearest to `significand * 2^exponent`.
///
/// # Panics
///
/// If `ty` is an integer type.
pub fn nearest_float(ty: ScalarType, significand: u64, exponent: i64) -> u64 {
    const PAST_EVERY_RANGE: i64 = 1 << 12;
    let exponent = exponent.clamp(-PAST_EVERY_RANGE, PAST_EVERY_RANGE) as i32;
    let magnitude = Dyadic { significand, exponent };
    with_float!(ty, F => F::FORMAT.round(false, magnitude, Rounding::NearestEven))
}

fn host_function(op: ScalarOp) -> Function {
    match op {
        ScalarOp::Int(op, ty) => integer::function(op, ty),
        ScalarOp::Float(op, ty) => float::function(op, ty),
        ScalarOp::Math(function, ty) => with_float!(ty, F => math::function::<F>(function)),
        ScalarOp::IntToInt { from, sign, to } => convert::int_to_int(from, sign, to),
        ScalarOp::IntToFloat { from, sign, to, rounding } => {
            convert::int_to_float(from, sign, to, rounding)
        }
        ScalarOp::FloatToInt { from, to, sign, rounding } => {
            convert::float_to_int(from, to, sign, rounding)
        }
        ScalarOp::FloatToFloat { from, to, rounding } => {
            convert::float_to_float(from, to, rounding)
        }
        ScalarOp::Bitcast { .. } => |a, _, _, _| a,
        ScalarOp::Narrow { format, saturate } => convert::narrow(format, saturate),
        ScalarOp::Widen(format) => convert::widen(format),
    }
}

fn flushing(a: u64, b: u64, c: u64, evaluator: &Evaluator) -> u64 {
    let flush = |bits, ty: Option<ScalarType>| {
        ty.map_or(bits, |ty| with_float!(ty, F => F::FORMAT.flush(bits)))
    };
    let [flush_a, flush_b, flush_c] = evaluator.flush_operands;
    let result =
        (evaluator.unflushed)(flush(a, flush_a), flush(b, flush_b), flush(c, flush_c), evaluator);
    flush(result, evaluator.flush_result)
}
