//! The loops that move a power of two of components for each lane.
//!
//! Each chunk is moved by its [`Pattern`]: as one block, a row at a time, or lane by lane. A lane that is
//! out of bounds has been given an offset that is not, so a load may read for every lane of a chunk
//! without a branch. A store never touches an inactive lane's bytes where another thread could see it.

use bytemuck::Pod;

use super::pattern::{ALL_ROWS, Findings, Offsets, Pattern, ROW, Scaling};
use super::transpose::{PIECE, move_row};
use super::{Addressing, IndexCache, Pieces, ReadAhead, Route, STREAMED_BYTES};
use crate::compute::blend_chunk;
use crate::isa::Tier;
use crate::mask::ChunkSet;
use crate::{CHUNK, Isa, Mask, NARROW_LANES, Region, Register, set_bits};

/// Up to this many active lanes in a chunk are moved faster than its pattern is found.
const FEW_LANES: u32 = 5;
/// With more active lanes than this in a chunk, a load reads for all rather than branch for each.
const DENSE_LANES: u32 = 14;
/// How many lanes ahead consecutive memory is fetched: it will be the next batch's.
const PREFETCH_LANES: usize = NARROW_LANES;
const CACHE_LINE: usize = 64;

pub(super) struct Job<'a> {
    pub route: &'a Route<'a>,
    pub region: Region<'a>,
    pub bias: u32,
    pub index_cache: Option<&'a IndexCache>,
    /// Where offset zero of the first of `components` is.
    pub memory: *mut u8,
    pub file: *mut u8,
    pub components: &'a [Register],
    /// Whether inactive lanes must be left as they are.
    pub spares: bool,
    /// A bit for each chunk to move, from `first_chunk` on.
    pub chunks: u64,
    pub first_chunk: usize,
}

/// Says whether it found any order among the lanes.
pub(super) type Loop = unsafe fn(&Job, &Mask, &mut Mask, Option<&mut ReadAhead>) -> bool;

/// What the loop for single elements needs besides its addresses. It fits a machine register.
#[derive(Clone, Copy)]
pub(super) struct Singles {
    pub bias: u32,
    pub chunk_mask: u8,
    pub is_streamed: bool,
    /// Whether to move a chunk that is no block lane by lane, rather than leave it.
    pub gathers: bool,
}

/// How the lanes lie, the register's chunk mask, and whether the memory is streamed.
type PiecesForm = (Pieces, u8, bool);

#[derive(Clone, Copy, Debug)]
pub(super) struct Loops {
    /// By the logarithm of the number of components, up to `widest`.
    pub transfer: [Loop; 5],
    pub widest: usize,
    pub singles: unsafe fn(&Route, *mut u8, *mut u8, *mut u8, &Mask, Singles) -> u64,
    pub pieces: unsafe fn(*mut u8, *const Offsets, *mut u8, u64, PiecesForm),
    pub blend: unsafe fn(*mut u8, *const u8, usize, &Mask),
}

impl Loops {
    pub fn new<T: Pod, const STORE: bool>(isa: Isa) -> Self {
        macro_rules! loops {
            ($chunks:ident, $rows:ident) => {
                Self {
                    transfer: [
                        $rows::transfer::<T, 1, STORE>,
                        $rows::transfer::<T, 2, STORE>,
                        $rows::transfer::<T, 4, STORE>,
                        if size_of::<T>() == 1 {
                            $rows::transfer::<u8, 8, STORE>
                        } else {
                            $rows::transfer::<u16, 8, STORE>
                        },
                        $rows::transfer::<u8, 16, STORE>,
                    ],
                    widest: (PIECE / size_of::<T>()).max(4),
                    singles: $chunks::singles::<T, STORE>,
                    pieces: $chunks::pieces::<T, STORE>,
                    blend: $chunks::blend::<T>,
                }
            };
        }
        match isa.0 {
            Tier::Portable => loops!(portable, portable),
            #[cfg(target_arch = "x86_64")]
            Tier::Avx2 => loops!(avx2, avx2),
            // Rows gain nothing from instructions that are wider than they are.
            #[cfg(target_arch = "x86_64")]
            Tier::Avx512 => loops!(avx512, avx2),
            #[cfg(target_arch = "aarch64")]
            Tier::Neon => loops!(portable, portable),
        }
    }
}

