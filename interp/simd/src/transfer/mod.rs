//! Moves values between registers and memory, checking bounds.
//!
//! Each lane has a 32-bit index. A chunk's indices are checked at once and turned into offsets,
//! whose [`pattern`] decides how the values are [`moves`]d. Finding it at run time also catches
//! what no analysis could, such as clamped coordinates. For indices that are used again and again,
//! an [`IndexCache`] does that work once.

mod index_cache;
mod moves;
mod pattern;
mod read_ahead;
mod transpose;

use std::cell::Cell;

use bytemuck::Pod;
use refcl_builtins::types::ScalarType;

pub use self::index_cache::IndexCache;
pub(crate) use self::index_cache::Pieces;
use self::moves::{Job, Loop, Loops, Singles};
pub use self::pattern::LaneBases;
use self::pattern::{HIGHEST_OFFSET, Scaling};
pub use self::read_ahead::ReadAhead;
use crate::mask::HALF_CHUNKS;
use crate::{CHUNK, Isa, Mask, Region, Register, Registers};

/// Memory this large is unlikely to be in a near cache.
const STREAMED_BYTES: usize = 1 << 20;
/// After this many transfers without a pattern, a route looks for one only now and then.
const PROOF_OF_DISORDER: u8 = 8;

/// Lane `n` accesses `first + step(n) * scale + bases[n]`, where `step(n)` is its index plus the bias minus
/// `lowest`, wrapping. A lane is refused if its step is above `span`, or has one of the `odd_bits`.
#[derive(Clone, Copy)]
pub struct Addressing<'a> {
    pub bases: &'a LaneBases,
    pub index: Register,
    pub lowest: u32,
    pub span: u32,
    pub odd_bits: u32,
    pub first: usize,
    pub scale: u32,
    /// The bytes from one component of a vector to the next.
    pub component_stride: u32,
    /// Whether no other thread uses the region, so that a store may rewrite what it spares.
    pub is_unshared: bool,
}

/// An [`Addressing`] whose offsets fit in 32 bits. It can serve any number of transfers.
#[derive(Clone)]
pub struct Route<'a> {
    addressing: Addressing<'a>,
    /// No step gives a higher offset.
    furthest: u32,
    /// How many transfers in a row have found no pattern, or have not looked for one.
    disorder: Cell<u8>,
}

impl<'a> Route<'a> {
    /// Steps that would lead too far from the first are refused too. None if all would.
    pub fn new(mut addressing: Addressing<'a>) -> Option<Self> {
        let Addressing { bases, span, scale, .. } = addressing;
        let room = HIGHEST_OFFSET.checked_sub(bases.highest())?;
        if u64::from(span) * u64::from(scale) > room.into() {
            addressing.span = room / scale;
        }
        Some(Self {
            addressing,
            furthest: addressing.span * scale + bases.highest(),
            disorder: Cell::new(0),
        })
    }

    #[inline(always)]
    fn scaling(&self, bias: u32, bytes: usize) -> Scaling {
        let Addressing { lowest, span, odd_bits, scale, .. } = self.addressing;
        Scaling { lowest: lowest.wrapping_sub(bias), span, odd_bits, scale, bytes: bytes as u32 }
    }

    /// The offsets of a chunk's lanes from the start of the region, if none of the `active` is refused.
    #[inline(always)]
    pub fn offsets(
        &self,
        registers: &Registers,
        bias: u32,
        (chunk, active): (usize, u32),
    ) -> Option<(usize, [u32; CHUNK])> {
        let Addressing { bases, index, first, .. } = self.addressing;
        let (indices, mut offsets) = (&registers.lanes(index).as_chunks().0[chunk], [0; CHUNK]);
        let (_, refused) =
            self.scaling(bias, 0).portable::<false>(indices, bases.of_chunk(chunk), &mut offsets);
        (refused & active == 0).then_some((first, offsets))
    }
}

/// Where the lanes of one transfer go.
#[derive(Clone, Copy)]
pub struct Trip<'a, 'r> {
    pub route: &'r Route<'r>,
    pub region: Region<'a>,
    pub bias: u32,
    /// Of the route's index, scale and bases.
    pub index_cache: Option<&'a IndexCache>,
}

