//! Gathers the lanes that are still in a loop into fewer chunks, and puts them back when it ends.
//!
//! How long a loop will go on is not known, so its lanes move once the work that they have wasted
//! would have paid for the move.
//!
//! Lanes move by swapping places with lanes that have left the loop. Undoing the swaps in reverse, before
//! any lane runs code after the loop, puts both back.

use bytemuck::Pod;
use refcl_simd::{CHUNK, set_bits};

use super::Machine;
use crate::bytecode::{Compaction, Label};

/// Two lanes that have changed places.
type Swap = (u16, u16);

/// A loop that lanes are in, and that has had too many chunks.
#[derive(Clone)]
struct Thinned<'a> {
    /// The instruction after its back edge.
    end: Label,
    compaction: &'a Compaction,
    /// In steps on one chunk, since the lanes last moved.
    waste: usize,
    /// Where its own swaps start.
    first_swap: usize,
}

#[derive(Clone, Default)]
pub struct Compactor<'a> {
    /// From the outermost loop inwards.
    loops: Vec<Thinned<'a>>,
    swaps: Vec<Swap>,
}

impl Compactor<'_> {
    /// Lanes must be put back before any goes to this instruction or a later one.
    pub fn next_stop(&self) -> u32 {
        self.loops.last().map_or(u32::MAX, |innermost| innermost.end.0)
    }

    pub fn has_moved_lanes(&self) -> bool {
        !self.swaps.is_empty()
    }

    /// The lane that the work-item now in `lane` started in.
    pub fn origin(&self, lane: usize) -> usize {
        let undo = |lane, &(a, b): &Swap| {
            if lane == a {
                b
            } else if lane == b {
                a
            } else {
                lane
            }
        };
        self.swaps.iter().rfold(lane as u16, undo).into()
    }
}

impl<'a> Machine<'a> {
    /// Called at a loop's entry and its back edge. Says whether the lanes were in more chunks than they need.
    #[inline(always)]
    pub(super) fn consider_compacting(&mut self, compaction: &'a Compaction, end: Label) -> bool {
        let (lanes, chunks) = (self.mask.count(), self.mask.chunk_count());
        let spare = chunks - lanes.div_ceil(CHUNK);
        let is_thin = spare * 4 >= chunks;
        if is_thin {
            self.count_waste(compaction, end, [lanes, chunks, spare]);
        }
        is_thin
    }

    fn count_waste(
        &mut self,
        compaction: &'a Compaction,
        end: Label,
        [lanes, chunks, spare]: [usize; 3],
    ) {
        if self.compactor.next_stop() != end.0 {
            let first_swap = self.compactor.swaps.len();
            self.compactor.loops.push(Thinned { end, compaction, waste: 0, first_swap });
            self.note_next_event();
        }
        let Some(thinned) = self.compactor.loops.last_mut() else { return };
        thinned.waste += spare * compaction.steps;
        let rows = compaction.registers.len() + compaction.private.len();
        if thinned.waste >= lanes * spare / chunks * (rows + 2) {
            thinned.waste = 0;
            self.compact(compaction, chunks - spare);
        }
    }

    /// Moves the running lanes into the first `kept` of their chunks.
    fn compact(&mut self, compaction: &Compaction, kept: usize) {
        let mut swaps = std::mem::take(&mut self.compactor.swaps);
        let lanes = |(chunk, word)| set_bits(word).map(move |bit| (chunk * CHUNK + bit) as u16);
        let gaps = self.mask.chunks().take(kept).map(|(chunk, word)| (chunk, !word));
        let first = swaps.len();
        swaps.extend(gaps.flat_map(lanes).zip(self.mask.chunks().skip(kept).flat_map(lanes)));
        self.exchange(compaction, &swaps[first..]);
        self.compactor.swaps = swaps;
    }

    /// Puts back the lanes of the loops that lanes going to `label` have left.
    pub(super) fn restore_lanes(&mut self, label: Label) {
        let mut swaps = std::mem::take(&mut self.compactor.swaps);
        while let Some(left) = self.compactor.loops.pop_if(|each| each.end <= label) {
            swaps[left.first_swap..].reverse();
            self.exchange(left.compaction, &swaps[left.first_swap..]);
            swaps.truncate(left.first_swap);
        }
        self.compactor.swaps = swaps;
    }

    fn exchange(&mut self, compaction: &Compaction, swaps: &[Swap]) {
        if swaps.is_empty() {
            return;
        }
        let capacity = self.memory.capacity;
        for location in &compaction.registers {
            let words = self.values.registers.lanes_mut::<u64>(location.register());
            exchange_in_row(bytemuck::cast_slice_mut(words), location.ty.bytes(), swaps);
        }
        for &(start, size) in &compaction.private {
            exchange_in_row(&mut self.memory.private.from(start)[..capacity * size], size, swaps);
        }
        for mask in std::iter::once(&mut self.mask).chain(self.flow.ready_masks()) {
            mask.exchange(swaps.iter().map(|&(a, b)| (a.into(), b.into())), capacity);
        }
    }
}

fn exchange_in_row(row: &mut [u8], size: usize, swaps: &[Swap]) {
    fn typed<T: Pod>(row: &mut [u8], swaps: &[Swap]) {
        let lanes: &mut [T] = bytemuck::cast_slice_mut(row);
        swaps.iter().for_each(|&(a, b)| lanes.swap(a.into(), b.into()));
    }
    match size {
        1 => typed::<u8>(row, swaps),
        2 => typed::<u16>(row, swaps),
        4 => typed::<u32>(row, swaps),
        _ => typed::<u64>(row, swaps),
    }
}
