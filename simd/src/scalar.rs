//! Runs a stretch of operations on uniform values as threaded code: each jumps straight to the
//! next. They come from the same definitions as the loops over lanes.

use crate::compute::Body;
use crate::{Isa, LaneOp};

/// Where the compiler does not turn the last call of a step into a jump, a run uses this many
/// frames of stack.
const MOST_STEPS: usize = 64;

/// Takes its own step and the values.
pub(crate) type Code = unsafe fn(*const ScalarStep, *mut u64);

#[derive(Clone, Copy, Debug)]
pub struct ScalarStep {
    code: Code,
    result: u32,
    arguments: [u32; 3],
}

impl ScalarStep {
    const END: Self = Self { code: |_, _| {}, result: 0, arguments: [0; 3] };

    /// The operands are indices of values. None if the operation has no loop either.
    pub fn new(isa: Isa, op: LaneOp, result: u32, arguments: [u32; 3]) -> Option<Self> {
        Some(Self { code: op.code(isa)?.scalar, result, arguments })
    }
}

#[derive(Clone, Debug)]
pub struct ScalarRun {
    /// The last is [`ScalarStep::END`].
    steps: Vec<ScalarStep>,
    highest_index: u32,
}

impl ScalarRun {
    pub fn new(first: ScalarStep) -> Self {
        let mut run = Self { steps: vec![ScalarStep::END], highest_index: 0 };
        run.push(first);
        run
    }

    pub fn has_room(&self) -> bool {
        self.steps.len() < MOST_STEPS
    }

    pub fn push(&mut self, step: ScalarStep) {
        let highest = step.arguments.into_iter().fold(step.result, u32::max);
        self.highest_index = self.highest_index.max(highest);
        self.steps.insert(self.steps.len() - 1, step);
    }

    /// `values` holds zero-extended bits.
    #[inline(always)]
    pub fn run(&self, values: &mut [u64]) {
        assert!((self.highest_index as usize) < values.len(), "a value outside the file");
        let first = self.steps.as_ptr();
        // SAFETY: every operand is in `values`, the steps end with one that calls no other, and
        // code is only chosen for an instruction set that the processor has.
        unsafe { ((*first).code)(first, values.as_mut_ptr()) }
    }
}

#[inline(always)]
pub(crate) unsafe fn portable<B: Body>(step: *const ScalarStep, values: *mut u64) {
    // SAFETY: `ScalarRun::run` has checked the operands, and another step follows this one.
    unsafe {
        let ScalarStep { result, arguments: [a, b, c], .. } = *step;
        let value = |index: u32| values.add(index as usize);
        *value(result) = B::one([*value(a), *value(b), *value(c)]);
        ((*step.add(1)).code)(step.add(1), values)
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
pub(crate) unsafe fn avx2<B: Body>(step: *const ScalarStep, values: *mut u64) {
    // SAFETY: the caller's promise is passed on.
    unsafe { portable::<B>(step, values) }
}
