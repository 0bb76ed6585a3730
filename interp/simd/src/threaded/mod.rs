//! Runs instructions on uniform values as threaded code: each step jumps straight to the next.
//!
//! A step that cannot do its instruction the quick way changes nothing and leaves it to the
//! caller. Operations come from the same definitions as the loops over lanes.
//!
//! A run of steps must not return to the engine at each load, store or jump, or it would be no faster.
//! So those are steps too, on plain [`Area`]s of bytes and on indices of steps, and the engine says how
//! far a jump may go.

mod access;

pub use self::access::{Area, ScalarAccess};
use crate::compute::Body;
use crate::{Isa, LaneOp};

/// Where the compiler does not turn the last call of a step into a jump, a run uses this many
/// frames of stack.
const MOST_STEPS: u32 = if cfg!(debug_assertions) { 32 } else { 512 };

/// Takes its own step, the values, and how many steps may follow. Gives the first step not done.
pub(crate) type Code =
    unsafe fn(*const ScalarStep, *mut u64, &mut Context, u32) -> *const ScalarStep;

/// One instruction. Its operands are indices of values, and its targets are indices of steps.
#[derive(Clone, Copy, Debug)]
pub struct ScalarStep {
    code: Code,
    operands: [u32; 4],
    /// The targets of a jump, or the scale and the displacement of an access.
    immediates: [u32; 2],
}

impl ScalarStep {
    /// For an instruction that is always left to the caller.
    pub const LEAVE: Self =
        Self { code: |step, _, _, _| step, operands: [0; 4], immediates: [0; 2] };

    /// None if the operation has no loop either.
    pub fn operation(isa: Isa, op: LaneOp, result: u32, [a, b, c]: [u32; 3]) -> Option<Self> {
        Some(Self { code: op.code(isa)?.scalar, operands: [result, a, b, c], ..Self::LEAVE })
    }

    pub fn jump(target: u32) -> Self {
        Self { code: jump::<false>, immediates: [target; 2], ..Self::LEAVE }
    }

    /// A jump that counts as an iteration.
    pub fn repeat(target: u32) -> Self {
        Self { code: jump::<true>, ..Self::jump(target) }
    }

    pub fn branch(condition: u32, targets: [u32; 2]) -> Self {
        Self { code: branch, operands: [condition; 4], immediates: targets }
    }
}

/// What steps use besides values.
pub struct Surroundings<'a> {
    pub areas: &'a [Area<'a>],
    pub local: &'a mut [u8],
    pub private: &'a mut [u8],
    /// A jump to this step or a later one is left to the caller.
    pub next_stop: u32,
    pub iterations: &'a mut u64,
    /// Iterations beyond this one are left to the caller.
    pub last_iteration: u64,
    /// Counts the stores to shared memory.
    pub stores: &'a mut u64,
}

pub(crate) struct Context<'a> {
    first: *const ScalarStep,
    /// Its next stop is not beyond the last step.
    around: Surroundings<'a>,
}

#[derive(Debug)]
pub struct ThreadedCode {
    /// The last is [`ScalarStep::LEAVE`].
    steps: Box<[ScalarStep]>,
    highest_operand: u32,
}

impl FromIterator<ScalarStep> for ThreadedCode {
    fn from_iter<Steps: IntoIterator<Item = ScalarStep>>(steps: Steps) -> Self {
        let steps: Box<[_]> = steps.into_iter().chain([ScalarStep::LEAVE]).collect();
        let highest_operand = steps.iter().flat_map(|step| step.operands).fold(0, u32::max);
        Self { steps, highest_operand }
    }
}

impl ThreadedCode {
    /// Gives the first step that it has not done. `values` holds zero-extended bits.
    #[inline(always)]
    pub fn run(&self, start: usize, values: &mut [u64], mut around: Surroundings) -> usize {
        assert!((self.highest_operand as usize) < values.len(), "a value outside the file");
        around.next_stop = around.next_stop.min(self.steps.len() as u32);
        let (first, code) = (self.steps.as_ptr(), self.steps[start].code);
        // SAFETY: every operand is in `values`, no jump passes the next stop, the last step calls no
        // other, and code is only chosen for an instruction set that the processor has.
        unsafe {
            let mut context = Context { first, around };
            code(first.add(start), values.as_mut_ptr(), &mut context, MOST_STEPS)
                .offset_from_unsigned(first)
        }
    }
}

/// # Safety
/// As for every [`Code`], the step and the values must be those of [`ThreadedCode::run`].
#[inline(always)]
unsafe fn go_to(
    step: *const ScalarStep,
    values: *mut u64,
    context: &mut Context,
    steps_left: u32,
) -> *const ScalarStep {
    match steps_left.checked_sub(1) {
        // SAFETY: the caller's promise is passed on.
        Some(steps_left) => unsafe { ((*step).code)(step, values, context, steps_left) },
        None => step,
    }
}

unsafe fn jump<const COUNTS: bool>(
    step: *const ScalarStep,
    values: *mut u64,
    context: &mut Context,
    steps_left: u32,
) -> *const ScalarStep {
    // SAFETY: the step is one of the code's, and so is a target before the next stop.
    unsafe {
        let (target, around) = ((*step).immediates[0], &mut context.around);
        if target >= around.next_stop || COUNTS && *around.iterations >= around.last_iteration {
            return step;
        }
        *around.iterations += u64::from(COUNTS);
        go_to(context.first.add(target as usize), values, context, steps_left)
    }
}

unsafe fn branch(
    step: *const ScalarStep,
    values: *mut u64,
    context: &mut Context,
    steps_left: u32,
) -> *const ScalarStep {
    // SAFETY: the operand has been checked, and a target before the next stop is one of the steps.
    unsafe {
        let ScalarStep { operands: [condition, ..], immediates: [if_true, if_false], .. } = *step;
        // A predicted branch lets the processor run ahead; a selection would not.
        let target = if *values.add(condition as usize) != 0 {
            if_true
        } else {
            std::hint::black_box(());
            if_false
        };
        if target >= context.around.next_stop {
            return step;
        }
        go_to(context.first.add(target as usize), values, context, steps_left)
    }
}

#[inline(always)]
pub(crate) unsafe fn portable<B: Body>(
    step: *const ScalarStep,
    values: *mut u64,
    context: &mut Context,
    steps_left: u32,
) -> *const ScalarStep {
    // SAFETY: the operands have been checked, and another step follows this one.
    unsafe {
        let [result, a, b, c] = (*step).operands;
        let value = |index: u32| values.add(index as usize);
        *value(result) = B::one([*value(a), *value(b), *value(c)]);
        go_to(step.add(1), values, context, steps_left)
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
pub(crate) unsafe fn avx2<B: Body>(
    step: *const ScalarStep,
    values: *mut u64,
    context: &mut Context,
    steps_left: u32,
) -> *const ScalarStep {
    // SAFETY: the caller's promise is passed on.
    unsafe { portable::<B>(step, values, context, steps_left) }
}
