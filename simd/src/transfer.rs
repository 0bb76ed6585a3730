//! Moves values between registers and memory, checking bounds.
//!
//! Each lane has a 32-bit index. A row of eight lanes whose indices are consecutive, or equal, is
//! checked once and copied; other lanes go one by one. Finding the pattern at run time costs a
//! few instructions a row, and also catches what no analysis could, such as clamped coordinates.

use bytemuck::Pod;
use refcl_builtins::types::ScalarType;

use crate::compute::blend_chunk;
use crate::isa::Tier;
use crate::mask::set_bits;
use crate::{CHUNK, Isa, MAX_LANES, Mask, Region, Register, Registers};

const ROW: usize = 8;
const WHOLE_ROW: u32 = (1 << ROW) - 1;

/// Where each lane's own part of a region starts.
pub struct LaneBases {
    bases: [u32; MAX_LANES],
    highest: u32,
    /// Whether the lanes of each row have one base.
    shared_by_rows: bool,
}

impl LaneBases {
    const ZERO: Self = Self { bases: [0; MAX_LANES], highest: 0, shared_by_rows: true };

    /// For memory that all lanes share.
    #[inline(always)]
    pub fn zero() -> &'static Self {
        static SHARED: LaneBases = LaneBases::ZERO;
        &SHARED
    }

    /// Each run of `run` lanes, of `lanes` in all, starts `stride` bytes after the one before.
    pub fn new(lanes: usize, run: usize, stride: u32) -> Box<Self> {
        let mut this = Box::new(Self::ZERO);
        for (index, run) in this.bases[..lanes].chunks_mut(run).enumerate() {
            this.highest = stride.saturating_mul(index as u32);
            run.fill(this.highest);
        }
        this.shared_by_rows = run >= lanes && this.highest == 0 || run.is_multiple_of(ROW);
        this
    }
}

/// Lane `n` accesses `first + step(n) * scale + bases[n]`, where `step(n)` is its index minus
/// `lowest`, wrapping. A lane whose step is above `span` is out of bounds.
#[derive(Clone, Copy)]
pub struct Addressing<'a> {
    pub region: Region<'a>,
    pub bases: &'a LaneBases,
    pub index: Register,
    pub lowest: u32,
    pub span: u32,
    pub first: usize,
    pub scale: usize,
    /// The bytes from one component of a vector to the next.
    pub component_stride: usize,
    /// Whether a load must leave inactive lanes as they are.
    pub keep_inactive: bool,
}

/// What the loops need of an [`Addressing`], for up to four components.
struct Job<'a> {
    addressing: &'a Addressing<'a>,
    memory: *mut u8,
    indices: *const u32,
    /// For each component, its lanes and the mask of its chunk numbers.
    values: [(*mut u8, usize); 4],
    /// How far each index of a consecutive row is from the first; all zero if there is none.
    consecutive: [u32; ROW],
    use_rows: bool,
}

type Loop = unsafe fn(&Job, &Mask, &mut Mask);
type BlendLoop = unsafe fn(*mut u8, *const u8, usize, &Mask);

/// The loops for one size of element, loading or storing.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// For one, two and four components.
    loops: [Loop; 3],
    blend: BlendLoop,
    element_bytes: usize,
    stores: bool,
}

impl Transfer {
    pub fn load(isa: Isa, element: ScalarType) -> Self {
        Self::new::<false>(isa, element)
    }

    pub fn store(isa: Isa, element: ScalarType) -> Self {
        Self::new::<true>(isa, element)
    }

    fn new<const STORE: bool>(isa: Isa, element: ScalarType) -> Self {
        match element.bytes() {
            1 => Self::of::<u8, STORE>(isa),
            2 => Self::of::<u16, STORE>(isa),
            4 => Self::of::<u32, STORE>(isa),
            _ => Self::of::<u64, STORE>(isa),
        }
    }

    fn of<T: Pod, const STORE: bool>(isa: Isa) -> Self {
        macro_rules! loops {
            ($transfer:ident, $blend:ident) => {
                (
                    [$transfer::<T, 1, STORE>, $transfer::<T, 2, STORE>, $transfer::<T, 4, STORE>],
                    $blend::<T>,
                )
            };
        }
        let (loops, blend): ([Loop; 3], BlendLoop) = match isa.0 {
            Tier::Portable => loops!(transfer_portable, blend_lanes),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2 | Tier::Avx512 => loops!(transfer_avx2, blend_avx2),
        };
        Self { loops, blend, element_bytes: size_of::<T>(), stores: STORE }
    }

