//! Boxes of bytes. Every read, write, copy, fill and map of a buffer or an image works on these.

use std::sync::Arc;

use refcl::{Result, Status, ensure};
use refcl_checks::Region;
use refcl_interp::View;
use xxhash_rust::xxh3::Xxh3Default;

use crate::MemoryObject;

/// Where a box lies in some memory. Sums saturate, so a huge box fails its bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    pub(crate) offset: usize,
    /// Bytes in a row, rows in a slice, and slices.
    pub(crate) extent: [usize; 3],
    pub(crate) row_pitch: usize,
    pub(crate) slice_pitch: usize,
}

impl Rectangle {
    pub fn linear(offset: usize, bytes: usize) -> Self {
        Self { offset, ..Self::packed([bytes, 1, 1]) }
    }

    pub(crate) fn packed(extent: [usize; 3]) -> Self {
        let slice_pitch = extent[0].saturating_mul(extent[1]);
        Self { offset: 0, extent, row_pitch: extent[0], slice_pitch }
    }

    /// A pitch of zero leaves no gaps.
    pub fn new(origin: [usize; 3], extent: [usize; 3], pitches: [usize; 2]) -> Result<Self> {
        let rectangle = Self::pitched(extent, pitches)?;
        ensure!(
            rectangle.slice_pitch.is_multiple_of(rectangle.row_pitch),
            InvalidValue,
            "the slice pitch is not a multiple of the row pitch"
        );
        Ok(rectangle.moved_to(origin))
    }

    pub(crate) fn pitched(extent: [usize; 3], [row, slice]: [usize; 2]) -> Result<Self> {
        ensure!(!extent.contains(&0), InvalidValue, "the region {extent:?} is empty");
        let row_pitch = pitch(row, extent[0], "row")?;
        let slice_pitch = pitch(slice, row_pitch.saturating_mul(extent[1]), "slice")?;
        Ok(Self { offset: 0, extent, row_pitch, slice_pitch })
    }

    pub(crate) fn moved_to(self, origin: [usize; 3]) -> Self {
        Self { offset: self.distance(origin), ..self }
    }

    /// A box of the same extent with no gaps.
    pub fn packed_at(self, offset: usize) -> Self {
        Self { offset, ..Self::packed(self.extent) }
    }

    pub fn pitches(self) -> [usize; 2] {
        [self.row_pitch, self.slice_pitch]
    }

    /// The offset just past its last byte.
    pub fn end(self) -> usize {
        let [bytes, rows, slices] = self.extent;
        self.offset.saturating_add(self.distance([bytes, rows - 1, slices - 1]))
    }

    fn distance(self, [bytes, rows, slices]: [usize; 3]) -> usize {
        (bytes.saturating_add(rows.saturating_mul(self.row_pitch)))
            .saturating_add(slices.saturating_mul(self.slice_pitch))
    }

    fn has_gaps(self) -> bool {
        self.end() - self.offset != self.extent.iter().product::<usize>()
    }

    /// The offset of each row, in rising order.
    fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.extent[2]).flat_map(move |slice| {
            (0..self.extent[1]).map(move |row| self.offset + self.distance([0, row, slice]))
        })
    }
}

/// The pitch to use when the host gave `given`, and zero stands for `least`.
pub(crate) fn pitch(given: usize, least: usize, noun: &str) -> Result<usize> {
    ensure!(
        given == 0 || given >= least,
        InvalidValue,
        "the {noun} pitch {given} is less than the {least} bytes of a {noun}"
    );
    Ok(given.max(least))
}

/// A box that is known to lie inside its memory.
#[derive(Clone)]
pub struct Block {
    view: View,
    pub rectangle: Rectangle,
    /// Kept so that its destructors wait for the command. The host's own memory has none.
    pub(crate) owner: Option<Arc<MemoryObject>>,
}

impl Block {
    pub fn new(view: View, rectangle: Rectangle) -> Result<Self> {
        let (end, size) = (rectangle.end(), view.len());
        ensure!(end <= size, InvalidValue, "the region ends at byte {end} of {size}");
        Ok(Self { view, rectangle, owner: None })
    }

