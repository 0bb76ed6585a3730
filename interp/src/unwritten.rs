//! Which bytes of some storage nothing has written yet. Only a device with checks on asks for this.
//!
//! A view's own writes, fills and copies keep the record, and an observer does so for kernels. The
//! host's writes through a map or to shared memory cannot be seen. So before the host gets at the
//! storage, its unwritten bytes are filled with a pattern, and a word that no longer holds the
//! pattern counts as written. So do the nearest bytes of the words beside it, since a write may
//! end there with a byte or two that equal the pattern by chance.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use refcl_simd::Region;

use crate::{ByteSet, OutOfMemory};

/// No likely number in any type, as two floats, or as one double.
const PATTERN: [u8; 8] = [0x7B, 0xF1, 0xC3, 0xA5, 0x1D, 0x9E, 0x86, 0xDB];
/// Fewer bytes could hold the pattern by chance.
const LEAST_TELLING_BYTES: usize = 4;
const EDGE_BYTES: usize = 2;
/// Ranges are gone through in pieces, most of which are all written or all not.
const PIECE_BYTES: usize = 256;

/// Offsets are those of the storage.
#[derive(Debug)]
pub(crate) struct Unwritten {
    written: ByteSet,
    count: AtomicUsize,
    is_exposed: AtomicBool,
}

impl Unwritten {
    /// Nothing is written.
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        Ok(Self { written: ByteSet::new(len)?, count: len.into(), is_exposed: false.into() })
    }

    pub fn is_empty(&self) -> bool {
        self.count.load(Relaxed) == 0
    }

    pub fn remove(&self, range: Range<usize>) {
        match self.written.insert(range) {
            0 => {}
            count => _ = self.count.fetch_sub(count, Relaxed),
        }
    }

    pub fn add(&self, range: Range<usize>, memory: Region) {
        self.count.fetch_add(self.written.remove(range.clone()), Relaxed);
        if self.is_exposed.load(Relaxed) {
            self.fill_with_pattern(range, memory);
        }
    }

    /// The runs of unwritten bytes in a range. Those that touch may come apart.
    pub fn runs(&self, range: Range<usize>, memory: Region) -> impl Iterator<Item = Range<usize>> {
        self.notice_writes(range.clone(), memory);
        self.recorded_runs(range)
    }

    pub fn expose(&self, memory: Region) {
        if !self.is_exposed.swap(true, Relaxed) {
            self.fill_with_pattern(0..memory.len(), memory);
        }
    }

    /// Takes the words that the host has changed out of the record.
    pub fn notice_writes(&self, Range { start, end }: Range<usize>, memory: Region) {
        if !self.is_exposed.load(Relaxed) || self.is_empty() || self.written.has_all(start..end) {
            return;
        }
        for first in (start - start % PATTERN.len()..end).step_by(PATTERN.len()) {
            let (word, mut bytes) = (first..memory.len().min(first + PATTERN.len()), PATTERN);
            memory.read(first, &mut bytes[..word.len()]);
            let is_intact = match self.written.has_any(word.clone()) {
                false => bytes == PATTERN && word.len() >= LEAST_TELLING_BYTES,
                true => {
                    let open = || (0..word.len()).filter(|at| !self.written.contains(first + at));
                    open().count() >= LEAST_TELLING_BYTES
                        && open().all(|at| bytes[at] == PATTERN[at])
                }
            };
            if !is_intact {
                self.remove(word);
                continue;
            }
            let is_changed = |other: usize| {
                let mut bytes = PATTERN;
                memory.read(other, &mut bytes[..PATTERN.len().min(memory.len() - other)]);
                bytes != PATTERN
            };
            if first > 0 && is_changed(first - PATTERN.len()) {
                self.remove(first..first + EDGE_BYTES);
            }
            if word.end < memory.len() && is_changed(word.end) {
                self.remove(word.end - EDGE_BYTES..word.end);
            }
        }
    }

    fn recorded_runs(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let pieces = range.clone().step_by(PIECE_BYTES);
        let pieces = pieces.map(move |start| start..range.end.min(start + PIECE_BYTES));
        pieces.filter(|piece| !self.written.has_all(piece.clone())).flat_map(|piece| {
            let step = if self.written.has_any(piece.clone()) { 1 } else { piece.len() };
            let starts = piece.step_by(step).filter(|&start| !self.written.contains(start));
            starts.map(move |start| start..start + step)
        })
    }

    fn fill_with_pattern(&self, range: Range<usize>, memory: Region) {
        let patterns = [PATTERN; PIECE_BYTES / PATTERN.len() + 1];
        for run in self.recorded_runs(range) {
            let bytes = &patterns.as_flattened()[run.start % PATTERN.len()..];
            memory.write(run.start, &bytes[..run.len()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::View;

    fn unwritten(view: &View) -> Vec<usize> {
        view.unwritten(0..view.len()).flatten().collect()
    }

    #[test]
    fn the_record_follows_writes_fills_and_copies() {
        let [one, other] = [(); 2].map(|()| View::allocate(12).unwrap());
        one.forget(0..12).unwrap();
        one.write(0, &[1; 3]);
        one.fill(6, 4, &[2]);
        other.part(1, 10).unwrap().copy_from(0, &one, 2, 10);
        assert_eq!(
            (unwritten(&one), unwritten(&other)),
            (vec![3, 4, 5, 10, 11], vec![2, 3, 4, 9, 10])
        );
    }

    #[test]
    fn a_write_of_the_host_is_noticed_even_if_it_is_of_zeros() {
        let view = View::allocate(24).unwrap();
        view.forget(0..24).unwrap();
        view.expose();
        view.region().write(8, &[0; 8]);
        assert_eq!(unwritten(&view), Vec::from_iter((0..6).chain(18..24)));
    }

    #[test]
    fn a_write_may_end_with_a_byte_of_the_pattern() {
        let view = View::allocate(24).unwrap();
        view.forget(0..24).unwrap();
        view.expose();
        view.region().write(0, b"int f() {");
        assert_eq!(view.unwritten(8..9).count(), 0);
    }
}
