//! Works out an integer of a kernel as a sum of multiples of the work-item's ids, for one launch.
//!
//! With the launch's sizes and scalar arguments known, most indices are such a sum plus a *rest*
//! that stays in a range: a constant, a loop's counter, or a value under a mask. A [`Form`] is
//! congruent to its value modulo the width of the type, which adding, multiplying and truncating
//! all preserve. Where the true number matters, as in an extension or a comparison, the form counts
//! only if its whole range fits the type. So an index that may wrap is never taken for one that
//! cannot.

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_interp::{Argument, Launch};
use refcl_ir::{Block, Function, Op, Value, ValueDef, WorkItemQuery};

use super::guards::{Comparison, Guards};

/// No part of a form is larger, so products cannot overflow and offsets cannot wrap.
const LARGEST: i128 = 1 << 62;
/// The most values that are looked at for one question, which also bounds the recursion.
const MOST_STEPS: u32 = 128;

/// A number that is one of `low`, `low + step` and so on, up to `high`. A constant has no step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rest {
    pub low: i128,
    pub high: i128,
    pub step: i128,
}

impl Rest {
    /// Holds all the numbers that either does.
    pub fn join(self, other: Self) -> Self {
        let step = gcd(gcd(self.step, other.step), self.low - other.low);
        Self { low: self.low.min(other.low), high: self.high.max(other.high), step }
    }
}

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

/// For each axis, the factor of the local id and that of the group's id.
pub type Factors = [[i128; 2]; 3];

#[derive(Clone, Copy, Debug, Default)]
pub struct Form {
    pub factors: Factors,
    pub rest: Rest,
}

impl Form {
    fn constant(number: i128) -> Self {
        Self::between(number, number, 0)
    }

    fn between(low: i128, high: i128, step: i128) -> Self {
        Self { rest: Rest { low, high, step }, ..Self::default() }
    }

    pub fn id(axis: usize, factors: [i128; 2]) -> Self {
        let mut form = Self::default();
        form.factors[axis] = factors;
        form
    }

    fn as_constant(self) -> Option<i128> {
        (self.factors == Factors::default() && self.rest.low == self.rest.high)
            .then_some(self.rest.low)
    }

    fn plus(mut self, other: Self) -> Self {
        let pairs = self.factors.as_flattened_mut().iter_mut().zip(other.factors.as_flattened());
        pairs.for_each(|(own, other)| *own += other);
        let (a, b) = (self.rest, other.rest);
        self.rest = Rest { low: a.low + b.low, high: a.high + b.high, step: gcd(a.step, b.step) };
        self
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.times(-1))
    }

    fn times(self, by: i128) -> Self {
        let (a, b) = (self.rest.low * by, self.rest.high * by);
        let rest = Rest { low: a.min(b), high: a.max(b), step: self.rest.step * by.abs() };
        Self { factors: self.factors.map(|axis| axis.map(|factor| factor * by)), rest }
    }
}

/// The least and the greatest number of a type.
fn limits(ty: ScalarType, sign: Sign) -> (i128, i128) {
    let count = 1 << ty.bits();
    if sign == Sign::Signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// The number of a type that has the same low bits.
fn wrapped(number: i128, ty: ScalarType, sign: Sign) -> i128 {
    let (least, _) = limits(ty, sign);
    ((number - least) & ((1 << ty.bits()) - 1)) + least
}

/// Finds the forms of the values that one block uses.
pub struct Forms<'a> {
    launch: &'a Launch<'a>,
    function: &'a Function,
    guards: &'a Guards<'a>,
    /// What holds in that block.
    known: &'a [Comparison],
    steps_left: u32,
}

impl<'a> Forms<'a> {
    pub fn new(launch: &'a Launch<'a>, guards: &'a Guards<'a>, known: &'a [Comparison]) -> Self {
        let function = launch.kernel.function();
        Self { launch, function, guards, known, steps_left: MOST_STEPS }
    }

