//! Turns a function of one lane's values into a loop over the live chunks of a batch.
//!
//! The loops are plain Rust that the compiler vectorises. They compute every lane of a live
//! chunk, active or not, so the functions must be total.

use bytemuck::Pod;
use refcl_builtins::op::{MathFn, ScalarOp};
use refcl_builtins::types::ScalarType;

use crate::isa::Tier;
use crate::mask::HALF_CHUNKS;
use crate::{CHUNK, Isa, Mask, Register, Registers, estimate, float, integer, threaded};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// In the default floating-point mode.
    Scalar(ScalarOp),
    /// `outer(inner(a, b), c)`, or `outer(c, inner(a, b))` when `swapped`; each rounds as usual.
    Fused {
        inner: ScalarOp,
        outer: ScalarOp,
        swapped: bool,
    },
    /// The correctly rounded result, or NaN where the caller must compute it.
    Estimate(MathFn, ScalarType),
    Select(ScalarType),
    Copy(ScalarType),
    /// A copy that leaves inactive lanes as they are.
    Blend(ScalarType),
    /// A signed `I64` to `I32`, saturating.
    NarrowIndex,
}

/// Computes the chunks in the lower half of the mask.
type Function = unsafe fn(*mut u8, &Operands, &Mask);

/// Code that this processor can run, and that touches only whole chunks of its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    chunks: Function,
    /// The size of an element of each operand.
    bytes: [u8; 4],
    /// The same operation on one value.
    pub scalar: threaded::Codes,
}

impl Loop {
    fn of<B: Body>(chunks: Function, scalar: threaded::Codes) -> Self {
        let [result, a, b, c] = B::BYTES;
        Self { chunks, bytes: [result as u8, a as u8, b as u8, c as u8], scalar }
    }
}

/// The result, then the arguments.
#[derive(Clone, Copy, Debug)]
struct Operands {
    offsets: [u32; 4],
    chunk_masks: [u8; 4],
    highest: u32,
}

/// One operation on given registers. The result may be in the register of an argument.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    code: Function,
    operands: Operands,
    bytes: [u8; 4],
}

impl LaneOp {
    pub(crate) fn code(self, isa: Isa) -> Option<Loop> {
        macro_rules! by_size {
            ($ty:expr, $function:ident) => {
                Some(match $ty.bytes() {
                    1 => $function::<u8>(isa),
                    2 => $function::<u16>(isa),
                    4 => $function::<u32>(isa),
                    _ => $function::<u64>(isa),
                })
            };
        }
        match self {
            Self::Scalar(ScalarOp::Int(op, ty)) => integer::operation(isa, op, ty),
            Self::Scalar(ScalarOp::IntToInt { from, sign, to }) => {
                integer::resize(isa, from, sign, to)
            }
            Self::Scalar(ScalarOp::Bitcast { to: ty, .. }) | Self::Copy(ty) => by_size!(ty, copy),
            Self::Scalar(op) => float::operation(isa, op),
            Self::Fused { inner, outer, swapped } => integer::fused(isa, inner, outer)
                .or_else(|| float::fused(isa, inner, outer, swapped)),
            Self::Estimate(function, ty) => estimate::function(isa, function, ty),
            Self::Select(ty) => by_size!(ty, select),
            Self::Blend(ty) => by_size!(ty, blend),
            Self::NarrowIndex => {
                Some(unary(isa, |a: i64| a.clamp(i32::MIN.into(), i32::MAX.into()) as i32))
            }
        }
    }

    /// Whether there is a loop for it; if not, it must be computed lane by lane.
    pub fn is_vectorised(self, isa: Isa) -> bool {
        self.code(isa).is_some()
    }
}

impl Compute {
    pub fn new(isa: Isa, op: LaneOp, result: Register, arguments: &[Register]) -> Option<Self> {
        let mut registers = [result; 4];
        registers[1..=arguments.len()].copy_from_slice(arguments);
        let offsets = registers.map(|register| register.offset);
        let chunk_masks = registers.map(Register::chunk_mask);
        let highest = offsets.into_iter().max()?;
        let Loop { chunks: code, bytes, .. } = op.code(isa)?;
        Some(Self { code, operands: Operands { offsets, chunk_masks, highest }, bytes })
    }

