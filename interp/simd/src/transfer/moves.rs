//! The loops that move a power of two of components for each lane.
//!
//! Each chunk is moved by its [`Pattern`]: as one block, a row at a time, or lane by lane. A lane that is
//! out of bounds has been given an offset that is not, so a load may read for every lane of a chunk
//! without a branch. A store never touches an inactive lane's bytes where another thread could see it.

use bytemuck::Pod;

use super::pattern::{IndexCache, Offsets, Pattern, ROW, Scaling};
use super::transpose::{PIECE, move_row};
use super::{Addressing, ReadAhead};
use crate::compute::blend_chunk;
use crate::isa::Tier;
use crate::mask::{ChunkSet, HALF_CHUNKS};
use crate::{CHUNK, Isa, Mask, Register, set_bits};

/// With more active lanes than this in a chunk, a load reads for all rather than branch for each.
const DENSE_LANES: u32 = 14;
/// How many lanes ahead consecutive memory is fetched: it will be the next batch's.
const PREFETCH_LANES: usize = 512;
const CACHE_LINE: usize = 64;

pub(super) struct Job<'a> {
    pub addressing: &'a Addressing<'a>,
    pub index_cache: Option<&'a IndexCache>,
    pub span: u32,
    /// Where offset zero of the first of `components` is.
    pub memory: *mut u8,
    /// The same as an offset in the region, for a [`ReadAhead`].
    pub first: u32,
    pub file: *mut u8,
    pub components: &'a [Register],
    /// Whether one loop moves all of a lane's bytes, and they lie side by side.
    pub is_whole_vector: bool,
    pub is_streamed: bool,
    /// Which half of the mask to move.
    pub is_upper: bool,
}

/// Single elements, in whole chunks that all have one pattern.
pub(super) struct Rows<'a> {
    pub pattern: Pattern,
    /// A bit for each chunk.
    pub live: u64,
    pub chunks: &'a [(Offsets, Pattern)],
    pub memory: *mut u8,
    pub lanes: *mut u8,
    pub chunk_mask: usize,
    pub is_streamed: bool,
}