impl<'a> Trip<'a, '_> {
    /// The bytes that the offsets count in, for lanes that each access `reach` bytes; and the index cache, if
    /// it has those offsets and none is refused.
    #[inline(always)]
    fn memory(&self, mask: &Mask, reach: usize) -> (Region<'a>, Option<&'a IndexCache>) {
        let (Route { addressing, furthest, .. }, scaling) =
            (self.route, self.route.scaling(self.bias, 0));
        if let Some(cache) = self.index_cache
            && let Some(step) = cache.first_step(mask, scaling)
        {
            let first = addressing.first.wrapping_add(step as usize * addressing.scale as usize);
            return (self.region.part(first, cache.furthest() as usize + reach), Some(cache));
        }
        (self.region.part(addressing.first, *furthest as usize + reach), None)
    }

    /// If elements of this size lie in pieces: the memory, with room for `reach` bytes at each offset; how they
    /// lie; and each lane's offset.
    #[inline(always)]
    pub(crate) fn in_pieces(
        &self,
        mask: &Mask,
        bytes: usize,
        reach: usize,
    ) -> Option<(Region<'a>, Pieces, &'a [u32])> {
        let pieces = self.index_cache.filter(|it| it.bytes() as usize == bytes)?.pieces()?;
        let (memory, cache) = self.memory(mask, reach);
        Some((memory, pieces, cache?.offsets().as_flattened()))
    }
}

/// A load into given registers, or a store from them.
#[derive(Clone, Debug)]
pub struct Transfer {
    loops: Loops,
    /// The one that moves all the components, if there is one.
    whole_loop: Option<Loop>,
    components: Box<[Register]>,
    highest_register: u32,
    element_bytes: usize,
    stores: bool,
}

impl Transfer {
    pub fn load(isa: Isa, element: ScalarType, components: &[Register]) -> Self {
        Self::new::<false>(isa, element, components)
    }

    pub fn store(isa: Isa, element: ScalarType, components: &[Register]) -> Self {
        Self::new::<true>(isa, element, components)
    }

    fn new<const STORE: bool>(isa: Isa, element: ScalarType, components: &[Register]) -> Self {
        match element.bytes() {
            1 => Self::of::<u8, STORE>(isa, components),
            2 => Self::of::<u16, STORE>(isa, components),
            4 => Self::of::<u32, STORE>(isa, components),
            _ => Self::of::<u64, STORE>(isa, components),
        }
    }

    fn of<T: Pod, const STORE: bool>(isa: Isa, components: &[Register]) -> Self {
        assert!((1..=16).contains(&components.len()));
        let (loops, count) = (Loops::new::<T, STORE>(isa), components.len());
        let takes_one_pass = count.is_power_of_two() && count <= loops.widest;
        Self {
            loops,
            whole_loop: takes_one_pass.then(|| loops.transfer[count.ilog2() as usize]),
            components: components.into(),
            highest_register: components.iter().fold(0, |top, each| top.max(each.offset)),
            element_bytes: size_of::<T>(),
            stores: STORE,
        }
    }

    /// Loads or stores the components for the lanes of `mask`, except those that it adds to `refused`,
    /// which must be empty. No component of a load may be in the index's register. A load may overwrite
    /// inactive lanes, unless it `keeps_inactive`.
    #[inline(always)]
    pub fn run(
        &self,
        registers: &mut Registers,
        trip: Trip,
        (mask, keeps_inactive): (&Mask, bool),
        refused: &mut Mask,
        read_ahead: Option<&mut ReadAhead>,
    ) {
        let Addressing { index, component_stride, .. } = trip.route.addressing;
        let Some(whole_loop) = self.whole_loop.filter(|_| !mask.has_upper_chunks()) else {
            return self.run_in_passes(registers, trip, (mask, keeps_inactive), refused);
        };
        let file = registers.base(self.highest_register.max(index.offset));
        let reach = (self.components.len() - 1) * component_stride as usize + self.element_bytes;
        let (memory, index_cache) = trip.memory(mask, reach);
        let (spares, disorder) = (self.stores || keeps_inactive, &trip.route.disorder);
        let mut chunks = mask.live_chunks().half(false);
        if let [component] = self.components[..] {
            let (lanes, chunk_mask) =
                (file.wrapping_add(component.offset as usize), component.chunk_mask());
            let is_streamed = trip.region.len() >= STREAMED_BYTES;
            if let Some(cache) = index_cache {
                let are_whole =
                    || !spares || mask.lower_chunks().all(|(_, active)| active == u32::MAX);
                if let Some(pieces) =
                    cache.pieces().filter(|_| cache.bytes() as usize == reach && are_whole())
                {
                    let (offsets, form) =
                        (cache.offsets().as_ptr(), (pieces, chunk_mask, is_streamed));
                    // SAFETY: as below.
                    return unsafe {
                        (self.loops.pieces)(memory.as_ptr(), offsets, lanes, chunks, form)
                    };
                }
            } else if !keeps_inactive {
                let gathers = disorder.get() >= PROOF_OF_DISORDER;
                let form = Singles { bias: trip.bias, chunk_mask, is_streamed, gathers };
                // SAFETY: as below.
                chunks = unsafe {
                    (self.loops.singles)(trip.route, memory.as_ptr(), file, lanes, mask, form)
                };
                if gathers {
                    disorder.set(disorder.get().checked_add(1).unwrap_or(PROOF_OF_DISORDER - 1));
                }
                if chunks == 0 {
                    return;
                }
            }
        }
        let job = Job {
            route: trip.route,
            region: trip.region,
            bias: trip.bias,
            index_cache,
            memory: memory.as_ptr(),
            file,
            components: &self.components,
            spares,
            chunks,
            first_chunk: 0,
        };
        // SAFETY: every step of the route, and every offset of the index cache, stays in `memory`; the cache
        // has the live chunks; the registers are in the file; and the processor has the loop's instructions.
        let has_order = unsafe { whole_loop(&job, mask, refused, read_ahead) };
        disorder.set(if has_order { 0 } else { disorder.get().saturating_add(1) });
    }