    #[inline(always)]
    pub fn run(&self, registers: &mut Registers, mask: &Mask) {
        let base = registers.base(self.operands.highest);
        if mask.has_upper_chunks() {
            // SAFETY: as below.
            return unsafe { self.run_both_halves(base, mask) };
        }
        // SAFETY: the file has room for the widest register at each operand's offset, and a
        // `Loop` is only made for an instruction set that the processor has.
        unsafe { (self.code)(base, &self.operands, mask) }
    }

    /// # Safety
    /// As for `code`.
    #[cold]
    #[inline(never)]
    unsafe fn run_both_halves(&self, base: *mut u8, mask: &Mask) {
        let mut upper = self.operands;
        for (n, offset) in upper.offsets.iter_mut().enumerate() {
            let repeats = n > 0 && upper.chunk_masks[n] == 0;
            let skipped = if repeats { 0 } else { HALF_CHUNKS * CHUNK };
            *offset += skipped as u32 * u32::from(self.bytes[n]);
        }
        // SAFETY: the upper half of each operand lies in the widest register at its offset too.
        unsafe {
            (self.code)(base, &self.operands, mask);
            (self.code)(base, &upper, &mask.upper_half());
        }
    }
}

/// What a loop does to one chunk, given the addresses of the result and the arguments there.
pub(crate) trait Body {
    const BYTES: [usize; 4];

    /// # Safety
    /// Each address must have a whole chunk of its operand behind it.
    unsafe fn chunk(addresses: [*mut u8; 4], active: u32);

    /// The same for one lane, on zero-extended bits.
    fn one(arguments: [u64; 3]) -> u64;
}

