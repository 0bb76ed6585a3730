//! The types that each instruction takes and gives, as the comments on [`Op`] state them.

use std::iter::repeat_n;

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::collective::CollectiveOp;
use refcl_builtins::image::{ImageQuery, PixelType};
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::printf::PrintfType;
use refcl_builtins::types::ScalarType;

use crate::{Access, Assertion, Module, Op, Type, WorkItemQuery};

const BOOL: Type = Type::BOOL;
const I32: Type = Type::I32;
const I64: Type = Type::I64;
const POINTER: Type = Type::Pointer;
const DIMENSIONS: u8 = 3;

pub fn is_vector_length(count: u8) -> bool {
    matches!(count, 1..=4 | 8 | 16)
}

pub fn fits(module: &Module, op: &Op, args: &[Type], results: &[Type]) -> bool {
    let is = |takes: &[Type], gives: &[Type]| args == takes && results == gives;
    match *op {
        Op::Scalar(op) => {
            let takes = op.operand_types().into_iter().map(Type::from);
            is_legal(op) && takes.eq(args.iter().copied()) && results == [op.result_type().into()]
        }
        Op::Select => matches!(*results, [ty] if args == [BOOL, ty, ty]),
        Op::PointerAdd { .. } => is(&[POINTER, I64], &[POINTER]),
        Op::PointerToInt => is(&[POINTER], &[I64]),
        Op::IntToPointer => is(&[I64], &[POINTER]),
        Op::PointsInto(_) => is(&[POINTER], &[BOOL]),
        Op::WorkItem(query) => dimension(query) < DIMENSIONS && is(&[], &[I64]),
        Op::Load(access) => args == [POINTER] && holds(access, results),
        Op::Store(access) => {
            matches!((args, results), ([POINTER, rest @ ..], []) if holds(access, rest))
        }
        Op::Copy { .. } => is(&[POINTER; 2], &[]),
        Op::GroupCopy { piece_bytes } => {
            piece_bytes.is_power_of_two() && is(&[POINTER, POINTER, I64], &[BOOL])
        }
        Op::Clear { .. } => is(&[POINTER], &[]),
        Op::Declare(_) => is(&[], &[]),
        Op::Atomic(op) => fits_atomic(op, args, results),
        Op::Fence => is(&[I32; 3], &[]),
        Op::Barrier(_) => is(&[I32; 2], &[]),
        Op::Collective { op, .. } => fits_collective(op, args, results),
        Op::ImageRead { pixel, .. } | Op::ImageWrite(pixel) => {
            op.image_operands(args).is_some_and(|it| {
                let is_real = it.sampler.is_some() && it.position == [ScalarType::F32.into(); 3];
                [Some(it.image), it.sampler, it.level].iter().flatten().all(|&ty| ty == I32)
                    && (is_real || it.position == [I32; 3])
                    && match op {
                        Op::ImageWrite(_) => it.channels == channels(pixel) && results.is_empty(),
                        _ => results == channels(pixel),
                    }
            })
        }
        Op::Clock => is(&[], &[I64]),
        Op::ImageQuery(query) => {
            !matches!(query, ImageQuery::Extent(DIMENSIONS..)) && is(&[I32], &[I32])
        }
        Op::Printf(ref types) => printf_operands(types).is_some_and(|takes| is(&takes, &[I32])),
        Op::Queue(call) => call.operands(module).is_some_and(|takes| is(&takes, call.results())),
        Op::Assert(Assertion::MemberIndex { .. }) => is(&[BOOL, I64], &[]),
        Op::Assert(_) => is(&[BOOL], &[]),
        Op::Call(id) => is(&module.functions[id].parameters, &module.functions[id].results),
        Op::Probe(_) => !results.contains(&POINTER),
        Op::Alarm(_) => args.first() == Some(&BOOL) && results.is_empty(),
        Op::Remark(_) => {
            results.is_empty() || results != [POINTER] && args.get(..1) == Some(results)
        }
    }
}