    /// For a pointer, its distance from the parameter or the variable that it comes from.
    pub fn of(&mut self, value: Value) -> Option<Form> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let form = match self.function.values[value].def {
            ValueDef::Constant(bits) => self.constant(value, bits)?,
            ValueDef::GlobalAddress(_) => Form::default(),
            ValueDef::Param(Function::ENTRY) => self.argument(value)?,
            ValueDef::Param(header) => self.counter(value, header)?,
            ValueDef::Result(inst) => {
                let inst = &self.function.insts[inst];
                self.operation(&inst.op, &inst.args)?
            }
            ValueDef::Undefined(_) | ValueDef::SlotAddress(_) => return None,
        };
        let Rest { low, high, step } = form.rest;
        let is_small = |number: &i128| number.abs() <= LARGEST;
        let parts_are_small =
            form.factors.as_flattened().iter().chain(&[low, high, step]).all(is_small);
        (parts_are_small && self.range(form).iter().all(is_small)).then_some(form)
    }

    /// A form that equals the value, read with this sign. If no better is known, that is any
    /// number of the type.
    pub fn exactly(&mut self, value: Value, sign: Sign) -> Option<Form> {
        let ty = self.function.type_of(value).storage();
        let (least, most) = limits(ty, sign);
        let form = self.of(value).map(|form| match form.as_constant() {
            Some(number) => Form::constant(wrapped(number, ty, sign)),
            None => form,
        });
        let fits = |form: &Form| self.range(*form).iter().all(|it| (least..=most).contains(it));
        form.filter(fits).or_else(|| (most < LARGEST).then(|| Form::between(least, most, 1)))
    }

    /// The least and the greatest number that a form gives in this launch.
    fn range(&self, form: Form) -> [i128; 2] {
        let (range, Rest { mut low, mut high, .. }) = (&self.launch.range, form.rest);
        for (axis, factors) in form.factors.into_iter().enumerate().filter(|it| it.1 != [0; 2]) {
            let local = u64::from(range.local[axis]);
            let counts = [local, range.global[axis].div_ceil(local)];
            for (factor, count) in factors.into_iter().zip(counts) {
                let end = if factor < 0 { &mut low } else { &mut high };
                *end = end.saturating_add(factor.saturating_mul(i128::from(count) - 1));
            }
        }
        [low, high]
    }

    fn constant(&self, value: Value, bits: u64) -> Option<Form> {
        let ty = self.function.type_of(value).storage();
        (!ty.is_float()).then(|| Form::constant(wrapped(bits.into(), ty, Sign::Signed)))
    }

    fn argument(&self, value: Value) -> Option<Form> {
        let (_, index, component) = self.function.parameter_values().find(|it| it.0 == value)?;
        match &self.launch.arguments[index] {
            Argument::Bytes(bytes) if self.function.type_of(value) != refcl_ir::Type::Pointer => {
                let (size, mut bits) = (self.function.type_of(value).bytes(), [0; 8]);
                bits[..size].copy_from_slice(bytes.get(component * size..)?.get(..size)?);
                self.constant(value, u64::from_le_bytes(bits))
            }
            Argument::Buffer { .. } | Argument::Local { .. } => Some(Form::default()),
            _ => None,
        }
    }

    fn operation(&mut self, op: &Op, args: &[Value]) -> Option<Form> {
        match *op {
            Op::WorkItem(query) => self.work_item(query),
            Op::PointerAdd { scale } if i128::from(scale) <= LARGEST => {
                Some(self.of(args[0])?.plus(self.of(args[1])?.times(scale.into())))
            }
            Op::Scalar(ScalarOp::IntToInt { from, sign, to }) if from != ScalarType::Bool => {
                if to.bits() > from.bits() { self.exactly(args[0], sign) } else { self.of(args[0]) }
            }
            Op::Scalar(ScalarOp::Int(op, ty)) if ty != ScalarType::Bool && args.len() == 2 => {
                self.arithmetic(op, ty, args[0], args[1])
            }
            _ => None,
        }
    }

    fn arithmetic(&mut self, op: IntOp, ty: ScalarType, a: Value, b: Value) -> Option<Form> {
        let shift = |count: i128| count & (i128::from(ty.bits()) - 1);
        match op {
            IntOp::Add => Some(self.of(a)?.plus(self.of(b)?)),
            IntOp::Sub => Some(self.of(a)?.minus(self.of(b)?)),
            IntOp::Mul => {
                let (a, b) = (self.of(a)?, self.of(b)?);
                let product = |a: Form, b: Form| Some(a.times(b.as_constant()?));
                product(a, b).or_else(|| product(b, a))
            }
            IntOp::Shl => Some(self.of(a)?.times(1 << shift(self.of(b)?.as_constant()?))),
            IntOp::And => {
                let mask = self.of(b)?.as_constant().filter(|&mask| mask >= 0)?;
                Some(Form::between(0, mask, 1))
            }
            IntOp::Shr(Sign::Unsigned) => {
                let count = shift(self.of(b)?.as_constant()?);
                Some(Form::between(0, limits(ty, Sign::Unsigned).1 >> count, 1))
            }
            _ => None,
        }
    }

    fn work_item(&self, query: WorkItemQuery) -> Option<Form> {
        let range = &self.launch.range;
        let local = |axis: u8| i128::from(range.local[usize::from(axis)]);
        let of = |sizes: [u64; 3], axis: u8| Form::constant(sizes[usize::from(axis)].into());
        Some(match query {
            WorkItemQuery::LocalId(axis) => Form::id(axis.into(), [1, 0]),
            WorkItemQuery::GroupId(axis) => Form::id(axis.into(), [0, 1]),
            WorkItemQuery::GlobalId(axis) => {
                Form::id(axis.into(), [1, local(axis)]).plus(of(range.offset, axis))
            }
            WorkItemQuery::GlobalOffset(axis) => of(range.offset, axis),
            WorkItemQuery::GlobalSize(axis) => of(range.global, axis),
            WorkItemQuery::GroupCount(axis) => of(range.group_counts(), axis),
            WorkItemQuery::LocalSize(_) if !range.has_uniform_groups() => return None,
            WorkItemQuery::LocalSize(axis) | WorkItemQuery::EnqueuedLocalSize(axis) => {
                Form::constant(local(axis))
            }
            WorkItemQuery::Dimensions | WorkItemQuery::MaxSubGroupSize => return None,
        })
    }

    /// A loop's counter, which rises by a constant while it is below a bound. It is tested before
    /// each rise, so if the bound leaves room for one more, it never wraps.
    fn counter(&mut self, counter: Value, header: Block) -> Option<Form> {
        let [(_, first), (latch, next)] = self.guards.entry_and_latch(counter, header)?;
        let is_test = |it: &&Comparison| it.lesser == counter && self.guards.covers(it, latch);
        let &Comparison { greater, sign, least_gap, .. } = self.known.iter().find(is_test)?;
        let ty = self.function.type_of(counter).storage();
        let step = self.increment(counter, next, ty)?;

        // What is known here may not have held in earlier iterations.
        let known = std::mem::take(&mut self.known);
        let (step, bound) = (self.of(step), self.exactly(greater, sign));
        self.known = known;
        let step = step?.as_constant().filter(|&step| step > 0)?;
        let (first, last) = (self.exactly(first, sign)?, self.range(bound?)[1] - least_gap);
        let rises = (self.range(bound?.minus(first))[1] - least_gap).max(0) / step;
        (last + step <= limits(ty, sign).1)
            .then(|| first.plus(Form::between(0, rises * step, step)))
    }

    /// What `next` adds to `counter`, perhaps in a wider type.
    fn increment(&self, counter: Value, next: Value, ty: ScalarType) -> Option<Value> {
        let unconverted = |value| match self.function.definition(value) {
            Some(inst) => match inst.op {
                Op::Scalar(ScalarOp::IntToInt { from, .. }) if from.bits() >= ty.bits() => {
                    inst.args[0]
                }
                _ => value,
            },
            None => value,
        };
        let sum = self.function.definition(unconverted(next))?;
        match (&sum.op, &sum.args[..]) {
            (Op::Scalar(ScalarOp::Int(IntOp::Add, _)), &[a, b]) => {
                [(a, b), (b, a)].into_iter().find(|it| unconverted(it.0) == counter).map(|it| it.1)
            }
            _ => None,
        }
    }
}
