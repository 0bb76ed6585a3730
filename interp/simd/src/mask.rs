//! A set of lanes.
//!
//! It has a word for each chunk of lanes, and a set that says which words are not zero. Loops visit
//! only those chunks, so their cost follows the lanes that run.
//!
//! Only a very large work-group has lanes past [`NARROW_LANES`]. A mask without such lanes is
//! *narrow*, and what is done at every branch leaves its later words alone.

use std::hash::{Hash, Hasher};
use std::ops::Range;

/// Lanes are computed, or skipped, this many at a time.
pub const CHUNK: usize = 32;
const NARROW_CHUNKS: usize = 32;
pub const NARROW_LANES: usize = CHUNK * NARROW_CHUNKS;
/// The chunks in each half of a mask.
pub(crate) const HALF_CHUNKS: usize = u64::BITS as usize;
const MAX_CHUNKS: usize = 2 * HALF_CHUNKS;
pub const MAX_LANES: usize = CHUNK * MAX_CHUNKS;

#[derive(Clone, Copy, Debug, Eq)]
pub struct Mask {
    words: [u32; MAX_CHUNKS],
    /// The chunks whose words are not zero.
    live: ChunkSet,
}

/// A bit for each chunk, in a number for each half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ChunkSet([u64; 2]);

impl ChunkSet {
    pub const EMPTY: Self = Self([0; 2]);

    /// In ascending order.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let (Self([mut bits, mut upper]), mut first) = (self, 0);
        std::iter::from_fn(move || {
            if bits == 0 {
                if upper == 0 {
                    return None;
                }
                (bits, upper, first) = (upper, 0, HALF_CHUNKS);
            }
            let chunk = first | bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(chunk)
        })
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.0[0].count_ones() + self.0[1].count_ones()) as usize
    }

    /// A bit for each chunk in one half.
    #[inline(always)]
    pub fn half(self, is_upper: bool) -> u64 {
        self.0[usize::from(is_upper)]
    }

    /// The bits of a half, in ascending order. Loops take less time for each than with [`Self::iter`].
    #[inline(always)]
    pub fn bits(half: u64) -> impl Iterator<Item = usize> {
        Self([half, 0]).iter()
    }

    #[inline(always)]
    pub fn set(&mut self, chunk: usize, is_member: bool) {
        let (half, bit) = (&mut self.0[chunk / HALF_CHUNKS], chunk % HALF_CHUNKS);
        *half = *half & !(1 << bit) | u64::from(is_member) << bit;
    }

    #[inline(always)]
    pub fn is_subset(self, other: Self) -> bool {
        self.0[0] & !other.0[0] | self.0[1] & !other.0[1] == 0
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    #[inline(always)]
    fn is_narrow(self) -> bool {
        self.0[0] >> NARROW_CHUNKS | self.0[1] == 0
    }
}

/// The positions of the set bits, in ascending order.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

impl Mask {
    pub const EMPTY: Self = Self { words: [0; MAX_CHUNKS], live: ChunkSet::EMPTY };

    pub fn from_range(lanes: Range<usize>) -> Self {
        let mut mask = Self::EMPTY;
        for chunk in lanes.start / CHUNK..lanes.end.div_ceil(CHUNK) {
            let below = |lane: usize| (1u64 << lane.saturating_sub(chunk * CHUNK).min(CHUNK)) - 1;
            mask.set_word(chunk, (below(lanes.end) & !below(lanes.start)) as u32);
        }
        mask
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.live.0[0] | self.live.0[1] == 0
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.chunks().map(|(_, word)| word.count_ones() as usize).sum()
    }

    /// How many chunks have a lane in the set.
    #[inline(always)]
    pub fn chunk_count(&self) -> usize {
        self.live.len()
    }

