//! Atomic operations. Lanes go one after another, and every order is sequentially consistent.

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::types::ScalarType;
use refcl_simd::{CHUNK, Mask, Region, set_bits};

use super::Machine;
use super::access::describe;
use crate::AtomicAccess;
use crate::bytecode::{MemoryInstruction, Place};
use crate::memory_map::{Backing, Home};

impl Machine<'_> {
    pub(super) fn atomic(
        &mut self,
        instruction: &MemoryInstruction,
        op: AtomicOp,
        home: &Home,
        lanes: &Mask,
    ) {
        let admitted = self.admit_indexed(instruction, home, lanes);
        if let Some(result) = instruction.result.filter(|_| admitted != *lanes) {
            lanes.lanes().for_each(|lane| self.values.set(result, lane, 0));
        }
        match self.shuffled(&admitted) {
            Some(order) => order
                .into_iter()
                .for_each(|lane| self.in_order(instruction, op, home, &Mask::from_iter([lane]))),
            None => self.in_order(instruction, op, home, &admitted),
        }
    }

    fn in_order(
        &mut self,
        instruction: &MemoryInstruction,
        op: AtomicOp,
        home: &Home,
        lanes: &Mask,
    ) {
        let ty = instruction.form.access.element.storage();
        let wrote = match (op, &instruction.combine) {
            // By far the commonest, so it is compiled for its type.
            (AtomicOp::Add, _) if ty == ScalarType::I32 => {
                self.update(instruction, ScalarType::I32, home, lanes, |old, by, _| {
                    Some(u64::from((old + by) as u32))
                })
            }
            (_, Some(combine)) => self.update(instruction, ty, home, lanes, |old, with, _| {
                Some(combine.call([old, with, 0]))
            }),
            _ => self.update(instruction, ty, home, lanes, |old, first, second| match op {
                AtomicOp::Load => None,
                AtomicOp::CompareExchange => (old == first).then_some(second),
                _ => Some(first),
            }),
        };
        if let ([.., order, scope], false) =
            (&instruction.values[..], self.observers.is_empty() || lanes.is_empty())
        {
            let access = describe(instruction.request(), home, lanes, &self.offsets, &[]);
            let (order, scope) = (self.values.column(*order), self.values.column(*scope));
            let atomic = AtomicAccess { access, op, wrote: &wrote, order, scope };
            self.observers.iter_mut().for_each(|observer| observer.atomic(&atomic));
        }
    }

    /// Gives the lanes that wrote.
    #[inline(always)]
    fn update(
        &mut self,
        instruction: &MemoryInstruction,
        ty: ScalarType,
        home: &Home,
        lanes: &Mask,
        change: impl Fn(u64, u64, u64) -> Option<u64>,
    ) -> Mask {
        let (mut wrote, mut changed) = (Mask::EMPTY, false);
        let is_one_place = matches!(instruction.address.index.place, Place::Scalar(_));
        let local_bases = self.run.map.local_bases(&self.run.plan);
        for (chunk, active) in lanes.chunks() {
            let first = self.values.chunk(instruction.values[0], chunk);
            let second = self.values.chunk(instruction.values[1], chunk);
            let offsets = &self.offsets[chunk * CHUNK..];
            let next = |lane: usize, old| change(old, first[lane], second[lane]);
            let (mut results, mut writers) = ([0; CHUNK], 0);
            let mut record = |lane: usize, old| {
                let new = next(lane, old);
                results[lane] = old;
                writers |= u32::from(new.is_some()) << lane;
                changed |= new.is_some_and(|new| new != old);
                new
            };
            match home.backing {
                // One exchange with the other cores does for the whole chunk.
                Backing::Shared(region) if is_one_place => {
                    let all = |old| {
                        set_bits(active)
                            .fold(None, |new, lane| next(lane, new.unwrap_or(old)).or(new))
                    };
                    let old = region.update(offsets[0] as usize, ty, all);
                    set_bits(active).fold(old, |old, lane| record(lane, old).unwrap_or(old));
                }
                Backing::Shared(region) => set_bits(active).for_each(|lane| {
                    record(lane, region.update(offsets[lane] as usize, ty, |old| next(lane, old)));
                }),
                Backing::Local { start } => {
                    let (region, bases) =
                        (Region::from(self.memory.local.from(start)), local_bases.of_chunk(chunk));
                    for lane in set_bits(active) {
                        let position = offsets[lane] as usize + bases[lane] as usize;
                        if let Some(new) = record(lane, region.load(position, ty)) {
                            region.store(position, ty, new);
                        }
                    }
                }
                _ => set_bits(active).for_each(|index| {
                    let (lane, offset) = (chunk * CHUNK + index, offsets[index]);
                    if let Some(new) = record(index, self.memory.load(home, lane, offset, ty)) {
                        self.memory.store(home, lane, offset, ty, new);
                    }
                }),
            }
            wrote.set_word(chunk, writers);
            if let Some(result) = instruction.result {
                self.values.set_chunk(result, chunk, active, &results);
            }
        }
        self.changes += u64::from(changed);
        wrote
    }
}
