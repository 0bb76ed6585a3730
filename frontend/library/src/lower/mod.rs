//! Lowers calls to builtin functions into IR, one component at a time. docs/builtins.md defines
//! those that are made of several operations.

mod async_copy;
mod atomic;
mod ballot;
mod call;
mod collective;
mod convert;
mod emit;
mod enqueue;
mod geometric;
mod image;
mod integer;
mod leeway;
mod levels;
mod marks;
mod memory;
pub mod named_barrier;
mod pipe;
mod real;
mod relational;
mod remark;
#[cfg(test)]
mod tests;
mod work_item;

pub use refcl_builtins::bounds::GeometricFn;
use refcl_builtins::bounds::Grade;
use refcl_builtins::op::{FloatOp, IntOp, MathFn, ScalarOp, SmallFormat};
use refcl_builtins::printf::PrintfType;
use refcl_builtins::types::{AddressSpace, Rounding, Sign};
use refcl_ir::{Builder, Op, Type, Values};

use crate::CType;
pub use async_copy::CopyShape;
pub use atomic::AtomicFn;
pub use ballot::{BallotFn, Members};
use call::Call;
pub use collective::{CollectiveFn, Combiner, Extent, Participants};
pub use convert::{conversion, reinterpret};
pub use enqueue::{EnqueueFn, QueuedCommand};
pub use image::ImageFn;
pub use integer::{CheckedOp, IntegerFn};
pub use marks::{Bound, Marks, Promises};
pub use memory::MemoryFn;
pub use pipe::PipeFn;
pub use real::{RealFn, TwoResultFn};
pub use relational::{ChoiceFn, Predicate};
pub use work_item::WorkItemFn;

/// What a builtin means, apart from its name. The types of an overload say the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// One operation on each component.
    Int(IntOp),
    Float(FloatOp),
    Math(MathFn),
    Narrow {
        format: SmallFormat,
        saturate: bool,
    },
    Widen(SmallFormat),
    /// `convert_type`
    Convert {
        saturate: bool,
        rounding: Option<Rounding>,
    },
    /// `as_type`
    Reinterpret,
    Integer(IntegerFn),
    Real(RealFn),
    TwoResults(TwoResultFn),
    Geometric(GeometricFn),
    Predicate(Predicate),
    Choice(ChoiceFn),
    WorkItem(WorkItemFn),
    Memory(MemoryFn),
    Atomic(AtomicFn),
    Collective(CollectiveFn, Participants),
    Ballot(BallotFn),
    Image(ImageFn),
    Pipe(PipeFn),
    /// Every scope has the same clock.
    Clock,
    Enqueue(EnqueueFn),
    Printf,
}

/// The overload that a call resolved to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload {
    pub builtin: Builtin,
    pub grade: Grade,
    /// One for each argument, which the caller converts to it implicitly.
    pub parameters: Vec<CType>,
    pub result: CType,
}

impl Overload {
    /// Stands for a question about a block, whose answer is the same for every block.
    pub fn of_block_query(query: refcl_ir::queue::QueueCall) -> Self {
        let builtin = Builtin::Enqueue(EnqueueFn::Call(query));
        Self { builtin, grade: Grade::Full, parameters: Vec::new(), result: CType::Void }
    }

    /// Stands for a cast of a generic pointer to one into `space`.
    pub fn of_cast(space: AddressSpace) -> Self {
        let builtin = Builtin::Memory(MemoryFn::AssumeIn(space));
        Self { builtin, grade: Grade::Full, parameters: Vec::new(), result: CType::Void }
    }
}

fn lower(builder: &mut Builder, call: Call) -> Values {
    let Call { overload, arguments, .. } = call;
    match overload.builtin {
        Builtin::Int(op) => call.map(builder, |builder, operands| {
            // `__builtin_clzl` and its kin give an `int`.
            let result = builder.int(op, operands);
            builder.resize(result, Sign::Unsigned, call.result().element.scalar_type())
        }),
        Builtin::Float(op) => call.map(builder, |builder, operands| builder.float(op, operands)),
        Builtin::Math(function) => {
            call.apply(builder, ScalarOp::Math(function, call.parameter(0).element.scalar_type()))
        }
        Builtin::Narrow { format, saturate } => {
            call.apply(builder, ScalarOp::Narrow { format, saturate })
        }
        Builtin::Widen(format) => call.apply(builder, ScalarOp::Widen(format)),
        Builtin::Convert { saturate, rounding } => {
            convert::lower(builder, call, saturate, rounding)
        }
        Builtin::Reinterpret => {
            reinterpret(builder, &arguments[0], call.result().element, call.result().count)
        }
        Builtin::Integer(function) => integer::lower(builder, call, function),
        Builtin::Real(function) => real::lower(builder, call, function),
        Builtin::TwoResults(function) => real::lower_two_results(builder, call, function),
        Builtin::Geometric(function) => geometric::lower(builder, call, function),
        Builtin::Predicate(predicate) => relational::lower_predicate(builder, call, predicate),
        Builtin::Choice(function) => relational::lower_choice(builder, call, function),
        Builtin::WorkItem(function) => work_item::lower(builder, call, function),
        Builtin::Memory(function) => memory::lower(builder, call, function),
        Builtin::Atomic(function) => atomic::lower(builder, call, function),
        Builtin::Collective(function, who) => collective::lower(builder, call, function, who),
        Builtin::Ballot(function) => ballot::lower(builder, call, function),
        Builtin::Image(function) => image::lower(builder, call, function),
        Builtin::Pipe(function) => pipe::lower(builder, call, function),
        Builtin::Clock => {
            let ticks = builder.emit(Op::Clock, &[], &[Type::I64]);
            reinterpret(builder, &ticks, call.result().element, call.result().count)
        }
        Builtin::Enqueue(function) => enqueue::lower(builder, call, function),
        Builtin::Printf => printf(builder, call),
    }
}

fn printf(builder: &mut Builder, call: Call) -> Values {
    let types = call.overload.parameters[1..].iter().map(|parameter| match *parameter {
        CType::Numbers { element, count } => PrintfType::Numbers { element, count },
        _ => PrintfType::Pointer,
    });
    builder.emit(Op::Printf(types.collect()), &call.flattened(..), &[Type::I32])
}
