//! Runs instructions on uniform values as threaded code: each step jumps straight to the next.
//!
//! A step that cannot do its instruction the quick way changes nothing and leaves it to the
//! caller. Operations come from the same definitions as the loops over lanes.
//!
//! A run of steps must not return to the engine at each load, store or jump, or it would be no faster.
//! So those are steps too, on plain [`Area`]s of bytes and on indices of steps, and the engine says how
//! far a jump may go.
//!
//! A step costs about as much to reach and to fetch operands for as any operation does. So each hands its
//! result to the next in a machine register, besides storing it, and [`flow`] does a comparison in one step
//! with what surrounds it. Every step still works on its own, so a run may start anywhere.

mod access;
mod flow;

pub use self::access::{Area, ScalarAccess, Unshared};
use crate::compute::Body;
use crate::{Isa, LaneOp};

/// Where the compiler does not turn the last call of a step into a jump, each takes a frame of stack. So a
/// run ends after this many jumps, and one step in every [`STRAIGHT_STEPS`] counts as a jump. In WebAssembly
/// every call takes a frame, of a stack that the browser keeps small.
const MOST_JUMPS: u32 = if cfg!(any(debug_assertions, target_family = "wasm")) { 4 } else { 128 };
const STRAIGHT_STEPS: usize = 32;

/// Takes its own step, the values, the result of the step before, and how many jumps may follow. Gives
/// the first step not done.
pub(crate) type Code = unsafe fn(*const Step, *mut u64, &mut Context, u64, u32) -> *const Step;

/// The code of an operation: with all its arguments among the values, and with the first or the second
/// being the result of the step before.
pub(crate) type Codes = [Code; 3];

/// What runs. Its operands are indices of values, with any result first, and its targets are indices of steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    code: Code,
    operands: [u32; 4],
    /// The targets of a jump, or the scale and the displacement of an access.
    immediates: [u32; 2],
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Operation(LaneOp, Codes),
    Load,
    Jump,
    Repeat,
    Branch,
    Other,
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct ScalarStep {
    step: Step,
    kind: Kind,
}

impl ScalarStep {
    /// For an instruction that is always left to the caller.
    pub const LEAVE: Self = Self::new(Kind::Other, |step, _, _, _, _| step, [0; 4], [0; 2]);

    const fn new(kind: Kind, code: Code, operands: [u32; 4], immediates: [u32; 2]) -> Self {
        Self { step: Step { code, operands, immediates }, kind }
    }

    /// None if the operation has no loop either.
    pub fn operation(isa: Isa, op: LaneOp, result: u32, [a, b, c]: [u32; 3]) -> Option<Self> {
        let codes = op.code(isa)?.scalar;
        Some(Self::new(Kind::Operation(op, codes), codes[0], [result, a, b, c], [0; 2]))
    }

    pub fn jump(target: u32) -> Self {
        Self::new(Kind::Jump, flow::jump::<false>, [0; 4], [target; 2])
    }

    /// A jump that counts as an iteration.
    pub fn repeat(target: u32) -> Self {
        Self::new(Kind::Repeat, flow::jump::<true>, [0; 4], [target; 2])
    }

    pub fn branch(condition: u32, targets: [u32; 2]) -> Self {
        Self::new(Kind::Branch, flow::branch, [condition; 4], targets)
    }

    fn result(&self) -> Option<u32> {
        matches!(self.kind, Kind::Operation(..) | Kind::Load).then_some(self.step.operands[0])
    }

    fn targets(&self) -> &[u32] {
        let jumps = matches!(self.kind, Kind::Jump | Kind::Repeat | Kind::Branch);
        if jumps { &self.step.immediates } else { &[] }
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
    /// Iterations beyond this one are left to the caller, and so may be any jump once they are near.
    pub last_iteration: u64,
    /// Counts the stores to shared memory.
    pub stores: &'a mut u64,
}

pub(crate) struct Context<'a, 'b> {
    first: *const Step,
    own_codes: *const Code,
    areas: &'a [Area<'a>],
    around: &'b mut Surroundings<'a>,
    /// Not beyond the last step.
    next_stop: u32,
    iterations: u64,
}

#[derive(Debug)]
pub struct ThreadedCode {
    /// The last is [`ScalarStep::LEAVE`].
    steps: Box<[Step]>,
    /// For each step, its code if it did not count as a jump.
    own_codes: Box<[Code]>,
    highest_operand: u32,
}

