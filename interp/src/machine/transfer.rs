//! The fast path of loads and stores in lanes: hands an access with its [route](super::route) to the loops of
//! [`refcl_simd::Transfer`]. Lanes that those refuse take the careful path.

use refcl_simd::{IndexCache, LaneBases, Mask, Region, Register, Trip};

use super::Machine;
use crate::Direction;
use crate::bytecode::{IndexCacheForm, Instruction, MemoryInstruction, Place, SumOfProducts};
use crate::memory_map::{Backing, Mapping};

impl Machine<'_> {
    pub(super) fn cache_index(
        &mut self,
        index_cache: usize,
        form: IndexCacheForm,
        index: Register,
    ) {
        let (map, plan) = (&self.run.map, &self.run.plan);
        let bases = if form.is_local { map.local_bases(plan) } else { LaneBases::zero() };
        let (registers, cache) = (&self.values.registers, &mut self.index_caches[index_cache]);
        self.index_caches_filled += 1;
        cache.name = self.index_caches_filled;
        plan.isa.run(
            #[inline(always)]
            || cache.fill(registers, index, &self.mask, bases, form.scale, form.bytes),
        );
    }

    /// Whether an access has found only rows in its index. Then joining it with others is slower.
    #[inline(always)]
    pub(super) fn goes_in_rows(&self, instruction: &Instruction) -> bool {
        let Instruction::Access(access) = instruction else { return false };
        let caches = usable(&self.index_caches, self.compactor.has_moved_lanes());
        cache_of(access, caches).is_some_and(IndexCache::goes_in_rows)
    }

    /// False if the accesses must be done one by one after all.
    pub(super) fn access_neighbours(&mut self, all: &MemoryInstruction) -> bool {
        let mapping = self.run.map.at(self.values[all.address.allocation.scalar()]);
        let is_done = self.transfer_or_refuse(all, mapping, None) && self.refused.is_empty();
        if !is_done {
            self.refused = Mask::EMPTY;
        }
        is_done
    }

    /// False, with nothing changed, if the loads and the arithmetic must be done one by one after all.
    #[inline(never)]
    pub(super) fn sum_products(&mut self, sum: &SumOfProducts) -> bool {
        let (run, scalars) = (self.run, &self.values.scalars);
        let Some(mut terms) = sum.products.begin(&mut self.values.registers, &self.mask) else {
            return false;
        };
        let caches = usable(&self.index_caches, self.compactor.has_moved_lanes());
        let local = Region::from(self.memory.local.from(0));
        for load in &sum.families {
            let mapping = run.map.at(scalars[load.address.allocation.scalar().index()]);
            let mut region = match mapping.backing {
                Backing::Shared(region) => region,
                Backing::Local { start } => local.after(start),
                Backing::Private(_) | Backing::Missing => return false,
            };
            let (mut base, mut bias) = (0, 0);
            match load.address.index.place {
                Place::Lanes(_) => (base, bias) = load.base_and_bias(scalars),
                Place::Scalar(index) => match load.offset(scalars, scalars[index.index()]) {
                    offset if load.request.is_fine(mapping, offset) => {
                        region = region.after(offset as usize)
                    }
                    _ => return false,
                },
            }
            let Some((route, bias)) = self.routes.find(run, load, mapping, (base, bias)) else {
                return false;
            };
            if !terms.add_family(Trip { route, region, bias, index_cache: cache_of(load, caches) })
            {
                return false;
            }
        }
        terms.finish();
        true
    }

    /// Does the access for `lanes`, or for all running lanes, unless they all need the careful path.
    #[inline(always)]
    pub(super) fn transfer(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: Option<&Mask>,
    ) -> bool {
        let is_done = self.transfer_or_refuse(instruction, mapping, lanes);
        if !self.refused.is_empty() {
            self.access_refused(instruction, mapping);
        }
        is_done
    }

    #[cold]
    fn access_refused(&mut self, instruction: &MemoryInstruction, mapping: &Mapping) {
        let refused = std::mem::take(&mut self.refused);
        self.check_and_access(instruction, mapping, &refused, false);
    }

    #[inline(always)]
    pub(super) fn transfer_or_refuse(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: Option<&Mask>,
    ) -> bool {
        let MemoryInstruction { request, transfer: Some(transfer), element_bytes, .. } =
            instruction
        else {
            return false;
        };
        let (mask, scalars) = (lanes.unwrap_or(&self.mask), &self.values.scalars);
        let (mut base, mut bias, mut skipped) = (0, 0, 0);
        if let Place::Scalar(index) = instruction.address.index.place {
            let offset = instruction.offset(scalars, scalars[index.index()]);
            if !request.is_fine(mapping, offset) {
                return false;
            }
            skipped = offset as usize;
            if let Backing::Private(slot) = mapping.backing {
                let (capacity, within) = (self.memory.capacity, offset & (slot.cell_bytes - 1));
                skipped = slot.position(offset, capacity);
                if *element_bytes as u64 == slot.cell_bytes && within == 0 {
                    let rows = self.memory.private.from(slot.start as usize * capacity + skipped);
                    let registers = &mut self.values.registers;
                    transfer.run_side_by_side(registers, rows, element_bytes * capacity, mask);
                    return true;
                }
                if within + request.bytes > slot.cell_bytes {
                    return false;
                }
            }
        } else {
            (base, bias) = instruction.base_and_bias(scalars);
        }
        let Some((route, bias)) = self.routes.find(self.run, instruction, mapping, (base, bias))
        else {
            return false;
        };
        self.changes += u64::from(request.direction == Direction::Write && mapping.is_shared());
        let caches = usable(&self.index_caches, self.compactor.has_moved_lanes());
        let region = self.memory.region(mapping).after(skipped);
        transfer.run(
            &mut self.values.registers,
            Trip { route, region, bias, index_cache: cache_of(instruction, caches) },
            (mask, lanes.is_some_and(|lanes| *lanes != self.mask)),
            &mut self.refused,
            instruction.read_ahead.and_then(|index| self.read_aheads[index].as_mut()),
        );
        true
    }
}

/// No cache is right while lanes have changed places.
#[inline(always)]
fn usable(caches: &[IndexCache], have_moved: bool) -> &[IndexCache] {
    if have_moved { &[] } else { caches }
}

#[inline(always)]
fn cache_of<'c>(
    instruction: &MemoryInstruction,
    caches: &'c [IndexCache],
) -> Option<&'c IndexCache> {
    caches.get(instruction.address.index_cache?)
}
