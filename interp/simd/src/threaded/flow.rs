//! The steps that jump, and those that do a comparison together with its neighbours.
//!
//! A joined step reads the operands of the steps that it stands for, stores all their results, and stops at
//! any of them that would have stopped. So it does just what they would, with fewer jumps between steps.

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType::{I32, I64};
use refcl_builtins::types::Sign::{Signed, Unsigned};

use super::{Code, Context, Kind, ScalarStep, Step, go_to};
use crate::LaneOp;

pub(super) unsafe fn jump<const COUNTS: bool>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the step is one of the code's, and so is a target before the next stop.
    unsafe {
        let target = (*step).immediates[0];
        if target >= context.next_stop || jumps_left == 0 {
            return step;
        }
        context.iterations += u64::from(COUNTS);
        go_to(context.first.add(target as usize), values, context, at_hand, jumps_left - 1)
    }
}

#[inline(never)]
pub(super) unsafe fn branch(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    _at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the operand has been checked, and the caller's promise is passed on.
    unsafe {
        let holds = *values.add((*step).operands[0] as usize) != 0;
        take_side(step, values, context, holds, jumps_left)
    }
}

#[inline(always)]
unsafe fn take_side(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    holds: bool,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the caller promises the step, and a target before the next stop is one too.
    unsafe {
        // A predicted branch lets the processor run ahead; a selection would not.
        let target = if holds {
            (*step).immediates[0]
        } else {
            std::hint::black_box(());
            (*step).immediates[1]
        };
        if target >= context.next_stop || jumps_left == 0 {
            return step;
        }
        go_to(context.first.add(target as usize), values, context, 0, jumps_left - 1)
    }
}

/// The code for the step of this index and some that follow it, if there is any.
pub(super) fn joined(steps: &[ScalarStep], index: usize) -> Option<Code> {
    let operation = |index: usize| match steps.get(index)?.kind {
        Kind::Operation(op, _) => Some(op),
        _ => None,
    };
    let feeds_next = |index: usize| {
        steps.get(index + 1).map(|next| next.step.operands[1]) == steps[index].result()
    };
    let test_at = |index: usize| {
        let forms = comparison(operation(index)?)?;
        (matches!(steps.get(index + 1)?.kind, Kind::Branch) && feeds_next(index)).then_some(forms)
    };
    let repeats_test = |index: usize| match steps.get(index)? {
        ScalarStep { kind: Kind::Repeat, step: Step { immediates: [header, _], .. } } => {
            let body_follows = steps.get(*header as usize + 1)?.step.immediates[0] == header + 2;
            test_at(*header as usize).filter(|_| body_follows)
        }
        _ => None,
    };
    let starting_at = |index: usize| match operation(index) {
        Some(op)
            if matches!(operation(index + 1), Some(LaneOp::Select(_))) && feeds_next(index) =>
        {
            Some(comparison(op)?.select)
        }
        Some(_) => Some(test_at(index)?.test),
        None => Some(repeats_test(index)?.repeat),
    };
    let form = match operation(index) {
        Some(LaneOp::Scalar(ScalarOp::Int(IntOp::Add, I32))) => ADD_32,
        Some(LaneOp::Scalar(ScalarOp::Int(IntOp::Add, I64))) => ADD_64,
        Some(LaneOp::Scalar(ScalarOp::Int(IntOp::And, _))) => AND,
        _ => return Some(starting_at(index)?[ALONE]),
    };
    Some(starting_at(index + 1)?[form])
}

/// A joined step is alone, or also does one of these operations in the step before it.
const ALONE: usize = 0;
const ADD_32: usize = 1;
const ADD_64: usize = 2;
const AND: usize = 3;

/// The joined steps that have one comparison in them.
struct Forms {
    /// The comparison and a selection.
    select: [Code; 4],
    /// The comparison and a branch.
    test: [Code; 4],
    /// A back edge that leads to those, where the step after them is taken if the comparison holds.
    repeat: [Code; 4],
}

