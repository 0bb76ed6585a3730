//! A set of the bytes of some memory, with a bit for each, that any number of threads may change.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::OutOfMemory;

const WORD_BITS: usize = u64::BITS as usize;

#[derive(Debug)]
pub struct ByteSet(Box<[AtomicU64]>);

impl ByteSet {
    /// An empty set for offsets below `len`. It takes memory only where it is used.
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        let words = bytemuck::try_zeroed_slice_box(len.div_ceil(WORD_BITS));
        words.map(Self).map_err(|()| OutOfMemory(len / u8::BITS as usize))
    }

    pub fn contains(&self, offset: usize) -> bool {
        self.0[offset / WORD_BITS].load(Relaxed) >> (offset % WORD_BITS) & 1 != 0
    }

    pub fn has_any(&self, range: Range<usize>) -> bool {
        self.words(range).any(|(word, bits)| word.load(Relaxed) & bits != 0)
    }

    pub fn has_all(&self, range: Range<usize>) -> bool {
        self.words(range).all(|(word, bits)| word.load(Relaxed) & bits == bits)
    }

    /// Gives the number of bytes that were not in the set.
    pub fn insert(&self, range: Range<usize>) -> usize {
        let lacking = self.words(range).filter(|(word, bits)| word.load(Relaxed) & bits != *bits);
        lacking
            .map(|(word, bits)| (!word.fetch_or(bits, Relaxed) & bits).count_ones() as usize)
            .sum()
    }

    /// Gives the number of bytes that were in the set.
    pub fn remove(&self, range: Range<usize>) -> usize {
        let having = self.words(range).filter(|(word, bits)| word.load(Relaxed) & bits != 0);
        having
            .map(|(word, bits)| (word.fetch_and(!bits, Relaxed) & bits).count_ones() as usize)
            .sum()
    }

    /// The longest stretches of members within a range, in ascending order.
    pub fn runs(
        &self,
        Range { mut start, end }: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let next = move |from: usize, is_member: bool| {
            let flip = if is_member { 0 } else { u64::MAX };
            let mut words = (from / WORD_BITS..).zip(self.words(from..end));
            words.find_map(|(index, (word, bits))| {
                let found = (word.load(Relaxed) ^ flip) & bits;
                (found != 0).then(|| index * WORD_BITS + found.trailing_zeros() as usize)
            })
        };
        std::iter::from_fn(move || {
            let first = next(start, true)?;
            start = next(first, false).unwrap_or(end);
            Some(first..start)
        })
    }

    /// The words that a range lies in, each with the range's bits in it.
    fn words(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
        (start / WORD_BITS..end.div_ceil(WORD_BITS)).map(move |index| {
            let below = |offset: usize| {
                let count = offset.saturating_sub(index * WORD_BITS).min(WORD_BITS);
                !u64::MAX.unbounded_shl(count as u32)
            };
            (&self.0[index], below(end) & !below(start))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_exact_across_words() {
        let set = ByteSet::new(200).unwrap();
        assert_eq!((set.insert(60..130), set.insert(120..140), set.remove(0..61)), (70, 10, 1));
        assert!(set.has_all(61..140) && !set.has_any(0..61) && !set.has_any(140..200));
        assert!(set.contains(139) && !set.has_all(60..62) && !set.has_any(70..70));
        set.insert(190..200);
        assert_eq!(Vec::from_iter(set.runs(3..195)), [61..140, 190..195]);
    }
}
