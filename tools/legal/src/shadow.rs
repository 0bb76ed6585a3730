//! The ranges of the loose values in one piece of memory.
//!
//! Memory is cut into cells as small as the smallest write. A cell is exact, or holds the start of a
//! value, with its type and range, or the rest of one. A read that does not match a value whole gets
//! no range. Nothing is allocated until a loose value is stored.
//!
//! Threads share the shadow of global memory as they share that memory: without a race in the kernel,
//! two never use one cell at once. So relaxed atomics are enough.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use refcl_builtins::types::ScalarType;
use refcl_ir::SpanId;

use crate::range::{Range, Reason};

const EXACT: u8 = 0;
const REST: u8 = u8::MAX;
/// Any other tag is one more than an index in here.
const TYPES: [ScalarType; 8] = {
    use ScalarType::*;
    [Bool, I8, I16, I32, I64, F16, F32, F64]
};
const LONGEST_VALUE_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub struct Cell {
    tag: u8,
    range: Range,
}

pub struct Shadow {
    cell_shift: u32,
    count: usize,
    cells: OnceLock<(Vec<AtomicU8>, Vec<[AtomicU64; 2]>)>,
}

impl Shadow {
    /// `cell_bytes` is a power of two.
    pub fn new(bytes: usize, cell_bytes: usize) -> Self {
        Self {
            cell_shift: cell_bytes.ilog2(),
            count: bytes.div_ceil(cell_bytes),
            cells: OnceLock::new(),
        }
    }

    pub fn is_in_use(&self) -> bool {
        self.cells.get().is_some()
    }

    #[inline]
    fn indices(&self, offset: usize, bytes: usize) -> std::ops::Range<usize> {
        offset >> self.cell_shift..(((offset + bytes - 1) >> self.cell_shift) + 1).min(self.count)
    }

    #[inline]
    fn cell(&self, index: usize) -> Option<Cell> {
        let (tags, ends) = self.cells.get()?;
        let tag = tags.get(index)?.load(Relaxed);
        let end = |end: usize| f64::from_bits(ends[index][end].load(Relaxed));
        (tag != EXACT).then(|| Cell { tag, range: Range { low: end(0), high: end(1) } })
    }

    #[inline]
    fn put(&self, index: usize, cell: Option<Cell>) {
        let Some(Cell { tag, range }) = cell else {
            return self.cells.get().iter().for_each(|(tags, _)| tags[index].store(EXACT, Relaxed));
        };
        let zeroed = || (bytemuck::zeroed_vec(self.count), bytemuck::zeroed_vec(self.count));
        let (tags, ends) = self.cells.get_or_init(zeroed);
        tags[index].store(tag, Relaxed);
        ends[index][0].store(range.low.to_bits(), Relaxed);
        ends[index][1].store(range.high.to_bits(), Relaxed);
    }

    /// The range of so many bytes, with the type that it is a range of. None if they are exact.
    #[inline]
    pub fn read(&self, offset: usize, ty: ScalarType, span: SpanId) -> Option<(ScalarType, Range)> {
        let mut indices = self.indices(offset, ty.bytes());
        let first = indices.find_map(|index| self.cell(index))?;
        Some(match self.value_at(offset) {
            Some((stored, range)) if stored.bytes() == ty.bytes() => (stored, range),
            _ => (ty, Range::unknown_among(&[first.range]).unwrap_or(Reason::Bits.at(span))),
        })
    }

    /// The loose value that starts at an offset, if it is still whole.
    #[inline]
    fn value_at(&self, offset: usize) -> Option<(ScalarType, Range)> {
        let first = self
            .cell(offset >> self.cell_shift)
            .filter(|_| offset.trailing_zeros() >= self.cell_shift)?;
        let ty = *TYPES.get(usize::from(first.tag) - 1)?;
        let is_rest =
            |index| self.cell(index).is_some_and(|it| it.tag == REST && it.range == first.range);
        self.indices(offset, ty.bytes()).skip(1).all(is_rest).then_some((ty, first.range))
    }

    /// The offset, type and range of a loose value that holds all these bytes.
    pub fn value_around(&self, offset: usize, bytes: usize) -> Option<(usize, ScalarType, Range)> {
        ((offset + bytes).saturating_sub(LONGEST_VALUE_BYTES)..=offset).rev().find_map(|start| {
            let (ty, range) = self.value_at(start)?;
            (start + ty.bytes() >= offset + bytes).then_some((start, ty, range))
        })
    }

    #[inline]
    pub fn write(&self, offset: usize, ty: ScalarType, range: Range) {
        let mut tag = 1 + ty as u8;
        for index in self.indices(offset, ty.bytes()) {
            self.put(index, Some(Cell { tag: std::mem::replace(&mut tag, REST), range }));
        }
    }

    /// Gives every one of these bytes an unknown range.
    pub fn fill(&self, offset: usize, bytes: usize, range: Range) {
        self.indices(offset, bytes)
            .for_each(|index| self.put(index, Some(Cell { tag: REST, range })));
    }

    #[inline]
    pub fn make_exact(&self, offset: usize, bytes: usize) {
        if self.is_in_use() {
            self.indices(offset, bytes).for_each(|index| self.put(index, None));
        }
    }

    /// The loose cells among these bytes, each with its distance in bytes from the first.
    pub fn copy_out(&self, offset: usize, bytes: usize) -> impl Iterator<Item = (usize, Cell)> {
        let indices = self.indices(offset, bytes).enumerate();
        indices.filter_map(|(number, index)| Some((number << self.cell_shift, self.cell(index)?)))
    }

    pub fn copy_in(&self, offset: usize, cell: Cell) {
        self.indices(offset, 1).for_each(|index| self.put(index, Some(cell)));
    }
}
