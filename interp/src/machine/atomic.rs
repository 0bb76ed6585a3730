//! Atomic operations. Lanes go one after another, and every order is sequentially consistent.

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::types::ScalarType;
use refcl_simd::{CHUNK, Mask, set_bits};

use super::Machine;
use super::access::describe;
use crate::AtomicAccess;
use crate::bytecode::MemoryInstruction;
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
                self.update(instruction, ScalarType::I32, home, lanes, |old, [by, _]| {
                    Some(old + by)
                })
            }
            (_, Some(combine)) => self.update(instruction, ty, home, lanes, |old, [with, _]| {
                Some(combine.call([old, with, 0]))
            }),
            _ => self.update(instruction, ty, home, lanes, |old, [first, second]| match op {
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
        change: impl Fn(u64, [u64; 2]) -> Option<u64>,
    ) -> Mask {
        let (mut wrote, mut changed) = (*lanes, false);
        for (chunk, active) in lanes.chunks() {
            let [first, second] =
                [0, 1].map(|operand| self.values.chunk(instruction.values[operand], chunk));
            let mut results = [0; CHUNK];
            for index in set_bits(active) {
                let lane = chunk * CHUNK + index;
                let (offset, change) =
                    (self.offsets[lane], |old| change(old, [first[index], second[index]]));
                let old = match home.backing {
                    Backing::Shared(region) => region.update(offset as usize, ty, change),
                    _ => self.memory.load(home, lane, offset, ty),
                };
                results[index] = old;
                let Some(new) = change(old) else {
                    wrote.remove_lane(lane);
                    continue;
                };
                changed |= new != old;
                if !matches!(home.backing, Backing::Shared(_)) {
                    self.memory.store(home, lane, offset, ty, new);
                }
            }
            if let Some(result) = instruction.result {
                self.values.set_chunk(result, chunk, active, &results);
            }
        }
        self.changes += u64::from(changed);
        wrote
    }
}
