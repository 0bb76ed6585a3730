//! Turns the indices of a chunk into offsets, and finds the pattern in them.
//!
//! A lane's *step* is its index less the lowest that is in bounds, wrapping, so one unsigned comparison
//! with the span checks both ends. Steps are clamped to the span before they are scaled, which makes
//! every offset safe to use whatever the indices were.

use crate::mask::ChunkSet;
use crate::registers::low_bits;
use crate::{CHUNK, MAX_LANES, Mask, Register, Registers};

pub(super) const ROW: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    /// Each lane's bytes follow those of the lane before.
    Consecutive,
    /// The same within each row.
    ConsecutiveRows,
    /// The lanes of each row have one offset.
    EqualRows,
    Scattered,
}

pub(super) type Offsets = [u32; CHUNK];

/// Where each lane's own part of a region starts.
pub struct LaneBases {
    bases: [u32; MAX_LANES],
    highest: u32,
}

impl LaneBases {
    const ZERO: Self = Self { bases: [0; MAX_LANES], highest: 0 };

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
        this
    }

    #[inline(always)]
    pub fn of_chunk(&self, chunk: usize) -> &[u32; CHUNK] {
        &self.bases.as_chunks().0[chunk]
    }

    #[inline(always)]
    pub(super) fn highest(&self) -> u32 {
        self.highest
    }

    /// The highest offset that steps up to `span` can give, if it fits.
    #[inline(always)]
    pub(super) fn furthest(&self, span: u32, scale: u32) -> Option<u32> {
        span.checked_mul(scale)?.checked_add(self.highest)
    }
}

/// How indices become offsets, and how many bytes each lane accesses.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub lowest: u32,
    pub span: u32,
    pub scale: u32,
    pub bytes: u32,
}

impl Scaling {
    /// Also gives a bit for each lane that is out of bounds, whose offset is then one that is not.
    #[inline(always)]
    pub fn portable(
        self,
        indices: &Offsets,
        bases: &Offsets,
        offsets: &mut Offsets,
    ) -> (Pattern, u32) {
        let mut highest = 0;
        for lane in 0..CHUNK {
            let step = indices[lane].wrapping_sub(self.lowest);
            highest = highest.max(step);
            offsets[lane] = step.min(self.span).wrapping_mul(self.scale).wrapping_add(bases[lane]);
        }
        let (mut unequal, mut gaps) = (0, 0);
        for lane in 0..CHUNK {
            let distance = offsets[lane].wrapping_sub(offsets[lane - lane % ROW]);
            unequal |= distance;
            gaps |= distance ^ ((lane % ROW) as u32 * self.bytes);
        }
        let outside = if highest <= self.span { 0 } else { self.outside(indices) };
        (self.name(offsets, gaps == 0, unequal == 0), outside)
    }

    /// As [`Self::portable`].
    ///
    /// # Safety
    /// The processor must have AVX2. This is only fast in a caller that is compiled for it.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub unsafe fn avx2(
        self,
        indices: &Offsets,
        bases: &Offsets,
        offsets: &mut Offsets,
    ) -> (Pattern, u32) {
        use std::arch::x86_64::*;
        let [wanted, bases]: [[__m256i; CHUNK / ROW]; 2] = bytemuck::cast([*indices, *bases]);
        let [lowest, span, scale, bytes, zero]: [__m256i; 5] = bytemuck::cast([
            [self.lowest; ROW],
            [self.span; ROW],
            [self.scale; ROW],
            [self.bytes; ROW],
            [0; ROW],
        ]);
        // SAFETY: the caller promises the instructions.
        unsafe {
            let consecutive = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), bytes);
            let (mut rows, mut clamped, mut unequal, mut gaps) = (wanted, zero, zero, zero);
            for row in 0..CHUNK / ROW {
                let wanted = _mm256_sub_epi32(wanted[row], lowest);
                let steps = _mm256_min_epu32(wanted, span);
                clamped = _mm256_or_si256(clamped, _mm256_xor_si256(wanted, steps));
                rows[row] = _mm256_add_epi32(_mm256_mullo_epi32(steps, scale), bases[row]);
                let first = _mm256_broadcastd_epi32(_mm256_castsi256_si128(rows[row]));
                let distances = _mm256_sub_epi32(rows[row], first);
                unequal = _mm256_or_si256(unequal, distances);
                gaps = _mm256_or_si256(gaps, _mm256_xor_si256(distances, consecutive));
            }
            *offsets = bytemuck::cast(rows);
            let (no_gaps, equal) =
                (_mm256_testz_si256(gaps, gaps), _mm256_testz_si256(unequal, unequal));
            let outside =
                if _mm256_testz_si256(clamped, clamped) == 1 { 0 } else { self.outside(indices) };
            (self.name(offsets, no_gaps == 1, equal == 1), outside)
        }
    }

    #[inline(always)]
    fn outside(self, indices: &Offsets) -> u32 {
        let mut is_outside = [0; CHUNK];
        for lane in 0..CHUNK {
            is_outside[lane] = u8::from(indices[lane].wrapping_sub(self.lowest) > self.span);
        }
        low_bits(&is_outside)
    }

    #[inline(always)]
    fn name(self, offsets: &Offsets, consecutive_rows: bool, equal_rows: bool) -> Pattern {
        // In 64 bits, so that a row which wraps round is not taken for consecutive.
        let follows = |from: usize, lane: usize| {
            u64::from(offsets[from]) + (lane - from) as u64 * u64::from(self.bytes)
                == offsets[lane].into()
        };
        let rows = || (0..CHUNK).step_by(ROW);
        if consecutive_rows && rows().all(|row| follows(row, row + ROW - 1)) {
            if rows().all(|row| follows(0, row)) {
                Pattern::Consecutive
            } else {
                Pattern::ConsecutiveRows
            }
        } else if equal_rows {
            Pattern::EqualRows
        } else {
            Pattern::Scattered
        }
    }
}

