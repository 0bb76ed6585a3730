//! Copies and clears that are too large to become loads and stores, and async copies as one block.

use std::ops::Range;

use refcl_builtins::collective::Team;
use refcl_ir::Op;
use refcl_simd::Region;
use smallvec::SmallVec;

use super::Machine;
use super::admit::is_aligned;
use crate::bytecode::{Effect, Request, copied_word};
use crate::memory_map::{Backing, Mapping};
use crate::{Column, Direction};

/// Large copies go through a buffer of this size.
const COPY_PIECE: u64 = 4096;

/// One side of one lane's copy.
#[derive(Clone, Default)]
struct Side {
    allocation: u64,
    offset: u64,
    /// The bytes after the offset that go ahead.
    inside: Range<u64>,
}

impl<'a> Machine<'a> {
    /// Checks and announces one side of a copy: 0 is the destination, and 1 the source.
    fn admit_side(&mut self, effect: &Effect, side: usize, bytes: u64, align: u32) -> Vec<Side> {
        let kernel = self.run.launch.kernel;
        let targets =
            kernel.analysis().pointers.of(kernel.function().insts[effect.inst].args[side]);
        let request = Request {
            inst: effect.inst,
            site: effect.site,
            direction: [Direction::Write, Direction::Read][side],
            bytes,
            component_bytes: copied_word(bytes, align).bytes() as u64,
            align,
            is_bare_address: targets.is_bare_address(),
        };
        let (allocation, offset) = (effect.args[2 * side], effect.args[2 * side + 1]);
        self.mask.lanes().for_each(|lane| self.offsets[lane] = self.values.get(offset, lane));
        let mut sides = vec![Side::default(); self.shape.lanes()];
        self.for_each_allocation(allocation, |machine, guess, lanes| {
            machine.admit(request, guess, lanes, |machine, mapping, lanes, admitted| {
                machine.announce(request, mapping, lanes, admitted, &[]);
                for lane in lanes.lanes() {
                    let offset = machine.offsets[lane];
                    let inside = if admitted.contains(lane) {
                        0..bytes
                    } else {
                        request.part_inside(mapping, offset)
                    };
                    sides[lane] = Side { allocation: mapping.id.as_u32().into(), offset, inside };
                }
            });
        });
        sides
    }

    /// A clear is a copy with no source, and what is out of bounds in a source reads as zeros.
    pub(super) fn copy(&mut self, effect: &Effect, bytes: u64, align: u32) {
        if bytes == 0 {
            return;
        }
        let has_source = matches!(effect.op, Op::Copy { .. });
        let sources =
            if has_source { self.admit_side(effect, 1, bytes, align) } else { Vec::new() };
        let destinations = self.admit_side(effect, 0, bytes, align);

        let mut buffer = vec![0; bytes.min(COPY_PIECE) as usize];
        for lane in self.mask.lanes() {
            let (from, to) = (sources.get(lane).cloned().unwrap_or_default(), &destinations[lane]);
            let [source, destination] = [&from, to].map(|it| self.run.map.at(it.allocation));
            for start in to.inside.clone().step_by(COPY_PIECE as usize) {
                let end = to.inside.end.min(start + COPY_PIECE);
                let piece = &mut buffer[..(end - start) as usize];
                let [first, last] =
                    [from.inside.start, from.inside.end].map(|it| it.clamp(start, end));
                if (first, last) != (start, end) {
                    piece.fill(0);
                }
                if first < last {
                    let read = &mut piece[(first - start) as usize..(last - start) as usize];
                    self.memory.read_bytes(source, lane, from.offset.wrapping_add(first), read);
                }
                self.memory.write_bytes(destination, lane, to.offset.wrapping_add(start), piece);
                self.changes += u64::from(destination.is_shared());
            }
        }
    }

    /// Does the copy of every group that is here, or else of none.
    pub(super) fn copy_for_groups(&mut self, effect: &Effect, piece_bytes: u32) {
        let is_plain =
            self.observers.is_empty() && !self.run.plan.seeded && self.mask == self.all_lanes;
        let block = |lanes| self.block_of(effect, piece_bytes, lanes);
        let blocks: Option<SmallVec<[Block; 8]>> =
            is_plain.then(|| self.teams(Team::WorkGroup).map(block).collect()).flatten();
        for &Block { lane, shared, local, is_read } in blocks.iter().flatten() {
            let local = self.memory.run_at(local.0, lane, local.1).part(0, shared.len());
            if is_read {
                local.copy_from(shared)
            } else {
                shared.copy_from(local)
            }
            self.changes += u64::from(!is_read);
        }
        self.values.fill(effect.results[0], 0..self.run.plan.capacity(), blocks.is_some().into());
    }

    /// None unless the lanes of a group agree on a copy between shared and local memory that has no fault.
    fn block_of(
        &self,
        effect: &Effect,
        piece_bytes: u32,
        lanes: Range<usize>,
    ) -> Option<Block<'a>> {
        let agreed = |operand: usize| {
            fn only<T: Copy + Eq + Into<u64>>(lanes: &[T]) -> Option<u64> {
                let differs = lanes.iter().fold(false, |any, &each| any | (each != lanes[0]));
                (!differs).then(|| lanes[0].into())
            }
            match self.values.column(effect.args[operand]) {
                Column::Same(bits) => Some(bits),
                Column::Bits32(all) => only(&all[lanes.clone()]),
                Column::Bits64(all) => only(&all[lanes.clone()]),
                Column::Bits8(_) | Column::Bits16(_) => None,
            }
        };
        let bytes = agreed(4)?.checked_mul(piece_bytes.into())?;
        let side = |operand: usize, direction| {
            let (mapping, offset) = (self.run.map.at(agreed(operand)?), agreed(operand + 1)?);
            let is_fine = mapping.holds(offset, bytes)
                && mapping.permits(direction)
                && is_aligned(mapping, offset, piece_bytes);
            is_fine.then_some((mapping, offset))
        };
        let (to, from) = (side(0, Direction::Write)?, side(2, Direction::Read)?);
        let (shared, local, is_read) = match (to.0.backing, from.0.backing) {
            (Backing::Local { .. }, Backing::Shared(region)) => ((region, from.1), to, true),
            (Backing::Shared(region), Backing::Local { .. }) => ((region, to.1), from, false),
            _ => return None,
        };
        let shared = shared.0.part(shared.1 as usize, bytes as usize);
        Some(Block { lane: lanes.start, shared, local, is_read })
    }
}

/// One group's async copy.
struct Block<'a> {
    /// One of the group's.
    lane: usize,
    shared: Region<'a>,
    /// With the offset in it.
    local: (&'a Mapping<'a>, u64),
    /// Whether it goes from shared to local memory.
    is_read: bool,
}