    #[inline(always)]
    pub fn first(&self) -> Option<usize> {
        self.chunks().next().map(|(chunk, word)| chunk * CHUNK + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub fn last(&self) -> Option<usize> {
        let chunk = self.chunk_limit().checked_sub(1)?;
        Some(chunk * CHUNK + self.words[chunk].ilog2() as usize)
    }

    #[inline(always)]
    pub fn contains(&self, lane: usize) -> bool {
        self.words[lane / CHUNK] >> (lane % CHUNK) & 1 != 0
    }

    /// The chunks that have a lane in the set, each with a bit for its lanes that are.
    #[inline(always)]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, u32)> {
        self.live.iter().map(|chunk| (chunk, self.words[chunk]))
    }

    /// As [`Self::chunks`], but only those in the lower half, which takes less time for each.
    #[inline(always)]
    pub(crate) fn lower_chunks(&self) -> impl Iterator<Item = (usize, u32)> {
        ChunkSet::bits(self.live.0[0]).map(|chunk| (chunk, self.words[chunk]))
    }

    #[inline(always)]
    pub(crate) fn has_upper_chunks(&self) -> bool {
        self.live.0[1] != 0
    }

    /// The lanes of the upper half, counted from its start.
    pub(crate) fn upper_half(&self) -> Self {
        let mut half = Self { live: ChunkSet([self.live.0[1], 0]), ..Self::EMPTY };
        half.words[..HALF_CHUNKS].copy_from_slice(&self.words[HALF_CHUNKS..]);
        half
    }

    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        let (mut chunks, mut chunk, mut word) = (self.chunks(), 0, 0_u32);
        std::iter::from_fn(move || {
            if word == 0 {
                (chunk, word) = chunks.next()?;
            }
            let lane = chunk * CHUNK + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(lane)
        })
    }

    /// The longest stretches of neighbouring lanes, in ascending order.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut chunks, mut chunk, mut word) = (self.chunks(), 0, 0_u32);
        std::iter::from_fn(move || {
            if word == 0 {
                (chunk, word) = chunks.next()?;
            }
            let start = chunk * CHUNK + word.trailing_zeros() as usize;
            loop {
                // With the bits below the run set too, adding one clears just those and the run.
                let filled = word | (word - 1);
                word = filled & filled.wrapping_add(1);
                let end = chunk * CHUNK + filled.trailing_ones() as usize;
                if end == MAX_LANES || !self.contains(end) {
                    return Some(start..end);
                }
                (chunk, word) = chunks.next()?;
            }
        })
    }

    #[inline(always)]
    pub fn set_word(&mut self, chunk: usize, word: u32) {
        self.words[chunk] = word;
        self.live.set(chunk, word != 0);
    }

    #[inline(always)]
    pub fn insert(&mut self, lane: usize) {
        self.set_word(lane / CHUNK, self.words[lane / CHUNK] | 1 << (lane % CHUNK));
    }

    #[inline(always)]
    pub fn remove_lane(&mut self, lane: usize) {
        self.set_word(lane / CHUNK, self.words[lane / CHUNK] & !(1 << (lane % CHUNK)));
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        let add = |(word, other): (&mut u32, &u32)| *word |= other;
        self.words[..NARROW_CHUNKS].iter_mut().zip(&other.words[..NARROW_CHUNKS]).for_each(add);
        if !other.live.is_narrow() {
            self.words[NARROW_CHUNKS..].iter_mut().zip(&other.words[NARROW_CHUNKS..]).for_each(add);
        }
        self.live = self.live.union(other.live);
    }

    /// As `*self = *other`, but quicker if both are narrow.
    #[inline(always)]
    pub fn assign(&mut self, other: &Self) {
        self.words[..NARROW_CHUNKS].copy_from_slice(&other.words[..NARROW_CHUNKS]);
        if !self.live.union(other.live).is_narrow() {
            self.assign_later_words(other);
        }
        self.live = other.live;
    }

    #[cold]
    #[inline(never)]
    fn assign_later_words(&mut self, other: &Self) {
        self.words[NARROW_CHUNKS..].copy_from_slice(&other.words[NARROW_CHUNKS..]);
    }

    #[inline(always)]
    pub fn remove(&mut self, other: &Self) {
        other.chunks().for_each(|(chunk, word)| self.set_word(chunk, self.words[chunk] & !word));
    }

    /// Lets each pair of lanes in turn change places. All are below `lanes`.
    pub fn exchange(&mut self, pairs: impl Iterator<Item = (usize, usize)>, lanes: usize) {
        for (a, b) in pairs {
            let differ = u32::from(self.contains(a) != self.contains(b));
            self.words[a / CHUNK] ^= differ << (a % CHUNK);
            self.words[b / CHUNK] ^= differ << (b % CHUNK);
        }
        (0..lanes.div_ceil(CHUNK)).for_each(|chunk| self.live.set(chunk, self.words[chunk] != 0));
    }

    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let mut both = Self::EMPTY;
        other.chunks().for_each(|(chunk, word)| both.set_word(chunk, self.words[chunk] & word));
        both
    }

    /// Moves the lanes that `chosen` picks in each chunk to `other`, in place of its own.
    #[inline(always)]
    pub(crate) fn move_to(&mut self, other: &mut Self, chosen: impl Fn(usize) -> u32) {
        other.assign(&Self::EMPTY);
        self.move_half_to::<0>(other, &chosen);
        if self.has_upper_chunks() {
            self.move_half_to::<1>(other, &chosen);
        }
    }

    #[inline(always)]
    fn move_half_to<const HALF: usize>(
        &mut self,
        other: &mut Self,
        chosen: &impl Fn(usize) -> u32,
    ) {
        let (mut stay, mut go) = (0, 0);
        for bit in ChunkSet::bits(self.live.0[HALF]) {
            let chunk = HALF * HALF_CHUNKS + bit;
            let moving = self.words[chunk] & chosen(chunk);
            self.words[chunk] ^= moving;
            other.words[chunk] = moving;
            stay |= u64::from(self.words[chunk] != 0) << bit;
            go |= u64::from(moving != 0) << bit;
        }
        (self.live.0[HALF], other.live.0[HALF]) = (stay, go);
    }

    /// The chunks that have a lane in the set.
    #[inline(always)]
    pub(crate) fn live_chunks(&self) -> ChunkSet {
        self.live
    }

    #[inline(always)]
    pub(crate) fn word(&self, chunk: usize) -> u32 {
        self.words[chunk]
    }

    /// One more than the highest chunk that has a lane in the set.
    #[inline(always)]
    pub(crate) fn chunk_limit(&self) -> usize {
        match self.live.0 {
            [lower, 0] => HALF_CHUNKS - lower.leading_zeros() as usize,
            [_, upper] => MAX_CHUNKS - upper.leading_zeros() as usize,
        }
    }
}

