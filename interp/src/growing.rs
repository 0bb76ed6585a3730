//! A table that grows while others hold references into it.
//!
//! A vector would move its entries as it grew. This never moves one, and fills each place only once, so
//! readers need no lock.

use std::sync::OnceLock;

/// Piece `n` has 2^n entries and is made when first needed, so no entry ever moves.
pub struct GrowingTable<T> {
    pieces: OnceLock<Box<[Piece<T>; u32::BITS as usize]>>,
}

type Piece<T> = OnceLock<Box<[OnceLock<T>]>>;

impl<T> Default for GrowingTable<T> {
    fn default() -> Self {
        Self { pieces: OnceLock::new() }
    }
}

/// The piece that holds an entry, and the entry's place in it.
fn locate(index: usize) -> (usize, usize) {
    let piece = (index + 1).ilog2() as usize;
    (piece, index + 1 - (1 << piece))
}

impl<T> GrowingTable<T> {
    pub fn get(&self, index: usize) -> Option<&T> {
        let (piece, place) = locate(index);
        self.pieces.get()?.get(piece)?.get()?[place].get()
    }

    /// An entry that is already there stays.
    pub fn insert(&self, index: usize, entry: T) {
        let (piece, place) = locate(index);
        let empty = || std::iter::repeat_with(OnceLock::new).take(1 << piece).collect();
        self.pieces.get_or_init(Box::default)[piece].get_or_init(empty)[place]
            .get_or_init(|| entry);
    }

    /// The entries before the first gap.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..).map_while(|index| self.get(index))
    }
}
