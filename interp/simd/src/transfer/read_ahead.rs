//! Speeds up a load in a loop whose lanes each walk a row of their own.
//!
//! Such lanes touch a cache line each, and the lines are often gone by the next iteration. Once a
//! chunk is seen to advance by one element at a time, several elements of each lane are fetched
//! together, and the next iterations copy them.
//!
//! This is right because the memory does not change during the launch, and because fetched elements are
//! only used when every lane's position is checked to be the one that they were fetched for.

use bytemuck::Pod;

use super::moves::prefetch;
use super::pattern::{Offsets, ROW, Scaling};
use super::transpose::move_row;
use crate::{CHUNK, Region};

/// How many elements of each lane are fetched.
const DEPTH: usize = 8;
/// A chunk starts to fetch after advancing this often, so that short loops never do.
const PROVING_STEPS: u8 = 4;
/// With fewer active lanes in a chunk, reading them one by one is faster.
const FEWEST_LANES: u32 = 6;

/// What one load has fetched. It must always read the same memory, which must not change, and must be
/// under 4 GiB.
#[derive(Default)]
pub struct ReadAhead {
    walks: Vec<Walk>,
    fetched: Vec<Fetched>,
}

#[derive(Clone, Copy, Default)]
struct Walk {
    /// Where the first and the last lane read last time.
    ends: [u32; 2],
    steps: u8,
    /// Whether the last run of steps was long, so that the next is worth fetching from its start.
    is_proven: bool,
    /// Where the first lane was when the chunk last fetched.
    fetched_at: Option<u32>,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Fetched {
    starts: Offsets,
    /// For each step, a chunk of elements.
    words: [u64; DEPTH * CHUNK],
}

impl ReadAhead {
    /// The elements at `indices`, if none is refused and all are at hand. This spares the search
    /// for a pattern. The lanes must have no bases.
    #[inline(always)]
    pub(super) fn recall<T: Pod>(
        &mut self,
        chunk: usize,
        first: u32,
        Scaling { lowest, span, odd_bits, scale, .. }: Scaling,
        indices: &Offsets,
    ) -> Option<&[T]> {
        let size = size_of::<T>() as u32;
        let (fetched, walk) = (self.fetched.get(chunk)?, self.walks.get_mut(chunk)?);
        let position =
            |index: u32| index.wrapping_sub(lowest).wrapping_mul(size).wrapping_add(first);
        let distance = position(indices[0]).wrapping_sub(walk.fetched_at?);
        if scale != size || distance >= DEPTH as u32 * size || !distance.is_multiple_of(size) {
            return None;
        }
        // With no early exit, this compiles to vector code.
        let mut differences = 0;
        for (&index, start) in indices.iter().zip(&fetched.starts) {
            let step = index.wrapping_sub(lowest);
            let refused = step ^ step.min(span) & !odd_bits;
            let not_as_fetched = position(index) ^ start.wrapping_add(distance);
            differences |= refused | not_as_fetched;
        }
        (differences == 0).then(|| {
            walk.ends = [indices[0], indices[CHUNK - 1]].map(position);
            walk.steps = walk.steps.saturating_add(1);
            fetched.step((distance / size) as usize)
        })
    }

    /// Whether the chunk's lanes have just moved on by one element.
    #[inline(always)]
    pub(super) fn is_walking(&self, chunk: usize) -> bool {
        self.walks.get(chunk).is_some_and(|walk| walk.steps > 0)
    }

    /// The elements at `first + offsets` for a whole chunk, if they are at hand or worth fetching.
    #[inline(always)]
    pub(super) fn chunk<T: Pod>(
        &mut self,
        (chunk, active): (usize, u32),
        region: Region,
        first: u32,
        offsets: &Offsets,
    ) -> Option<&[T]> {
        let size = size_of::<T>() as u32;
        if chunk >= self.walks.len() {
            self.walks.resize(chunk + 1, Walk::default());
        }
        let walk = &mut self.walks[chunk];
        let ends = [first.wrapping_add(offsets[0]), first.wrapping_add(offsets[CHUNK - 1])];
        if std::mem::replace(&mut walk.ends, ends).map(|end| end.wrapping_add(size)) == ends {
            walk.steps = walk.steps.saturating_add(1);
        } else {
            walk.is_proven = std::mem::take(&mut walk.steps) >= PROVING_STEPS;
        }
        if !walk.is_proven && walk.steps < PROVING_STEPS {
            return None;
        }

        if let Some(distance) = walk.fetched_at.map(|start| ends[0].wrapping_sub(start))
            && distance < DEPTH as u32 * size
            && distance.is_multiple_of(size)
            && self.fetched[chunk].is_behind(offsets, distance.wrapping_sub(first))
        {
            return Some(self.fetched[chunk].step((distance / size) as usize));
        }
        let furthest = offsets.iter().fold(0, |furthest, &offset| offset.max(furthest));
        let end = u64::from(first) + u64::from(furthest) + (DEPTH * size_of::<T>()) as u64;
        if active.count_ones() < FEWEST_LANES || end > (region.len() as u64).min(u32::MAX.into()) {
            return None;
        }
        if chunk >= self.fetched.len() {
            self.fetched.resize(chunk + 1, Fetched { starts: [0; _], words: [0; _] });
        }
        walk.fetched_at = Some(ends[0]);
        // SAFETY: the furthest lane has room for all its elements.
        unsafe { self.fetched[chunk].fetch::<T>(region, first, offsets) };
        Some(self.fetched[chunk].step(0))
    }
}

impl Fetched {
    #[inline(always)]
    fn is_behind(&self, offsets: &Offsets, distance: u32) -> bool {
        let pairs = offsets.iter().zip(&self.starts);
        pairs.fold(0, |any, (offset, start)| any | start.wrapping_add(distance) ^ offset) == 0
    }

    #[inline(always)]
    fn step<T: Pod>(&self, step: usize) -> &[T] {
        &bytemuck::cast_slice(&self.words)[step * CHUNK..][..CHUNK]
    }

    /// # Safety
    /// The region must have [`DEPTH`] elements at `first` plus each offset.
    #[inline(always)]
    unsafe fn fetch<T: Pod>(&mut self, region: Region, first: u32, offsets: &Offsets) {
        for (start, offset) in self.starts.iter_mut().zip(offsets) {
            *start = offset + first;
        }
        let positions = &self.starts;
        // If rows are about equally long, this leads to those of a later chunk.
        let ahead = positions[CHUNK / 2].wrapping_sub(positions[0]).wrapping_mul(4);
        let elements = self.words.as_mut_ptr().cast::<T>();
        let later = region.as_ptr().wrapping_offset(ahead.cast_signed() as isize);
        for (row, positions) in positions.as_chunks::<ROW>().0.iter().enumerate() {
            positions.iter().for_each(|&position| prefetch(later.wrapping_add(position as usize)));
            for step in (0..DEPTH).step_by(4) {
                // SAFETY: the caller promises the positions, and `words` has a chunk for each step.
                unsafe {
                    let mut vectors: [[T; 4]; ROW] = std::array::from_fn(|lane| {
                        let start = region.as_ptr().add(positions[lane] as usize).cast::<T>();
                        start.add(step).cast::<[T; 4]>().read_unaligned()
                    });
                    let rows =
                        std::array::from_fn(|n| elements.add((step + n) * CHUNK + row * ROW));
                    move_row::<T, 4, false>(&raw mut vectors, rows);
                }
            }
        }
    }
}