/// The offsets and patterns of an index register, from its lowest index.
#[derive(Clone, Default)]
pub struct IndexCache {
    chunks: Vec<(Offsets, Pattern)>,
    cached: ChunkSet,
    /// A pattern that holds for all of them.
    common: Option<Pattern>,
    lowest: u32,
    span: u32,
    furthest: u32,
    bytes: u32,
}

impl IndexCache {
    /// Looks at the live chunks of `mask`, for accesses of `bytes` bytes.
    pub fn fill(
        &mut self,
        registers: &Registers,
        index: Register,
        mask: &Mask,
        bases: &LaneBases,
        scale: u32,
        bytes: u32,
    ) {
        let (indices, _) = registers.lanes::<u32>(index).as_chunks::<CHUNK>();
        let origin = mask.first().map_or(0, |lane| indices.as_flattened()[lane]);
        let (mut below, mut above) = (0, 0);
        for (chunk, _) in mask.chunks() {
            for index in indices[chunk] {
                let distance = index.wrapping_sub(origin).cast_signed();
                (below, above) = (distance.min(below), distance.max(above));
            }
        }
        let (lowest, span) = (origin.wrapping_add_signed(below), above.abs_diff(below));
        self.cached = ChunkSet::EMPTY;
        let Some(furthest) = bases.furthest(span, scale) else { return };
        (self.lowest, self.span, self.furthest, self.bytes) = (lowest, span, furthest, bytes);
        self.chunks.resize(mask.chunk_limit(), ([0; CHUNK], Pattern::Scattered));
        for (chunk, _) in mask.chunks() {
            let (offsets, pattern) = &mut self.chunks[chunk];
            let scaling = Scaling { lowest, span, scale, bytes };
            if let (found, 0) = scaling.portable(&indices[chunk], bases.of_chunk(chunk), offsets) {
                *pattern = found;
                self.cached.set(chunk, true);
            }
        }
        let patterns = self.cached.iter().map(|chunk| self.chunks[chunk].1);
        self.common = patterns.reduce(|one, other| match (one, other) {
            _ if one == other => one,
            (Pattern::Consecutive, Pattern::ConsecutiveRows)
            | (Pattern::ConsecutiveRows, Pattern::Consecutive) => Pattern::ConsecutiveRows,
            _ => Pattern::Scattered,
        });
    }

    /// Whether it knows these lanes, and all of its indices are in this range.
    #[inline(always)]
    pub(super) fn covers(&self, mask: &Mask, lowest: u32, span: u32) -> bool {
        mask.live_chunks().is_subset(self.cached)
            && u64::from(self.lowest.wrapping_sub(lowest)) + u64::from(self.span) <= span.into()
    }

    #[inline(always)]
    pub(super) fn lowest(&self) -> u32 {
        self.lowest
    }

    /// The lowest index and how much higher the highest is, if all of these lanes go in rows.
    #[inline(always)]
    pub fn indices_in_rows(&self, mask: &Mask) -> Option<(u32, u32)> {
        self.pattern_of(mask).map(|_| (self.lowest, self.span))
    }

    #[inline(always)]
    pub(super) fn pattern_of(&self, mask: &Mask) -> Option<Pattern> {
        let is_known = mask.live_chunks().is_subset(self.cached) && !mask.has_upper_chunks();
        self.common.filter(|&it| is_known && it != Pattern::Scattered)
    }

    /// No offset is higher.
    #[inline(always)]
    pub(super) fn furthest(&self) -> u32 {
        self.furthest
    }

    /// The size of the accesses that its patterns are for.
    #[inline(always)]
    pub(super) fn bytes(&self) -> u32 {
        self.bytes
    }

    #[inline(always)]
    pub(super) fn chunks(&self) -> &[(Offsets, Pattern)] {
        &self.chunks
    }
}