/// Does the operation that a joined step begins with, if any, and gives the step after it.
#[inline(always)]
unsafe fn begin<const FORM: usize>(step: *const Step, values: *mut u64) -> *const Step {
    if FORM == ALONE {
        return step;
    }
    // SAFETY: the caller promises the step, whose operands have been checked, and another follows it.
    unsafe {
        let [result, a, b, _] = (*step).operands.map(|operand| values.add(operand as usize));
        *result = match FORM {
            ADD_32 => (*a as u32).wrapping_add(*b as u32).into(),
            ADD_64 => (*a).wrapping_add(*b),
            _ => *a & *b,
        };
        step.add(1)
    }
}

trait Comparison {
    fn holds(a: u64, b: u64) -> bool;
}

fn comparison(op: LaneOp) -> Option<Forms> {
    macro_rules! every_form {
        ($code:ident) => {
            [$code::<This, ALONE>, $code::<This, ADD_32>, $code::<This, ADD_64>, $code::<This, AND>]
        };
    }
    macro_rules! forms {
        ($ty:ty, $operator:tt) => {{
            struct This;
            impl Comparison for This {
                #[inline(always)]
                fn holds(a: u64, b: u64) -> bool {
                    (a as $ty) $operator (b as $ty)
                }
            }
            Forms { select: every_form!(select), test: every_form!(test), repeat: every_form!(repeat) }
        }};
    }
    let LaneOp::Scalar(ScalarOp::Int(op, ty)) = op else { return None };
    // Values are extended with zeros, so only a signed comparison needs to know their width.
    Some(match (op, ty) {
        (IntOp::Eq, _) => forms!(u64, ==),
        (IntOp::Ne, _) => forms!(u64, !=),
        (IntOp::Lt(Unsigned), _) => forms!(u64, <),
        (IntOp::Le(Unsigned), _) => forms!(u64, <=),
        (IntOp::Lt(Signed), I32) => forms!(i32, <),
        (IntOp::Le(Signed), I32) => forms!(i32, <=),
        (IntOp::Lt(Signed), I64) => forms!(i64, <),
        (IntOp::Le(Signed), I64) => forms!(i64, <=),
        _ => return None,
    })
}

/// Does the comparison of a step.
#[inline(always)]
unsafe fn compare<C: Comparison>(step: *const Step, values: *mut u64) -> bool {
    // SAFETY: the caller promises the step, whose operands have been checked.
    unsafe {
        let [result, a, b, _] = (*step).operands.map(|operand| values.add(operand as usize));
        let holds = C::holds(*a, *b);
        *result = holds.into();
        holds
    }
}

unsafe fn select<C: Comparison, const FORM: usize>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    _at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: a selection follows the comparison, and another step follows that.
    unsafe {
        let step = begin::<FORM>(step, values);
        let holds = compare::<C>(step, values);
        let [result, _, a, b] = (*step.add(1)).operands.map(|operand| values.add(operand as usize));
        let chosen = std::hint::select_unpredictable(holds, *a, *b);
        *result = chosen;
        go_to(step.add(2), values, context, chosen, jumps_left)
    }
}

unsafe fn test<C: Comparison, const FORM: usize>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    _at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: a branch follows the comparison.
    unsafe {
        let step = begin::<FORM>(step, values);
        take_side(step.add(1), values, context, compare::<C>(step, values), jumps_left)
    }
}

unsafe fn repeat<C: Comparison, const FORM: usize>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the back edge leads to such a comparison and a branch.
    unsafe {
        let step = begin::<FORM>(step, values);
        let body = (*step).immediates[0] as usize + 2;
        if body >= context.next_stop as usize {
            return step;
        }
        let Some(jumps_left) = jumps_left.checked_sub(1) else { return step };
        context.iterations += 1;
        // Where the next step is must not wait for a second load, or that would set the loop's pace.
        let body = context.first.add(body);
        if compare::<C>(body.sub(2), values) {
            return go_to(body, values, context, at_hand, jumps_left);
        }
        branch(body.sub(1), values, context, at_hand, jumps_left)
    }
}
