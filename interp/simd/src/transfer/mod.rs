//! Moves values between registers and memory, checking bounds.
//!
//! Each lane has a 32-bit index. A chunk's indices are checked at once and turned into offsets,
//! whose [`pattern`] decides how the values are [`moves`]d. Finding it at run time also catches
//! what no analysis could, such as clamped coordinates. For indices that are used again and again,
//! an [`IndexCache`] does that work once.

mod moves;
mod pattern;
mod read_ahead;
mod transpose;

use bytemuck::Pod;
use refcl_builtins::types::ScalarType;

use self::moves::{Job, Loops, Rows};
pub use self::pattern::{IndexCache, LaneBases};
pub use self::read_ahead::ReadAhead;
use crate::{CHUNK, Isa, Mask, Region, Register, Registers};

/// Memory this large is unlikely to be in a near cache.
const STREAMED_BYTES: usize = 1 << 20;

/// Lane `n` accesses `first + step(n) * scale + bases[n]`, where `step(n)` is its index minus
/// `lowest`, wrapping. A lane whose step is above `span` is out of bounds.
#[derive(Clone, Copy)]
pub struct Addressing<'a> {
    pub region: Region<'a>,
    pub bases: &'a LaneBases,
    pub index: Register,
    /// Of the same index, scale and bases.
    pub index_cache: Option<&'a IndexCache>,
    pub lowest: u32,
    pub span: u32,
    pub first: usize,
    pub scale: u32,
    /// The bytes from one component of a vector to the next.
    pub component_stride: u32,
    /// Whether a load must leave inactive lanes as they are.
    pub keep_inactive: bool,
    /// Whether no other thread uses the region, so that a store may rewrite what it spares.
    pub is_unshared: bool,
}

/// A load into given registers, or a store from them.
#[derive(Clone, Debug)]
pub struct Transfer {
    loops: Loops,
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
        Self {
            loops: Loops::new::<T, STORE>(isa),
            components: components.into(),
            highest_register: components.iter().fold(0, |top, each| top.max(each.offset)),
            element_bytes: size_of::<T>(),
            stores: STORE,
        }
    }

    /// Loads or stores the components for the lanes of `mask`, except those that it adds to
    /// `outside`, which must be empty: they are out of bounds, over 4 GiB from the first, or at the
    /// last index. No component of a load may be in the index's register.
    #[inline(always)]
    pub fn run(
        &self,
        registers: &mut Registers,
        addressing: &Addressing,
        mask: &Mask,
        outside: &mut Mask,
        read_ahead: Option<&mut ReadAhead>,
    ) {
        let Addressing { region, bases, index, lowest, mut span, mut first, scale, .. } =
            *addressing;
        let stride = addressing.component_stride as usize;
        // Four elements are loaded faster than three, but the last index may lack the fourth.
        let widened: [Register; 4];
        let components = match self.components[..] {
            [a, b, c]
                if !self.stores
                    && stride == self.element_bytes
                    && scale as usize >= stride
                    && span > 0 =>
            {
                span -= 1;
                widened = [a, b, c, registers.spare()];
                &widened
            }
            _ => &self.components[..],
        };
        let count = components.len();
        let index_cache =
            addressing.index_cache.filter(|index_cache| index_cache.covers(mask, lowest, span));
        let furthest = match index_cache {
            Some(index_cache) => {
                first += index_cache.lowest().wrapping_sub(lowest) as usize * scale as usize;
                index_cache.furthest()
            }
            None => {
                if bases.furthest(span, scale).is_none() {
                    span = (u32::MAX - bases.highest()) / scale;
                }
                span * scale + bases.highest()
            }
        };
        let memory =
            region.part(first, furthest as usize + (count - 1) * stride + self.element_bytes);
        let file = registers.base(self.highest_register.max(index.offset));

        let mut read_ahead = read_ahead
            .filter(|_| count == 1 && bases.highest() == 0 && u32::try_from(region.len()).is_ok());
        let mut job = Job {
            first: first as u32,
            addressing,
            index_cache,
            span,
            memory: memory.as_ptr(),
            file,
            components,
            is_whole_vector: count == 1
                || count.is_power_of_two()
                    && count <= self.loops.widest
                    && stride == self.element_bytes,
            is_streamed: region.len() >= STREAMED_BYTES,
            is_upper: false,
        };
        while !job.components.is_empty() {
            let order = job.components.len().min(self.loops.widest).ilog2() as usize;
            // SAFETY: every step up to `span`, and every offset of the index cache, stays in `memory`;
            // the registers are in the file; and the processor has the loop's instruction set.
            unsafe { self.loops.transfer[order](&job, mask, outside, read_ahead.take()) };
            if mask.has_upper_chunks() {
                let upper = Job { is_upper: true, ..job };
                // SAFETY: as for the lower half.
                unsafe { self.loops.transfer[order](&upper, mask, outside, None) };
            }
            job.components = &job.components[1 << order..];
            job.memory = job.memory.wrapping_add(stride << order);
        }
    }

    /// As [`Self::run`] with much less to prepare, if the lanes move single elements in whole rows; and else
    /// says no. The lowest index of the cache is at `first`. A load may overwrite inactive lanes.
    #[inline(always)]
    pub fn run_in_rows(
        &self,
        registers: &mut Registers,
        index_cache: &IndexCache,
        (region, first): (Region, usize),
        mask: &Mask,
    ) -> bool {
        let (&[component], Some(pattern)) = (&self.components[..], index_cache.pattern_of(mask))
        else {
            return false;
        };
        let spares = || mask.lower_chunks().any(|(_, active)| active != u32::MAX);
        if index_cache.bytes() as usize != self.element_bytes || self.stores && spares() {
            return false;
        }
        let rows = Rows {
            pattern,
            live: mask.live_chunks().half(false),
            chunks: index_cache.chunks(),
            memory: region
                .part(first, index_cache.furthest() as usize + self.element_bytes)
                .as_ptr(),
            lanes: registers.base(component.offset).wrapping_add(component.offset as usize),
            chunk_mask: component.chunk_mask().into(),
            is_streamed: region.len() >= STREAMED_BYTES,
        };
        // SAFETY: the cache has the live chunks, whose offsets stay in `memory`; the register is in the
        // file; and the processor has the loop's instruction set.
        unsafe { (self.loops.rows)(&rows) };
        true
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
