//! A set of lanes.
//!
//! It has a word for each chunk of lanes, and one more that says which words are not zero. Loops visit
//! only those chunks, so their cost follows the lanes that run.

use std::ops::Range;

/// Lanes are computed, or skipped, this many at a time.
pub const CHUNK: usize = 32;
const MAX_CHUNKS: usize = 32;
pub const MAX_LANES: usize = CHUNK * MAX_CHUNKS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask {
    words: [u32; MAX_CHUNKS],
    /// Has a bit for each word that is not zero.
    live: u32,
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
    pub const EMPTY: Self = Self { words: [0; MAX_CHUNKS], live: 0 };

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
        self.live == 0
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.chunks().map(|(_, word)| word.count_ones() as usize).sum()
    }

    /// How many chunks have a lane in the set.
    #[inline(always)]
    pub fn chunk_count(&self) -> usize {
        self.live.count_ones() as usize
    }

    pub fn first(&self) -> Option<usize> {
        self.lanes().next()
    }

    #[inline(always)]
    pub fn contains(&self, lane: usize) -> bool {
        self.words[lane / CHUNK] >> (lane % CHUNK) & 1 != 0
    }

    /// The chunks that have a lane in the set, each with a bit for its lanes that are.
    #[inline(always)]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, u32)> {
        set_bits(self.live).map(|chunk| (chunk, self.words[chunk]))
    }

    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks().flat_map(|(chunk, word)| set_bits(word).map(move |bit| chunk * CHUNK + bit))
    }

    /// The longest stretches of neighbouring lanes, in ascending order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let mut pieces = self
            .chunks()
            .flat_map(|(chunk, word)| {
                let starts = set_bits(word & !(word << 1));
                let lasts = set_bits(word & !(word >> 1));
                let base = chunk * CHUNK;
                starts.zip(lasts).map(move |(start, last)| base + start..base + last + 1)
            })
            .peekable();
        std::iter::from_fn(move || {
            let mut run = pieces.next()?;
            while let Some(piece) = pieces.next_if(|piece| piece.start == run.end) {
                run.end = piece.end;
            }
            Some(run)
        })
    }

    #[inline(always)]
    pub fn set_word(&mut self, chunk: usize, word: u32) {
        self.words[chunk] = word;
        self.live = self.live & !(1 << chunk) | u32::from(word != 0) << chunk;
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
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
        self.live |= other.live;
    }

    #[inline(always)]
    pub fn remove(&mut self, other: &Self) {
        other.chunks().for_each(|(chunk, word)| self.set_word(chunk, self.words[chunk] & !word));
    }

    /// Lets each pair of lanes in turn change places.
    pub fn exchange(&mut self, pairs: impl Iterator<Item = (usize, usize)>) {
        for (a, b) in pairs {
            let differ = u32::from(self.contains(a) != self.contains(b));
            self.words[a / CHUNK] ^= differ << (a % CHUNK);
            self.words[b / CHUNK] ^= differ << (b % CHUNK);
        }
        self.live = self.words.iter().rfold(0, |live, &word| live << 1 | u32::from(word != 0));
    }

    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let mut both = Self::EMPTY;
        other.chunks().for_each(|(chunk, word)| both.set_word(chunk, self.words[chunk] & word));
        both
    }

    /// Moves the lanes that `chosen` picks in each chunk to `other`, which must be empty.
    #[inline(always)]
    pub(crate) fn move_to(&mut self, other: &mut Self, chosen: impl Fn(usize) -> u32) {
        let (mut stay, mut go) = (0, 0);
        for chunk in set_bits(self.live) {
            let moving = self.words[chunk] & chosen(chunk);
            self.words[chunk] ^= moving;
            other.words[chunk] = moving;
            stay |= u32::from(self.words[chunk] != 0) << chunk;
            go |= u32::from(moving != 0) << chunk;
        }
        (self.live, other.live) = (stay, go);
    }

    /// Has a bit for each chunk that has a lane in the set.
    #[inline(always)]
    pub(crate) fn live_chunks(&self) -> u32 {
        self.live
    }

    #[inline(always)]
    pub(crate) fn word(&self, chunk: usize) -> u32 {
        self.words[chunk]
    }

    /// One more than the highest chunk that has a lane in the set.
    #[inline(always)]
    pub(crate) fn chunk_limit(&self) -> usize {
        MAX_CHUNKS - self.live.leading_zeros() as usize
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<Lanes: IntoIterator<Item = usize>>(lanes: Lanes) -> Self {
        let mut mask = Self::EMPTY;
        lanes.into_iter().for_each(|lane| mask.insert(lane));
        mask
    }
}