type Loop = unsafe fn(&Job, &Mask, &mut Mask, Option<&mut ReadAhead>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Loops {
    /// By the logarithm of the number of components, up to `widest`.
    pub transfer: [Loop; 5],
    pub widest: usize,
    pub rows: unsafe fn(&Rows),
    pub blend: unsafe fn(*mut u8, *const u8, usize, &Mask),
}

impl Loops {
    pub fn new<T: Pod, const STORE: bool>(isa: Isa) -> Self {
        macro_rules! loops {
            ($transfer:ident, $rows:ident, $blend:ident) => {
                Self {
                    transfer: [
                        $transfer::<T, 1, STORE>,
                        $transfer::<T, 2, STORE>,
                        $transfer::<T, 4, STORE>,
                        if size_of::<T>() == 1 {
                            $transfer::<u8, 8, STORE>
                        } else {
                            $transfer::<u16, 8, STORE>
                        },
                        $transfer::<u8, 16, STORE>,
                    ],
                    widest: (PIECE / size_of::<T>()).max(4),
                    rows: $rows::<T, STORE>,
                    blend: $blend::<T>,
                }
            };
        }
        match isa.0 {
            Tier::Portable => loops!(transfer_portable, rows, blend_lanes),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2 | Tier::Avx512 => loops!(transfer_avx2, rows_avx2, blend_avx2),
        }
    }
}

/// # Safety
/// The live chunks must have offsets that are in bounds and have the pattern, and room in the register.
#[inline(always)]
unsafe fn rows<T: Pod, const STORE: bool>(rows: &Rows) {
    let Rows { live, chunks, memory, lanes, chunk_mask, is_streamed, .. } = *rows;
    macro_rules! each_chunk {
        ($pattern:expr) => {
            for chunk in ChunkSet::bits(live) {
                let first = if STORE { chunk & chunk_mask } else { chunk } * CHUNK;
                let values = [lanes.cast::<T>().wrapping_add(first)];
                let mover = Mover::<T, 1, STORE> { memory, component_stride: 0, values };
                // SAFETY: as the caller promises.
                unsafe { mover.by_pattern($pattern, &chunks.get_unchecked(chunk).0, is_streamed) };
            }
        };
    }
    match rows.pattern {
        Pattern::Consecutive => each_chunk!(Pattern::Consecutive),
        Pattern::ConsecutiveRows => each_chunk!(Pattern::ConsecutiveRows),
        _ => each_chunk!(Pattern::EqualRows),
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2")]
unsafe fn rows_avx2<T: Pod, const STORE: bool>(job: &Rows) {
    // SAFETY: the caller's promise is passed on.
    unsafe { rows::<T, STORE>(job) }
}

#[inline(always)]
unsafe fn blend_lanes<T: Pod>(to: *mut u8, from: *const u8, from_chunks: usize, mask: &Mask) {
    let bytes = CHUNK * size_of::<T>();
    for (chunk, active) in mask.chunks() {
        // SAFETY: the caller promises room for every live chunk.
        unsafe {
            blend_chunk::<T>(to.add(chunk * bytes), from.add((chunk & from_chunks) * bytes), active)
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
    read_ahead: Option<&mut ReadAhead>,
) {
    // SAFETY: the caller's promise is passed on.
    unsafe { transfer::<T, N, STORE>(job, mask, outside, read_ahead, Scaling::portable) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
unsafe fn transfer_avx2<T: Pod, const N: usize, const STORE: bool>(
    job: &Job,
    mask: &Mask,
    outside: &mut Mask,
    read_ahead: Option<&mut ReadAhead>,
) {
    // SAFETY: the caller's promise is passed on, and includes AVX2.
    unsafe {
        transfer::<T, N, STORE>(
            job,
            mask,
            outside,
            read_ahead,
            #[inline(always)]
            |scaling, indices, bases, offsets| scaling.avx2(indices, bases, offsets),
        )
    }
}

/// # Safety
/// The job must come from [`super::Transfer::run`], and have `N` components of type `T` left.
#[inline(always)]
unsafe fn transfer<T: Pod, const N: usize, const STORE: bool>(
    job: &Job,
    mask: &Mask,
    outside: &mut Mask,
    read_ahead: Option<&mut ReadAhead>,
    analyse: impl Fn(Scaling, &Offsets, &Offsets, &mut Offsets) -> (Pattern, u32),
) {
    let Job { memory, file, span, is_whole_vector, is_streamed, .. } = *job;
    let Addressing {
        bases,
        index,
        lowest,
        scale,
        component_stride,
        keep_inactive,
        is_unshared,
        ..
    } = *job.addressing;
    let registers: [Register; N] = std::array::from_fn(|component| job.components[component]);
    let bytes = (N * size_of::<T>()) as u32;
    let at = |chunk: usize| Mover::<T, N, STORE> {
        memory,
        component_stride: component_stride as usize,
        values: std::array::from_fn(|n| {
            let lanes = file.wrapping_add(registers[n].offset as usize).cast::<T>();
            lanes.wrapping_add(
                if STORE { chunk & usize::from(registers[n].chunk_mask()) } else { chunk } * CHUNK,
            )
        }),
    };
    let spares = STORE || keep_inactive;
    let mut read_ahead = read_ahead.filter(|_| N == 1 && !spares);

    let first_chunk = usize::from(job.is_upper) * HALF_CHUNKS;

    // Rows of vectors, and lanes that nothing is masked in, get the tightest loop.
    let mut rest = mask.live_chunks().half(job.is_upper);
    let cached = job
        .index_cache
        .map(|index_cache| (index_cache.chunks(), is_whole_vector && index_cache.bytes() == bytes));
    if let Some((chunks, true)) = cached {
        for bit in ChunkSet::bits(std::mem::take(&mut rest)) {
            let (chunk, active) = (first_chunk | bit, mask.word(first_chunk | bit));
            let (offsets, pattern) = &chunks[chunk];
            // SAFETY: every offset of the index cache is in bounds, and has this pattern.
            let is_done = (!spares || active == u32::MAX)
                && unsafe { at(chunk).by_pattern(*pattern, offsets, is_streamed) };
            rest |= u64::from(!is_done) << bit;
        }
    }

    let mut found = [0; CHUNK];
    for bit in ChunkSet::bits(rest) {
        let chunk = first_chunk | bit;
        let (mut active, mover) = (mask.word(chunk), at(chunk));
        // SAFETY: the index register has a chunk here, which this loop does not write.
        let indices = unsafe { &*file.add(index.offset as usize).cast::<Offsets>().add(chunk) };
        let (offsets, pattern) = match cached {
            Some((chunks, true)) => (&chunks[chunk].0, chunks[chunk].1),
            Some((chunks, false)) => (&chunks[chunk].0, Pattern::Scattered),
            None => {
                let scaling = Scaling { lowest, span, scale, bytes };
                if let Some(ahead) = &mut read_ahead
                    && let Some(elements) = ahead.recall::<T>(chunk, job.first, scaling, indices)
                {
                    // SAFETY: both sides are a whole chunk, and only one is in the register file.
                    unsafe { mover.values[0].copy_from_nonoverlapping(elements.as_ptr(), CHUNK) };
                    continue;
                }
                let (pattern, astray) =
                    analyse(scaling, indices, bases.of_chunk(chunk), &mut found);
                if active & astray != 0 {
                    outside.set_word(chunk, active & astray);
                    active &= !astray;
                }
                (&found, if is_whole_vector { pattern } else { Pattern::Scattered })
            }
        };
        if let (Pattern::Scattered, Some(ahead)) = (pattern, &mut read_ahead)
            && let Some(elements) =
                ahead.chunk::<T>((chunk, active), job.addressing.region, job.first, offsets)
        {
            // SAFETY: both sides are a whole chunk, and only one is in the register file.
            unsafe { mover.values[0].copy_from_nonoverlapping(elements.as_ptr(), CHUNK) };
            continue;
        }
        let takes_all = if spares {
            active == u32::MAX
        } else {
            pattern != Pattern::Scattered || active.count_ones() > DENSE_LANES
        };
        // SAFETY: every offset is in bounds, and has this pattern. The blend
        // rewrites inactive lanes' bytes only where no other thread can be using them.
        unsafe {
            match pattern {
                _ if takes_all => {
                    if !mover.by_pattern(pattern, offsets, is_streamed) {
                        mover.scattered(offsets);
                    }
                }
                Pattern::Consecutive if STORE && N == 1 && is_unshared => {
                    blend_chunk::<T>(
                        memory.add(offsets[0] as usize),
                        mover.values[0].cast(),
                        active,
                    );
                }
                _ => set_bits(active).for_each(|lane| mover.lane(lane, offsets[lane])),
            }
        }
    }
}

/// Moves lanes of one chunk. Its methods need offsets that are in bounds.
struct Mover<T, const N: usize, const STORE: bool> {
    memory: *mut u8,
    component_stride: usize,
    /// The chunk in each component's register.
    values: [*mut T; N],
}

impl<T: Pod, const N: usize, const STORE: bool> Mover<T, N, STORE> {
    /// Moves the whole chunk, if its pattern helps.
    #[inline(always)]
    unsafe fn by_pattern(&self, pattern: Pattern, offsets: &Offsets, is_streamed: bool) -> bool {
        let vector = |offset: u32| self.memory.wrapping_add(offset as usize).cast::<[T; N]>();
        // SAFETY: the pattern says that these are the lanes' own places, which are in bounds.
        unsafe {
            match pattern {
                Pattern::Consecutive => {
                    let first = vector(offsets[0]);
                    for row in 0..CHUNK / ROW {
                        self.row(row * ROW, first.add(row * ROW).cast());
                    }
                    for line in 0..if is_streamed {
                        size_of::<[[T; N]; CHUNK]>().div_ceil(CACHE_LINE)
                    } else {
                        0
                    } {
                        prefetch(
                            first
                                .wrapping_add(PREFETCH_LANES)
                                .cast::<u8>()
                                .wrapping_add(line * CACHE_LINE),
                        );
                    }
                }
                Pattern::ConsecutiveRows => {
                    for row in 0..CHUNK / ROW {
                        self.row(row * ROW, vector(offsets[row * ROW]).cast());
                    }
                }
                // The last lane's value is the one that stays.
                Pattern::EqualRows if STORE => {
                    (ROW - 1..CHUNK).step_by(ROW).for_each(|lane| self.lane(lane, offsets[lane]));
                }
                Pattern::EqualRows => {
                    for row in 0..CHUNK / ROW {
                        let elements = vector(offsets[row * ROW]).read_unaligned();
                        for (value, element) in self.values.into_iter().zip(elements) {
                            value.add(row * ROW).cast::<[T; ROW]>().write_unaligned([element; ROW]);
                        }
                    }
                }
                Pattern::Scattered => return false,
            }
        }
        true
    }

    #[inline(always)]
    unsafe fn scattered(&self, offsets: &Offsets) {
        for (row, offsets) in offsets.as_chunks::<ROW>().0.iter().enumerate() {
            let vector =
                |lane: usize| self.memory.wrapping_add(offsets[lane] as usize).cast::<[T; N]>();
            // SAFETY: the caller promises that every lane is in bounds.
            unsafe {
                if N == 1 || self.component_stride != size_of::<T>() {
                    (0..ROW).for_each(|lane| self.lane(row * ROW + lane, offsets[lane]));
                } else if STORE {
                    let mut vectors = [[T::zeroed(); N]; ROW];
                    self.row(row * ROW, &raw mut vectors);
                    (0..ROW).for_each(|lane| vector(lane).write_unaligned(vectors[lane]));
                } else {
                    let mut vectors = std::array::from_fn(|lane| vector(lane).read_unaligned());
                    self.row(row * ROW, &raw mut vectors);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn lane(&self, lane: usize, offset: u32) {
        for (component, value) in self.values.into_iter().enumerate() {
            let element = self
                .memory
                .wrapping_add(offset as usize + component * self.component_stride)
                .cast::<T>();
            let value = value.wrapping_add(lane);
            let (to, from) = if STORE { (element, value) } else { (value, element) };
            // SAFETY: the caller promises the offset, the lane is in the chunk, and any bits are valid.
            unsafe { to.write_unaligned(from.read_unaligned()) }
        }
    }

    /// Moves the row that starts at `lane`, whose vectors lie one after another at `vectors`.
    #[inline(always)]
    unsafe fn row(&self, lane: usize, vectors: *mut [[T; N]; ROW]) {
        let mut components = self.values;
        components.iter_mut().for_each(|lanes| *lanes = lanes.wrapping_add(lane));
        // SAFETY: the caller promises the vectors, the row is in the chunk, and any bits are valid.
        unsafe { move_row::<T, N, STORE>(vectors, components) }
    }
}

#[inline(always)]
pub(super) fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