    /// Loads or stores the components for the lanes of `mask`, except those that are out of
    /// bounds, which it adds to `outside`. No component of a load may be in the index's register.
    #[inline]
    pub fn run(
        &self,
        registers: &mut Registers,
        addressing: &Addressing,
        components: &[Register],
        mask: &Mask,
        outside: &mut Mask,
    ) {
        let Addressing { region, bases, index, span, first, scale, component_stride, .. } =
            *addressing;
        let end = u128::from(span) * scale as u128
            + (components.len() as u128 - 1) * component_stride as u128
            + first as u128
            + u128::from(bases.highest)
            + self.element_bytes as u128;
        assert!(end <= region.len() as u128 && !index.repeats, "bounds outside their region");
        let highest = components.iter().fold(index.offset, |top, each| top.max(each.offset));
        let file = registers.base(highest);

        let bytes = self.element_bytes * components.len();
        let step = match scale {
            _ if scale == bytes => 1,
            1 => bytes as u32,
            _ if scale == self.element_bytes => components.len() as u32,
            _ => 0,
        };
        let mut done = 0;
        while done < components.len() {
            let order = (components.len() - done).min(4).ilog2() as usize;
            let piece = &components[done..done + (1 << order)];
            let step = if piece.len() == components.len() { step } else { 0 };
            let mut job = Job {
                addressing,
                memory: region.as_ptr().wrapping_add(first + done * component_stride),
                indices: file.wrapping_add(index.offset as usize).cast(),
                values: [(file, 0); 4],
                consecutive: std::array::from_fn(|lane| lane as u32 * step),
                use_rows: bases.shared_by_rows && component_stride == self.element_bytes,
            };
            for (value, register) in job.values.iter_mut().zip(piece) {
                *value =
                    (file.wrapping_add(register.offset as usize), register.chunk_mask().into());
            }
            // SAFETY: every step up to `span` stays in the region, as asserted; the registers
            // are in the file; and the processor has the loop's instruction set.
            unsafe { self.loops[order](&job, mask, outside) };
            done += piece.len();
        }
    }

    /// Loads or stores one value for each lane of `mask`, where the lanes' values lie side by
    /// side in `memory`, which has room for whole chunks.
    #[inline]
    pub fn run_side_by_side(
        &self,
        registers: &mut Registers,
        memory: &mut [u8],
        value: Register,
        mask: &Mask,
    ) {
        assert!(mask.chunk_limit() * CHUNK * self.element_bytes <= memory.len());
        let lanes = registers.base(value.offset).wrapping_add(value.offset as usize);
        let (to, from) =
            if self.stores { (memory.as_mut_ptr(), lanes) } else { (lanes, memory.as_mut_ptr()) };
        // SAFETY: both sides have room for every live chunk, and are borrowed exclusively.
        unsafe { (self.blend)(to, from, value.chunk_mask().into(), mask) }
    }
}