impl FromIterator<ScalarStep> for ThreadedCode {
    fn from_iter<Steps: IntoIterator<Item = ScalarStep>>(steps: Steps) -> Self {
        let given = Vec::from_iter(steps.into_iter().chain([ScalarStep::LEAVE]));
        let mut is_target = vec![false; given.len()];
        for &target in given.iter().flat_map(ScalarStep::targets) {
            is_target[(target as usize).min(given.len() - 1)] = true;
        }
        let mut steps: Box<[Step]> = given.iter().map(|it| it.step).collect();
        let (mut own_codes, mut straight) = (Vec::new(), 0);
        for (index, step) in steps.iter_mut().enumerate() {
            let before = index.checked_sub(1).filter(|_| !is_target[index]);
            let at_hand = before.and_then(|before| given[before].result());
            let position = step.operands[1..3].iter().position(|&it| Some(it) == at_hand);
            let form = position.map_or(0, |position| position + 1);
            let joined = flow::joined(&given, index);
            if let Kind::Operation(_, codes) = given[index].kind {
                step.code = codes[form];
            }
            step.code = joined.unwrap_or(step.code);
            own_codes.push(step.code);

            let goes_on = given[index].targets().is_empty();
            straight = if goes_on { straight + 1 } else { 0 };
            // Three neighbours count, since a step may do the work of the next two.
            if straight >= STRAIGHT_STEPS {
                straight = if straight == STRAIGHT_STEPS + 2 { 0 } else { straight };
                step.code = count;
            }
        }
        let highest_operand = steps.iter().flat_map(|step| step.operands).fold(0, u32::max);
        Self { steps, own_codes: own_codes.into(), highest_operand }
    }
}

impl ThreadedCode {
    /// Gives the first step that it has not done. `values` holds zero-extended bits.
    #[inline(always)]
    pub fn run(&self, start: usize, values: &mut [u64], mut around: Surroundings) -> usize {
        assert!((self.highest_operand as usize) < values.len(), "a value outside the file");
        // The first step never counts as a jump, so that it is done even if no jump may be.
        let (first, code) = (self.steps.as_ptr(), self.own_codes[start]);
        let at_hand = values[self.steps[start.saturating_sub(1)].operands[0] as usize];
        // No iteration goes without a jump.
        let allowed =
            around.last_iteration.saturating_sub(*around.iterations).min(MOST_JUMPS.into());
        let mut context = Context {
            first,
            own_codes: self.own_codes.as_ptr(),
            next_stop: around.next_stop.min(self.steps.len() as u32),
            iterations: 0,
            areas: around.areas,
            around: &mut around,
        };
        // SAFETY: every operand is in `values`, no jump passes the next stop, the last step calls no
        // other, and code is only chosen for an instruction set that the processor has.
        let end = unsafe {
            code(first.add(start), values.as_mut_ptr(), &mut context, at_hand, allowed as u32)
                .offset_from_unsigned(first)
        };
        *context.around.iterations += context.iterations;
        end
    }
}

/// # Safety
/// As for every [`Code`], the step and the values must be those of [`ThreadedCode::run`].
#[inline(always)]
unsafe fn go_to(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the caller's promise is passed on.
    unsafe { ((*step).code)(step, values, context, at_hand, jumps_left) }
}

/// Stands in for the code of a step that counts as a jump.
unsafe fn count(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    let Some(jumps_left) = jumps_left.checked_sub(1) else { return step };
    // SAFETY: every step has its own code.
    unsafe {
        let code = *context.own_codes.add(step.offset_from_unsigned(context.first));
        code(step, values, context, at_hand, jumps_left)
    }
}

/// The operand of index `AT_HAND`, unless that is the result's, is the result of the step before.
#[inline(always)]
pub(crate) unsafe fn portable<B: Body, const AT_HAND: usize>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the operands have been checked, and another step follows this one.
    unsafe {
        let value = |operand: usize| values.add((*step).operands[operand] as usize);
        let argument = |operand: usize| if operand == AT_HAND { at_hand } else { *value(operand) };
        let result = B::one([argument(1), argument(2), argument(3)]);
        *value(0) = result;
        go_to(step.add(1), values, context, result, jumps_left)
    }
}

/// For every instruction set but the portable one.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt"))]
pub(crate) unsafe fn fastest<B: Body, const AT_HAND: usize>(
    step: *const Step,
    values: *mut u64,
    context: &mut Context,
    at_hand: u64,
    jumps_left: u32,
) -> *const Step {
    // SAFETY: the caller's promise is passed on.
    unsafe { portable::<B, AT_HAND>(step, values, context, at_hand, jumps_left) }
}