#[inline(always)]
unsafe fn each_chunk<B: Body>(base: *mut u8, operands: &Operands, mask: &Mask) {
    let Operands { offsets, chunk_masks, .. } = *operands;
    for (chunk, active) in mask.lower_chunks() {
        let address = |n: usize| {
            let chunk = if n == 0 { chunk } else { chunk & usize::from(chunk_masks[n]) };
            base.wrapping_add(offsets[n] as usize + chunk * CHUNK * B::BYTES[n])
        };
        // SAFETY: no chunk lies beyond the widest register, which the caller has room for.
        unsafe { B::chunk([address(0), address(1), address(2), address(3)], active) }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
unsafe fn avx2<B: Body>(base: *mut u8, operands: &Operands, mask: &Mask) {
    // SAFETY: the caller's promise is passed on.
    unsafe { each_chunk::<B>(base, operands, mask) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512cd,bmi1,bmi2,lzcnt,popcnt")]
unsafe fn avx512<B: Body>(base: *mut u8, operands: &Operands, mask: &Mask) {
    // SAFETY: the caller's promise is passed on.
    unsafe { each_chunk::<B>(base, operands, mask) }
}

/// None on the portable tier, for a body that needs fused multiply-add.
#[cfg_attr(target_family = "wasm", allow(unused, clippy::extra_unused_type_parameters))]
fn wide_loop<B: Body>(isa: Isa, scalar: threaded::Codes) -> Option<Loop> {
    match isa.0 {
        Tier::Portable => None,
        #[cfg(target_arch = "x86_64")]
        Tier::Avx2 => Some(Loop::of::<B>(avx2::<B>, scalar)),
        #[cfg(target_arch = "x86_64")]
        Tier::Avx512 => Some(Loop::of::<B>(avx512::<B>, scalar)),
        #[cfg(target_arch = "aarch64")]
        Tier::Neon => Some(Loop::of::<B>(each_chunk::<B>, scalar)),
    }
}

fn any_loop<B: Body>(isa: Isa) -> Loop {
    use threaded::{fastest, portable};
    wide_loop::<B>(isa, [fastest::<B, 0>, fastest::<B, 1>, fastest::<B, 2>])
        .unwrap_or(Loop::of::<B>(each_chunk::<B>, [portable::<B, 0>; 3]))
}

/// The body that applies the closure of type `F`, which captures nothing, to each lane.
struct Map<F, A, B, C, R>(std::marker::PhantomData<(F, A, B, C, R)>);

impl<F: Fn(A, B, C) -> R + Copy, A: Pod, B: Pod, C: Pod, R: Pod> Body for Map<F, A, B, C, R> {
    const BYTES: [usize; 4] = [size_of::<R>(), size_of::<A>(), size_of::<B>(), size_of::<C>()];

    #[inline(always)]
    unsafe fn chunk([result, a, b, c]: [*mut u8; 4], _active: u32) {
        const { assert!(size_of::<F>() == 0 && size_of::<(A, B, C, R)>() <= 32) };
        // SAFETY: `F` has no bytes and is `Copy`, and `ternary` was handed a value of it. The
        // chunks are in the file, any bits are valid, and all are read before any is written.
        unsafe {
            let function: F = std::mem::zeroed();
            let a = a.cast::<[A; CHUNK]>().read_unaligned();
            let b = b.cast::<[B; CHUNK]>().read_unaligned();
            let c = c.cast::<[C; CHUNK]>().read_unaligned();
            let mut results = [R::zeroed(); CHUNK];
            for lane in 0..CHUNK {
                results[lane] = function(a[lane], b[lane], c[lane]);
            }
            result.cast::<[R; CHUNK]>().write_unaligned(results);
        }
    }

    #[inline(always)]
    fn one([a, b, c]: [u64; 3]) -> u64 {
        #[inline(always)]
        fn low<T: Pod>(bits: u64) -> T {
            bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
        }
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `F` has no bytes and is `Copy`, and `ternary` was handed a value of it.
        let function: F = unsafe { std::mem::zeroed() };
        let mut bytes = [0; 8];
        bytes[..size_of::<R>()].copy_from_slice(bytemuck::bytes_of(&function(
            low(a),
            low(b),
            low(c),
        )));
        u64::from_le_bytes(bytes)
    }
}

pub(crate) fn ternary<F, A: Pod, B: Pod, C: Pod, R: Pod>(isa: Isa, _function: F) -> Loop
where
    F: Fn(A, B, C) -> R + Copy,
{
    any_loop::<Map<F, A, B, C, R>>(isa)
}

/// As [`ternary`], for a function that needs fused multiply-add in hardware.
pub(crate) fn wide<F, A: Pod, B: Pod, C: Pod, R: Pod>(isa: Isa, _function: F) -> Option<Loop>
where
    F: Fn(A, B, C) -> R + Copy,
{
    wide_loop::<Map<F, A, B, C, R>>(isa, [threaded::fastest::<Map<F, A, B, C, R>, 0>; 3])
}

pub(crate) fn binary<A: Pod, R: Pod>(isa: Isa, function: impl Fn(A, A) -> R + Copy) -> Loop {
    ternary(
        isa,
        #[inline(always)]
        move |a, b, ()| function(a, b),
    )
}

pub(crate) fn unary<A: Pod, R: Pod>(isa: Isa, function: impl Fn(A) -> R + Copy) -> Loop {
    ternary(
        isa,
        #[inline(always)]
        move |a, (), ()| function(a),
    )
}

fn copy<T: Pod>(isa: Isa) -> Loop {
    unary(isa, |a: T| a)
}

fn select<T: Pod>(isa: Isa) -> Loop {
    ternary(isa, |condition: u8, a: T, b: T| std::hint::select_unpredictable(condition != 0, a, b))
}

/// Overwrites the active lanes of a chunk.
///
/// # Safety
/// Both addresses must have a chunk of `T` behind them that no other thread uses.
#[inline(always)]
pub(crate) unsafe fn blend_chunk<T: Pod>(to: *mut u8, from: *const u8, active: u32) {
    let (to, from) = (to.cast::<[T; CHUNK]>(), from.cast::<[T; CHUNK]>());
    // SAFETY: the caller promises both chunks, and any bits are valid.
    unsafe {
        let mut lanes = from.read_unaligned();
        if active != u32::MAX {
            let old = to.read_unaligned();
            for lane in 0..CHUNK {
                let is_active = active & 1 << lane != 0;
                lanes[lane] = std::hint::select_unpredictable(is_active, lanes[lane], old[lane]);
            }
        }
        to.write_unaligned(lanes);
    }
}

struct Blend<T>(std::marker::PhantomData<T>);

impl<T: Pod> Body for Blend<T> {
    const BYTES: [usize; 4] = [size_of::<T>(), size_of::<T>(), 0, 0];

    #[inline(always)]
    unsafe fn chunk([to, from, ..]: [*mut u8; 4], active: u32) {
        // SAFETY: the caller promises both chunks, in a file that it borrows exclusively.
        unsafe { blend_chunk::<T>(to, from, active) }
    }

    #[inline(always)]
    fn one([from, ..]: [u64; 3]) -> u64 {
        from
    }
}

fn blend<T: Pod>(isa: Isa) -> Loop {
    any_loop::<Blend<T>>(isa)
}