#[inline(always)]
unsafe fn blend_lanes<T: Pod>(to: *mut u8, from: *const u8, from_chunks: usize, mask: &Mask) {
    let bytes = CHUNK * size_of::<T>();
    for (chunk, active) in mask.chunks() {
        // SAFETY: the caller promises room for every live chunk.
        unsafe {
            blend_chunk::<T>(
                to.add(chunk * bytes),
                from.add((chunk & from_chunks) * bytes),
                active,
            );
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2")]
unsafe fn blend_avx2<T: Pod>(to: *mut u8, from: *const u8, from_chunks: usize, mask: &Mask) {
    // SAFETY: the caller's promise is passed on.
    unsafe { blend_lanes::<T>(to, from, from_chunks, mask) }
}

unsafe fn transfer_portable<T: Pod, const N: usize, const STORE: bool>(
    job: &Job,
    mask: &Mask,
    outside: &mut Mask,
) {
    let matches = |row: &[u32; ROW], distances: &[u32; ROW]| {
        (0..ROW).fold(0, |off, lane| off | row[lane].wrapping_sub(row[0]) ^ distances[lane]) == 0
    };
    // SAFETY: the caller's promise is passed on.
    unsafe { transfer::<T, N, STORE>(job, mask, outside, matches) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2")]
unsafe fn transfer_avx2<T: Pod, const N: usize, const STORE: bool>(
    job: &Job,
    mask: &Mask,
    outside: &mut Mask,
) {
    use std::arch::x86_64::*;
    let matches = |row: &[u32; ROW], distances: &[u32; ROW]| {
        let expected =
            _mm256_add_epi32(_mm256_set1_epi32(row[0] as i32), bytemuck::cast(*distances));
        _mm256_movemask_epi8(_mm256_cmpeq_epi32(expected, bytemuck::cast(*row))) == -1
    };
    // SAFETY: the caller's promise is passed on.
    unsafe { transfer::<T, N, STORE>(job, mask, outside, matches) }
}

/// `matches` tells whether a row's indices are at given distances from its first.
///
/// # Safety
/// The job must come from [`Transfer::run`], for `N` components of type `T`.
#[inline(always)]
unsafe fn transfer<T: Pod, const N: usize, const STORE: bool>(
    job: &Job,
    mask: &Mask,
    outside: &mut Mask,
    matches: impl Fn(&[u32; ROW], &[u32; ROW]) -> bool,
) {
    let Job { memory, consecutive, use_rows, .. } = *job;
    let Addressing { lowest, span, scale, component_stride, keep_inactive, .. } = *job.addressing;
    // One more than the last step at which a consecutive row may start.
    let row_limit = match consecutive[ROW - 1] {
        0 => 0,
        length => (u64::from(span) + 1).saturating_sub(length.into()),
    };
    for (chunk, active) in mask.chunks() {
        let bases = &job.addressing.bases.bases.as_chunks::<CHUNK>().0[chunk];
        // SAFETY: the index register has a chunk here, which this loop does not write.
        let indices = unsafe { &*job.indices.cast::<[[u32; ROW]; CHUNK / ROW]>().add(chunk) };
        let values: [*mut T; N] = std::array::from_fn(|component| {
            let (lanes, chunks) = job.values[component];
            lanes.cast::<T>().wrapping_add((chunk & chunks) * CHUNK)
        });
        let address = |step: u32, lane: usize| {
            memory.wrapping_add(step as usize * scale + bases[lane] as usize)
        };
        let copy_lane = |lane: usize, step: u32| {
            for (component, value) in values.into_iter().enumerate() {
                let element = address(step, lane).wrapping_add(component * component_stride);
                // SAFETY: callers pass a step within the span, and a lane of this chunk.
                unsafe { exchange::<T, STORE>(value.add(lane), element.cast()) };
            }
        };

        let mut rest = active;
        for (row, indices) in indices.iter().enumerate().filter(|_| use_rows) {
            let (lane, row_active) = (row * ROW, active >> (row * ROW) & WHOLE_ROW);
            if if STORE || keep_inactive { row_active != WHOLE_ROW } else { row_active == 0 } {
                continue;
            }
            let step = indices[0].wrapping_sub(lowest);
            let start = address(step, lane);
            if matches(indices, &consecutive) && u64::from(step) < row_limit {
                // SAFETY: the row's first and last steps are within the span.
                unsafe { copy_row::<T, N, STORE>(values, lane, start.cast()) };
            } else if !STORE && matches(indices, &[0; ROW]) && step <= span {
                for (component, value) in values.into_iter().enumerate() {
                    // SAFETY: the step is within the span, and the row is in this chunk.
                    unsafe {
                        let element = start.cast::<T>().add(component).read_unaligned();
                        value.add(lane).cast::<[T; ROW]>().write_unaligned([element; ROW]);
                    }
                }
            } else {
                continue;
            }
            rest &= !(WHOLE_ROW << lane);
        }

        if rest == 0 {
            continue;
        }
        let indices = indices.as_flattened();
        let step = |lane: usize| indices[lane].wrapping_sub(lowest);
        // A load may as well read for inactive lanes, if that spares it a branch for each.
        let dense = if STORE || keep_inactive { rest == u32::MAX } else { rest.count_ones() > 12 };
        if dense && (0..CHUNK).fold(0, |highest, lane| step(lane).max(highest)) <= span {
            (0..CHUNK).for_each(|lane| copy_lane(lane, step(lane)));
            continue;
        }
        for lane in set_bits(rest) {
            if step(lane) <= span {
                copy_lane(lane, step(lane));
            } else {
                outside.insert(chunk * CHUNK + lane);
            }
        }
    }
}

/// # Safety
/// Both pointers must have a `T` behind them.
#[inline(always)]
unsafe fn exchange<T: Pod, const STORE: bool>(register: *mut T, memory: *mut T) {
    let (to, from) = if STORE { (memory, register) } else { (register, memory) };
    // SAFETY: the caller promises both, and any bits are valid.
    unsafe { to.write_unaligned(from.read_unaligned()) }
}

/// Copies a row of lanes whose vectors lie one after another in memory.
///
/// # Safety
/// `memory` must have the whole row behind it, and each of `values` a row from `lane` on.
#[inline(always)]
unsafe fn copy_row<T: Pod, const N: usize, const STORE: bool>(
    values: [*mut T; N],
    lane: usize,
    memory: *mut [[T; N]; ROW],
) {
    let row = |component: usize| values[component].wrapping_add(lane).cast::<[T; ROW]>();
    // SAFETY: the caller promises all of these, and any bits are valid.
    unsafe {
        if STORE {
            let rows: [[T; ROW]; N] = std::array::from_fn(|each| row(each).read_unaligned());
            memory.write_unaligned(transpose(rows));
        } else {
            for (component, lanes) in transpose(memory.read_unaligned()).into_iter().enumerate() {
                row(component).write_unaligned(lanes);
            }
        }
    }
}

#[inline(always)]
fn transpose<T: Pod, const R: usize, const C: usize>(matrix: [[T; C]; R]) -> [[T; R]; C] {
    let mut transposed = [[T::zeroed(); R]; C];
    for (row, elements) in matrix.iter().enumerate() {
        for (column, &element) in elements.iter().enumerate() {
            transposed[column][row] = element;
        }
    }
    transposed
}
