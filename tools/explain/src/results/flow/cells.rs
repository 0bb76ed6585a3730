//! The node of the last write to each byte of some memory.
//!
//! Bytes share a node in cells of four, until a write parts one: all cells are then halved. Nothing is
//! allocated before the first write, and memory that would need too many cells counts as lost.

use std::ops::Range;

use super::graph::NodeId;

const MAX_CELLS: usize = 1 << 24;
const WIDEST_CELL_SHIFT: u32 = 2;

pub struct Cells {
    bytes: usize,
    /// A cell has two to this power bytes.
    shift: u32,
    nodes: Vec<u32>,
    /// What all the bytes have while there are no `nodes`.
    everywhere: NodeId,
}

impl Cells {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, shift: WIDEST_CELL_SHIFT, nodes: Vec::new(), everywhere: NodeId::NONE }
    }

    /// For memory that there is no room to follow.
    pub fn lost() -> Self {
        Self { everywhere: NodeId::LOST, ..Self::new(usize::MAX) }
    }

    #[inline]
    pub fn write(&mut self, bytes: Range<usize>, node: NodeId) {
        if self.nodes.is_empty() && self.everywhere == node {
            return;
        }
        let shift = self.shift.min((bytes.start | bytes.end).trailing_zeros());
        if shift < self.shift || self.nodes.is_empty() {
            self.cut(shift);
        }
        if let Some(cells) = self.nodes.get_mut(bytes.start >> shift..bytes.end >> shift) {
            cells.fill(node.0);
        }
    }

    #[cold]
    fn cut(&mut self, shift: u32) {
        let (count, parts) = (self.bytes.div_ceil(1 << shift), 1 << (self.shift - shift));
        self.shift = shift;
        if count > MAX_CELLS {
            (self.nodes, self.everywhere) = (Vec::new(), NodeId::LOST);
        } else if self.nodes.is_empty() {
            self.nodes = vec![NodeId::NONE.0; count];
        } else {
            self.nodes = self.nodes.iter().flat_map(|&it| std::iter::repeat_n(it, parts)).collect();
        }
    }

    /// Cuts some bytes into runs that have one node each.
    #[inline]
    pub fn runs(&self, mut bytes: Range<usize>) -> impl Iterator<Item = (Range<usize>, NodeId)> {
        let node_at = |byte: usize| {
            self.nodes.get(byte >> self.shift).map_or(self.everywhere, |&it| NodeId(it))
        };
        std::iter::from_fn(move || {
            let start = bytes.clone().next()?;
            let node = node_at(start);
            while !bytes.is_empty() && node_at(bytes.start) == node {
                bytes.start = bytes.end.min(((bytes.start >> self.shift) + 1) << self.shift);
            }
            Some((start..bytes.start, node))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_write_keeps_its_neighbours() {
        let mut cells = Cells::new(11);
        cells.write(4..8, NodeId(7));
        cells.write(5..6, NodeId(9));
        let runs = Vec::from_iter(cells.runs(2..11).map(|(bytes, node)| (bytes, node.0)));
        assert_eq!(runs, [(2..4, 0), (4..5, 7), (5..6, 9), (6..8, 7), (8..11, 0)]);
    }
}