    pub(crate) fn of(memory: &Arc<MemoryObject>, rectangle: Rectangle) -> Result<Self> {
        Ok(Self { owner: Some(memory.clone()), ..Self::new(memory.view().clone(), rectangle)? })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.rectangle.extent.iter().product()
    }

    /// From its first byte to its last.
    pub(crate) fn span(&self) -> View {
        let Rectangle { offset, .. } = self.rectangle;
        self.view.part(offset, self.rectangle.end() - offset).expect("a block is in bounds")
    }

    pub(crate) fn region(&self) -> Region {
        let start = self.view.host_pointer().addr() + self.rectangle.offset;
        Region::new(start, self.rectangle.extent, self.rectangle.pitches())
    }

    pub(crate) fn check_apart(&self, other: &Self) -> Result<()> {
        match self.overlaps(other) {
            true => Err(Status::MemCopyOverlap.because("the source and the destination overlap")),
            false => Ok(()),
        }
    }

    pub(crate) fn check_is_mutable(&self) -> Result<()> {
        let is_immutable = |it: &MemoryObject| it.flags.contains(crate::MemoryFlags::IMMUTABLE);
        let may_change = !self.owner.as_deref().is_some_and(is_immutable);
        ensure!(may_change, InvalidOperation, "the destination was made with CL_MEM_IMMUTABLE_EXT");
        Ok(())
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.region().shared_bytes(&other.region()) > 0
    }

    /// A hash of its bytes.
    pub(crate) fn fingerprint(&self) -> u64 {
        let (mut hasher, mut piece) = (Xxh3Default::new(), [0; 4096]);
        let whole = Rectangle::linear(self.rectangle.offset, self.bytes());
        let rectangle = if self.rectangle.has_gaps() { self.rectangle } else { whole };
        for row in rectangle.rows() {
            for start in (0..rectangle.extent[0]).step_by(piece.len()) {
                let len = piece.len().min(rectangle.extent[0] - start);
                self.view.read(row + start, &mut piece[..len]);
                hasher.update(&piece[..len]);
            }
        }
        hasher.digest()
    }

    /// Makes its bytes count as unwritten.
    pub(crate) fn forget(&self) -> Result<()> {
        let Rectangle { extent: [bytes, ..], .. } = self.rectangle;
        Ok(self.rectangle.rows().try_for_each(|row| self.view.forget(row..row + bytes))?)
    }

    /// `source` must have the same extent.
    pub(crate) fn copy_from(&self, source: &Self) {
        let (to, from) = (self.rectangle, source.rectangle);
        if !to.has_gaps() && !from.has_gaps() {
            return self.view.copy_from(to.offset, &source.view, from.offset, self.bytes());
        }
        for (to_row, from_row) in to.rows().zip(from.rows()) {
            self.view.copy_from(to_row, &source.view, from_row, to.extent[0]);
        }
    }

    pub(crate) fn fill(&self, pattern: &[u8]) {
        let rectangle = self.rectangle;
        if !rectangle.has_gaps() {
            return self.view.fill(rectangle.offset, self.bytes(), pattern);
        }
        rectangle.rows().for_each(|row| self.view.fill(row, rectangle.extent[0], pattern));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_overlap_only_if_they_share_a_byte() {
        let view = View::allocate(100).unwrap();
        let at = |x, y| {
            let rectangle = Rectangle::new([x, y, 0], [4, 3, 1], [10, 0]).unwrap();
            Block::new(view.clone(), rectangle).unwrap()
        };
        assert!(!at(0, 0).overlaps(&at(4, 1)));
        assert!(!at(0, 0).overlaps(&at(0, 3)));
        assert!(at(0, 0).overlaps(&at(3, 2)));
        assert!(at(7, 0).overlaps(&at(0, 3)), "a row may run into the next");
    }

    #[test]
    fn a_box_whose_end_overflows_is_out_of_bounds() {
        let rectangle = Rectangle::new([1, usize::MAX / 2, 0], [4, 3, 1], [4, 0]).unwrap();
        assert!(Block::new(View::allocate(100).unwrap(), rectangle).is_err());
    }
}
