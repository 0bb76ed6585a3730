//! The offsets and patterns of an index that is used again and again, found once.
//!
//! They count from the lowest index, so they serve every access that adds the same number to all lanes.
//! Such an access has only to check its two ends.

use super::pattern::{ALL_ROWS, HIGHEST_OFFSET, LaneBases, Offsets, Pattern, ROW, Scaling};
use crate::mask::ChunkSet;
use crate::{CHUNK, Mask, Register, Registers};

/// What holds for all the lanes of an index: they fall into pieces that each take one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pieces {
    /// Whether the lanes of a piece follow each other in memory. If not, they all have one offset.
    pub are_runs: bool,
    /// A row, two rows or a chunk.
    pub lanes: u8,
}

#[derive(Clone, Default)]
pub struct IndexCache {
    /// For its owner, to tell one filling from another.
    pub name: u64,
    offsets: Vec<Offsets>,
    patterns: Vec<Pattern>,
    cached: ChunkSet,
    pieces: Option<Pieces>,
    counts_up: bool,
    lowest: u32,
    span: u32,
    /// The bits that some step has.
    step_bits: u32,
    furthest: u32,
    bytes: u32,
}

impl IndexCache {
    /// Looks at the live chunks of `mask`, for accesses of `bytes` bytes.
    #[inline(always)]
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
        let (mut below, mut above, mut step_bits) = (0, 0, 0);
        for (chunk, _) in mask.chunks() {
            for index in indices[chunk] {
                let distance = index.wrapping_sub(origin).cast_signed();
                (below, above) = (distance.min(below), distance.max(above));
                step_bits |= distance.cast_unsigned();
            }
        }
        let (lowest, span) = (origin.wrapping_add_signed(below), above.abs_diff(below));
        let furthest = u64::from(span) * u64::from(scale) + u64::from(bases.highest());
        (self.cached, self.pieces, self.counts_up) = (ChunkSet::EMPTY, None, false);
        if furthest > HIGHEST_OFFSET.into() || bytes > 128 {
            return;
        }
        (self.lowest, self.span, self.step_bits) = (lowest, span, step_bits);
        (self.furthest, self.bytes, self.cached) = (furthest as u32, bytes, mask.live_chunks());
        self.offsets.resize(mask.chunk_limit(), [0; CHUNK]);
        self.patterns.resize(mask.chunk_limit(), Pattern::SCATTERED);
        let scaling = Scaling { lowest, span, odd_bits: 0, scale, bytes };
        for (chunk, _) in mask.chunks() {
            (self.patterns[chunk], _) = scaling.portable::<true>(
                &indices[chunk],
                bases.of_chunk(chunk),
                &mut self.offsets[chunk],
            );
        }
        self.pieces = [true, false].into_iter().find_map(|are_runs| self.find_pieces(are_runs));
        let start = origin.wrapping_sub(mask.first().unwrap_or(0) as u32);
        let follows = |lane: usize| indices.as_flattened()[lane] == start.wrapping_add(lane as u32);
        self.counts_up = self.pieces == Some(Pieces { are_runs: true, lanes: CHUNK as u8 })
            && bases.highest() == 0
            && scale == bytes
            && self.cached.iter().all(|chunk| follows(chunk * CHUNK));
    }

    fn find_pieces(&self, are_runs: bool) -> Option<Pieces> {
        let (row_bytes, mut lanes) = (if are_runs { ROW as u32 * self.bytes } else { 0 }, CHUNK);
        for chunk in self.cached.iter() {
            let (Pattern { runs, same, .. }, offsets) =
                (self.patterns[chunk], &self.offsets[chunk]);
            (if are_runs { runs } else { same } == ALL_ROWS).then_some(())?;
            let follows = |row: usize| offsets[row * ROW] == offsets[(row - 1) * ROW] + row_bytes;
            lanes = lanes.min(match (follows(1) && follows(3), follows(2)) {
                (true, true) => CHUNK,
                (true, false) => 2 * ROW,
                (false, _) => ROW,
            });
        }
        Some(Pieces { are_runs, lanes: lanes as u8 })
    }

    /// The step of its lowest index, if it knows these lanes and all of its steps are fine.
    #[inline(always)]
    pub(super) fn first_step(&self, mask: &Mask, scaling: Scaling) -> Option<u32> {
        let step = self.lowest.wrapping_sub(scaling.lowest);
        (mask.live_chunks().is_subset(self.cached)
            && u64::from(step) + u64::from(self.span) <= scaling.span.into()
            && (step | self.step_bits) & scaling.odd_bits == 0)
            .then_some(step)
    }

    /// Whether it knows these lanes, and each one's index is that of the lane before plus one.
    #[inline(always)]
    pub fn counts_up(&self, mask: &Mask) -> bool {
        self.counts_up && mask.live_chunks().is_subset(self.cached)
    }

    /// If it knows these lanes: its lowest index, how much higher the highest is, and each lane's offset.
    #[inline(always)]
    pub fn distances(&self, mask: &Mask) -> Option<(u32, u32, &[u32])> {
        let is_known = mask.live_chunks().is_subset(self.cached);
        is_known.then(|| (self.lowest, self.span, self.offsets.as_flattened()))
    }

    /// Whether every row of its lanes takes one move.
    #[inline(always)]
    pub fn goes_in_rows(&self) -> bool {
        self.pieces.is_some()
    }

    #[inline(always)]
    pub(super) fn pieces(&self) -> Option<Pieces> {
        self.pieces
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
    pub(super) fn offsets(&self) -> &[Offsets] {
        &self.offsets
    }

    #[inline(always)]
    pub(super) fn pattern(&self, chunk: usize) -> Pattern {
        self.patterns[chunk]
    }
}