    /// Moves as many components at a time as a loop can, for one half of the mask at a time.
    fn run_in_passes(
        &self,
        registers: &mut Registers,
        trip: Trip,
        (mask, keeps_inactive): (&Mask, bool),
        refused: &mut Mask,
    ) {
        let Addressing { index, span, scale, component_stride, .. } = trip.route.addressing;
        let stride = component_stride as usize;
        let (widened, shortened): ([Register; 4], Route);
        let (components, trip) = match self.components[..] {
            // Four elements are loaded faster than three, but the last index may lack the fourth.
            [a, b, c]
                if !self.stores
                    && stride == self.element_bytes
                    && scale as usize >= stride
                    && span > 0 =>
            {
                widened = [a, b, c, registers.spare()];
                shortened = Route {
                    addressing: Addressing { span: span - 1, ..trip.route.addressing },
                    furthest: trip.route.furthest - scale,
                    disorder: Cell::new(0),
                };
                (&widened[..], Trip { route: &shortened, ..trip })
            }
            _ => (&self.components[..], trip),
        };
        let count = components.len();
        let (memory, index_cache) = trip.memory(mask, (count - 1) * stride + self.element_bytes);
        let mut job = Job {
            route: trip.route,
            region: trip.region,
            bias: trip.bias,
            index_cache,
            memory: memory.as_ptr(),
            file: registers.base(self.highest_register.max(index.offset)),
            components,
            spares: self.stores || keeps_inactive,
            chunks: mask.live_chunks().half(false),
            first_chunk: 0,
        };
        while !job.components.is_empty() {
            let order = job.components.len().min(self.loops.widest).ilog2() as usize;
            // SAFETY: as in `run`.
            unsafe { self.loops.transfer[order](&job, mask, refused, None) };
            if mask.has_upper_chunks() {
                let upper =
                    Job { chunks: mask.live_chunks().half(true), first_chunk: HALF_CHUNKS, ..job };
                // SAFETY: as for the lower half.
                unsafe { self.loops.transfer[order](&upper, mask, refused, None) };
            }
            job.components = &job.components[1 << order..];
            job.memory = job.memory.wrapping_add(stride << order);
        }
    }

    /// Loads or stores the lanes of `mask` where each component's lanes lie side by side in
    /// `memory`, which has room for whole chunks.
    #[inline]
    pub fn run_side_by_side(
        &self,
        registers: &mut Registers,
        memory: &mut [u8],
        component_stride: usize,
        mask: &Mask,
    ) {
        let file = registers.base(self.highest_register);
        for (index, component) in self.components.iter().enumerate() {
            let start = index * component_stride;
            let row =
                memory[start..start + mask.chunk_limit() * CHUNK * self.element_bytes].as_mut_ptr();
            let lanes = file.wrapping_add(component.offset as usize);
            let (to, from) = if self.stores { (row, lanes) } else { (lanes, row) };
            // SAFETY: both sides have room for every live chunk, and are borrowed exclusively.
            unsafe { (self.loops.blend)(to, from, component.chunk_mask().into(), mask) }
        }
    }
}