/// Whether the operation exists for these types.
pub fn is_legal(op: ScalarOp) -> bool {
    use IntOp::{And, Eq, Ne, Not, Or, Xor};
    let is_integer = |ty: ScalarType| !ty.is_float() && ty != ScalarType::Bool;
    match op {
        ScalarOp::Int(And | Or | Xor | Not | Eq | Ne, ty) => !ty.is_float(),
        ScalarOp::Int(_, ty) => is_integer(ty),
        ScalarOp::Float(_, ty) | ScalarOp::Math(_, ty) => ty.is_float(),
        ScalarOp::IntToInt { from, to, .. } => !from.is_float() && is_integer(to),
        ScalarOp::IntToFloat { from, to, .. } => is_integer(from) && to.is_float(),
        ScalarOp::FloatToInt { from, to, .. } => from.is_float() && is_integer(to),
        ScalarOp::FloatToFloat { from, to, .. } => from.is_float() && to.is_float(),
        ScalarOp::Bitcast { from, to } => from != to && from.as_integer() == to.as_integer(),
        ScalarOp::Narrow { .. } | ScalarOp::Widen(_) => true,
    }
}

fn dimension(query: WorkItemQuery) -> u8 {
    use WorkItemQuery::*;
    match query {
        Dimensions | MaxSubGroupSize => 0,
        GlobalId(dimension)
        | GlobalSize(dimension)
        | GlobalOffset(dimension)
        | LocalId(dimension)
        | LocalSize(dimension)
        | EnqueuedLocalSize(dimension)
        | GroupId(dimension)
        | GroupCount(dimension) => dimension,
    }
}

fn holds(access: Access, elements: &[Type]) -> bool {
    access.element != BOOL
        && (1..=Access::MAX_COUNT).contains(&access.count)
        && elements.iter().copied().eq(repeat_n(access.element, access.count.into()))
}

fn fits_atomic(op: AtomicOp, args: &[Type], results: &[Type]) -> bool {
    let [POINTER, ref operands @ .., I32, I32] = *args else { return false };
    let Some(&ty @ Type::Scalar(scalar)) = operands.first().or(results.first()) else {
        return false;
    };
    let is_known = match op {
        AtomicOp::Float(op) => {
            matches!(op, FloatOp::Add | FloatOp::Sub | FloatOp::Min | FloatOp::Max)
        }
        _ => true,
    };
    is_known
        && scalar.bits() >= 32
        && op.combiner(scalar).is_none_or(is_legal)
        && operands.iter().copied().eq(repeat_n(ty, op.value_operands()))
        && results.iter().copied().eq((op != AtomicOp::Store).then_some(ty))
}

fn fits_collective(op: CollectiveOp, args: &[Type], results: &[Type]) -> bool {
    let [ty @ Type::Scalar(scalar)] = *results else { return false };
    let combines = |op: ScalarOp| {
        is_legal(op) && *op.operand_types() == [scalar; 2] && op.result_type() == scalar
    };
    match op {
        CollectiveOp::Reduce(op) | CollectiveOp::InclusiveScan(op) => combines(op) && args == [ty],
        CollectiveOp::ExclusiveScan { combine, identity } => {
            combines(combine) && scalar.truncate(identity) == identity && args == [ty]
        }
        CollectiveOp::ClusteredReduce(op) => combines(op) && args == [ty, I32],
        CollectiveOp::Shuffle => args == [ty, I32],
        CollectiveOp::First => args == [ty],
    }
}

fn channels(pixel: PixelType) -> [Type; 4] {
    [pixel.channel().scalar_type().into(); 4]
}

fn printf_operands(types: &[PrintfType]) -> Option<Vec<Type>> {
    let mut operands = vec![POINTER];
    for &ty in types {
        match ty {
            PrintfType::Numbers { element, count } if is_vector_length(count) => {
                operands.extend(repeat_n(Type::from(element.scalar_type()), count.into()));
            }
            PrintfType::Numbers { .. } => return None,
            PrintfType::Pointer => operands.push(POINTER),
        }
    }
    Some(operands)
}