/// Defines a module with the loops for one instruction set, which has a method of [`Scaling`] by its name.
macro_rules! compiled_for {
    ($module:ident $(, $features:literal)?) => {
        mod $module {
            use super::*;

            #[allow(dead_code)]
            $(#[target_feature(enable = $features)])?
            pub unsafe fn transfer<T: Pod, const N: usize, const STORE: bool>(
                job: &Job,
                mask: &Mask,
                refused: &mut Mask,
                read_ahead: Option<&mut ReadAhead>,
            ) -> bool {
                // SAFETY: the caller's promise is passed on, and includes the instruction set.
                unsafe {
                    super::transfer::<T, N, STORE>(
                        job,
                        mask,
                        refused,
                        read_ahead,
                        #[inline(always)]
                        |scaling, indices, bases, offsets| scaling.$module::<true>(indices, bases, offsets),
                    )
                }
            }

            $(#[target_feature(enable = $features)])?
            pub unsafe fn singles<T: Pod, const STORE: bool>(
                route: &Route,
                memory: *mut u8,
                file: *mut u8,
                lanes: *mut u8,
                mask: &Mask,
                form: Singles,
            ) -> u64 {
                // SAFETY: the caller's promise is passed on, and includes the instruction set.
                unsafe {
                    super::singles::<T, STORE>(
                        route,
                        [memory, file, lanes],
                        mask,
                        form,
                        #[inline(always)]
                        |scaling, indices, bases, offsets| scaling.$module::<false>(indices, bases, offsets),
                    )
                }
            }

            $(#[target_feature(enable = $features)])?
            pub unsafe fn pieces<T: Pod, const STORE: bool>(
                memory: *mut u8,
                offsets: *const Offsets,
                lanes: *mut u8,
                live: u64,
                form: PiecesForm,
            ) {
                // SAFETY: the caller's promise is passed on.
                unsafe { super::pieces::<T, STORE>(memory, offsets, lanes, live, form) }
            }

            $(#[target_feature(enable = $features)])?
            pub unsafe fn blend<T: Pod>(to: *mut u8, from: *const u8, chunks: usize, mask: &Mask) {
                // SAFETY: the caller's promise is passed on.
                unsafe { blend_lanes::<T>(to, from, chunks, mask) }
            }
        }
    };
}

compiled_for!(portable);
#[cfg(target_arch = "x86_64")]
compiled_for!(avx2, "avx2,bmi1,bmi2,lzcnt,popcnt");
#[cfg(target_arch = "x86_64")]
compiled_for!(avx512, "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt");

/// Moves single elements, in the whole chunks that `live` has a bit for.
///
/// # Safety
/// Those chunks must have offsets that are in bounds and lie in such pieces, and room in the register.
#[inline(always)]
unsafe fn pieces<T: Pod, const STORE: bool>(
    memory: *mut u8,
    offsets: *const Offsets,
    lanes: *mut u8,
    live: u64,
    (pieces, chunk_mask, is_streamed): PiecesForm,
) {
    macro_rules! each_piece {
        ($method:ident, $lanes:expr) => {
            for chunk in ChunkSet::bits(live) {
                let first = if STORE { chunk & usize::from(chunk_mask) } else { chunk } * CHUNK;
                let values = [lanes.cast::<T>().wrapping_add(first)];
                let mover = Mover::<T, 1, STORE> { memory, component_stride: 0, values };
                // SAFETY: as the caller promises.
                unsafe {
                    let offsets = &*offsets.add(chunk);
                    for lane in (0..CHUNK / $lanes).map(|piece| piece * $lanes) {
                        mover.$method::<{ $lanes }>(lane, offsets[lane]);
                    }
                    if $lanes == CHUNK && pieces.are_runs && is_streamed {
                        mover.fetch_ahead(offsets[0]);
                    }
                }
            }
        };
    }
    match (pieces.are_runs, usize::from(pieces.lanes)) {
        (true, CHUNK) => each_piece!(run, CHUNK),
        (true, ROW) => each_piece!(run, ROW),
        (true, _) => each_piece!(run, 2 * ROW),
        (false, ROW) => each_piece!(same, ROW),
        (false, _) => each_piece!(same, 2 * ROW),
    }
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

/// Moves single elements in the chunks that need little thought, and gives a bit for each of the others. With so
/// few cases, it is much quicker to start than [`transfer`]. A load may overwrite inactive lanes.
///
/// # Safety
/// Every step of the route must stay in `memory`, and the index and the lanes must be registers of the file.
#[inline(always)]
unsafe fn singles<T: Pod, const STORE: bool>(
    route: &Route,
    [memory, file, lanes]: [*mut u8; 3],
    mask: &Mask,
    form: Singles,
    analyse: impl Fn(Scaling, &Offsets, &Offsets, &mut Offsets) -> Findings,
) -> u64 {
    let (scaling, mut left) = (route.scaling(form.bias, size_of::<T>()), 0);
    for (chunk, active) in mask.lower_chunks() {
        let first = if STORE { chunk & usize::from(form.chunk_mask) } else { chunk } * CHUNK;
        let values = [lanes.cast::<T>().wrapping_add(first)];
        let (mover, mut offsets) =
            (Mover::<T, 1, STORE> { memory, component_stride: 0, values }, [0; CHUNK]);
        // SAFETY: the index register has a chunk here, which this loop does not write, and the offsets that
        // are found are in bounds.
        unsafe {
            let indices =
                &*file.add(route.addressing.index.offset as usize).cast::<Offsets>().add(chunk);
            let (pattern, refused) =
                analyse(scaling, indices, route.addressing.bases.of_chunk(chunk), &mut offsets);
            // The compiler would otherwise use the processor's gathers, which are slower.
            let offset = |lane: usize| (&raw const offsets[lane]).read_volatile();
            let count = active.count_ones();
            if refused & active != 0 {
                left |= 1 << chunk;
            } else if pattern.is_block && (!STORE || active == u32::MAX) {
                mover.run::<CHUNK>(0, offset(0));
                if form.is_streamed {
                    mover.fetch_ahead(offset(0));
                }
            } else if !form.gathers && count > FEW_LANES {
                left |= 1 << chunk;
            } else if count > if STORE { CHUNK as u32 - 1 } else { DENSE_LANES } {
                for lane in 0..CHUNK {
                    mover.lane(lane, offset(lane));
                }
            } else {
                for lane in set_bits(active) {
                    mover.lane(lane, offset(lane));
                }
            }
        }
    }
    left
}

/// # Safety
/// The job must come from [`super::Transfer::run`], and have `N` components of type `T` left.
#[inline(always)]
unsafe fn transfer<T: Pod, const N: usize, const STORE: bool>(
    job: &Job,
    mask: &Mask,
    refused: &mut Mask,
    mut read_ahead: Option<&mut ReadAhead>,
    analyse: impl Fn(Scaling, &Offsets, &Offsets, &mut Offsets) -> Findings,
) -> bool {
    let (memory, file, spares) = (job.memory, job.file, STORE || job.spares);
    let Addressing { bases, index, component_stride, .. } = job.route.addressing;
    let registers: [Register; N] = std::array::from_fn(|component| job.components[component]);
    let bytes = N * size_of::<T>();
    let (mut found, mut has_order) = ([0; CHUNK], false);
    if N > 1 || spares {
        read_ahead = None;
    }
    for bit in ChunkSet::bits(job.chunks) {
        let chunk = job.first_chunk | bit;
        let mut active = mask.word(chunk);
        let mover = Mover::<T, N, STORE> {
            memory,
            component_stride: component_stride as usize,
            values: std::array::from_fn(|n| {
                let chunk =
                    if STORE { chunk & usize::from(registers[n].chunk_mask()) } else { chunk };
                file.wrapping_add(registers[n].offset as usize)
                    .cast::<T>()
                    .wrapping_add(chunk * CHUNK)
            }),
        };
        // SAFETY: the index register has a chunk here, which this loop does not write.
        let indices = unsafe { &*file.add(index.offset as usize).cast::<Offsets>().add(chunk) };
        let scaling = job.route.scaling(job.bias, bytes);
        let (offsets, mut pattern) = match job.index_cache {
            Some(cache) if cache.bytes() as usize == bytes => {
                (&cache.offsets()[chunk], cache.pattern(chunk))
            }
            Some(cache) => (&cache.offsets()[chunk], Pattern::SCATTERED),
            None => {
                if let Some(ahead) = &mut read_ahead
                    && let Some(elements) =
                        ahead.recall::<T>(chunk, job.position(), scaling, indices)
                {
                    // SAFETY: both sides are a whole chunk, and only one is in the register file.
                    unsafe { mover.values[0].copy_from_nonoverlapping(elements.as_ptr(), CHUNK) };
                    has_order = true;
                    continue;
                }
                let (pattern, astray) =
                    analyse(scaling, indices, bases.of_chunk(chunk), &mut found);
                if active & astray != 0 {
                    refused.set_word(chunk, active & astray);
                    active &= !astray;
                }
                (&found, pattern)
            }
        };
        if N > 1 && component_stride as usize != size_of::<T>() {
            pattern = Pattern::SCATTERED;
        }
        if pattern.is_scattered()
            && let Some(ahead) = &mut read_ahead
            && let Some(elements) =
                ahead.chunk::<T>((chunk, active), job.region, job.position(), offsets)
        {
            // SAFETY: both sides are a whole chunk, and only one is in the register file.
            unsafe { mover.values[0].copy_from_nonoverlapping(elements.as_ptr(), CHUNK) };
            has_order = true;
            continue;
        }
        has_order |= (pattern.runs | pattern.same) & active != 0
            || read_ahead.as_ref().is_some_and(|it| it.is_walking(chunk));
        // SAFETY: every offset is in bounds, and has this pattern. The blend rewrites inactive lanes' bytes
        // only where no other thread can be using them.
        unsafe {
            if pattern.is_block && (!spares || active == u32::MAX) {
                mover.run::<CHUNK>(0, offsets[0]);
                if job.region.len() >= STREAMED_BYTES {
                    mover.fetch_ahead(offsets[0]);
                }
            } else if pattern.is_block && STORE && N == 1 && job.route.addressing.is_unshared {
                blend_chunk::<T>(memory.add(offsets[0] as usize), mover.values[0].cast(), active);
            } else {
                mover.by_rows(pattern, offsets, active, spares);
            }
        }
    }
    has_order
}

impl Job<'_> {
    /// How far into the region offset zero is, for a [`ReadAhead`].
    #[inline(always)]
    fn position(&self) -> u32 {
        self.memory.addr().wrapping_sub(self.region.as_ptr().addr()) as u32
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
    /// Moves each row that has an active lane, in the best way that its pattern allows.
    #[inline(always)]
    unsafe fn by_rows(&self, pattern: Pattern, offsets: &Offsets, active: u32, spares: bool) {
        let is_sparse = || 2 * active.count_ones() + active.leading_zeros() < CHUNK as u32;
        // SAFETY: the pattern says that these are the lanes' own places, which are in bounds.
        unsafe {
            if active == u32::MAX && pattern.runs == ALL_ROWS {
                return (0..CHUNK / ROW)
                    .for_each(|row| self.run::<ROW>(row * ROW, offsets[row * ROW]));
            }
            if active == u32::MAX && pattern.is_scattered() {
                for (row, offsets) in offsets.as_chunks::<ROW>().0.iter().enumerate() {
                    self.scattered(row * ROW, offsets);
                }
                return;
            }
            if active != u32::MAX
                && if spares { pattern.runs == 0 } else { pattern.is_scattered() && is_sparse() }
            {
                return set_bits(active).for_each(|lane| self.lane(lane, offsets[lane]));
            }
            for (row, offsets) in offsets.as_chunks::<ROW>().0.iter().enumerate() {
                let first = row * ROW;
                let lanes = active >> first & 0xFF;
                if lanes == 0 || spares && lanes != 0xFF {
                    set_bits(lanes).for_each(|lane| self.lane(first + lane, offsets[lane % ROW]));
                } else if pattern.runs >> first & 1 != 0 {
                    self.run::<ROW>(first, offsets[0]);
                } else if pattern.same >> first & 1 != 0 {
                    self.same::<ROW>(first, offsets[0]);
                } else {
                    self.scattered(first, offsets);
                }
            }
        }
    }

    /// Moves the `LANES` lanes from `first` on, whose vectors lie one after another from `offset` on.
    #[inline(always)]
    unsafe fn run<const LANES: usize>(&self, first: usize, offset: u32) {
        let vectors = self.memory.wrapping_add(offset as usize).cast::<[T; N]>();
        // SAFETY: the caller promises the vectors, the lanes are in the chunk, and any bits are valid.
        unsafe {
            if N == 1 {
                let (memory, lanes) =
                    (vectors.cast::<[T; LANES]>(), self.values[0].add(first).cast::<[T; LANES]>());
                let (to, from) = if STORE { (memory, lanes) } else { (lanes, memory) };
                let (to, from, bytes) =
                    (to.cast::<u8>(), from.cast::<u8>(), size_of::<[T; LANES]>());
                // Line after line, which processors stream faster than the order that the compiler picks.
                for start in (0..bytes.div_ceil(CACHE_LINE)).map(|line| line * CACHE_LINE) {
                    to.add(start).copy_from_nonoverlapping(from.add(start), bytes.min(CACHE_LINE));
                }
                return;
            }
            for row in 0..LANES / ROW {
                self.row(first + row * ROW, vectors.add(row * ROW).cast());
            }
        }
    }

    /// Moves the `LANES` lanes from `first` on, which are all at `offset`.
    #[inline(always)]
    unsafe fn same<const LANES: usize>(&self, first: usize, offset: u32) {
        // SAFETY: the caller promises the vector, the lanes are in the chunk, and any bits are valid.
        unsafe {
            // The last lane's value is the one that stays.
            if STORE {
                return self.lane(first + LANES - 1, offset);
            }
            let elements = self.memory.add(offset as usize).cast::<[T; N]>().read_unaligned();
            for (value, element) in self.values.into_iter().zip(elements) {
                value.add(first).cast::<[T; LANES]>().write_unaligned([element; LANES]);
            }
        }
    }

    /// Moves the row that starts at lane `first`.
    #[inline(always)]
    unsafe fn scattered(&self, first: usize, offsets: &[u32; ROW]) {
        let vector =
            |lane: usize| self.memory.wrapping_add(offsets[lane] as usize).cast::<[T; N]>();
        // SAFETY: the caller promises that every lane is in bounds.
        unsafe {
            if N > 1 && self.component_stride != size_of::<T>() {
                (0..ROW).for_each(|lane| self.lane(first + lane, offsets[lane]));
            } else if STORE {
                let mut vectors = [[T::zeroed(); N]; ROW];
                self.row(first, &raw mut vectors);
                (0..ROW).for_each(|lane| vector(lane).write_unaligned(vectors[lane]));
            } else {
                let mut vectors = std::array::from_fn(|lane| vector(lane).read_unaligned());
                self.row(first, &raw mut vectors);
            }
        }
    }

    /// For a chunk that is one run from `offset` on.
    #[inline(always)]
    fn fetch_ahead(&self, offset: u32) {
        let later = offset as usize + PREFETCH_LANES * size_of::<[T; N]>();
        for line in 0..size_of::<[[T; N]; CHUNK]>().div_ceil(CACHE_LINE) {
            prefetch(self.memory.wrapping_add(later + line * CACHE_LINE));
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