impl Default for Mask {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl PartialEq for Mask {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let pairs = self.words[..NARROW_CHUNKS].iter().zip(&other.words[..NARROW_CHUNKS]);
        self.live == other.live
            && pairs.fold(0, |differences, (own, other)| differences | own ^ other) == 0
            && (self.live.is_narrow() || self.words == other.words)
    }
}

impl Hash for Mask {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.words[..self.chunk_limit()].hash(hasher);
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<Lanes: IntoIterator<Item = usize>>(lanes: Lanes) -> Self {
        let mut mask = Self::EMPTY;
        lanes.into_iter().for_each(|lane| mask.insert(lane));
        mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_cross_chunks_and_halves() {
        let runs = [0..1, 2..32, 33..97, 128..160, 192..193, 2000..2100, 4064..MAX_LANES];
        let mask: Mask = runs.iter().cloned().flatten().collect();
        assert_eq!(Vec::from_iter(mask.runs()), runs);
    }

    #[test]
    fn narrow_and_wide_masks_mix() {
        let sets: [&[usize]; 5] = [&[], &[0, 1023], &[5, 1024], &[2047, 2048], &[0, 33, 4095]];
        let mask = |lanes: &[usize]| Mask::from_iter(lanes.iter().copied());
        let held = |mask: &Mask| Vec::from_iter((0..MAX_LANES).filter(|&it| mask.contains(it)));
        for (one, other) in sets.into_iter().flat_map(|one| sets.map(|other| (one, other))) {
            let mut both = [one, other].concat();
            both.sort_unstable();
            both.dedup();
            let (mut sum, mut copy) = (mask(one), mask(one));
            sum.add(&mask(other));
            assert_eq!((held(&sum), Vec::from_iter(sum.lanes())), (both.clone(), both.clone()));
            copy.assign(&mask(other));
            assert_eq!((&held(&copy)[..], copy), (other, mask(other)));

            sum.move_to(&mut copy, |_| 0xaaaa_aaaa);
            let (odd, even): (Vec<_>, Vec<_>) = both.iter().partition(|&lane| lane % 2 == 1);
            assert_eq!([sum, copy], [mask(&even), mask(&odd)]);
            assert_eq!([held(&sum), held(&copy)], [even, odd]);
        }
    }
}
