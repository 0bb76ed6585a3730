//! Lets lanes overtake a loop in code that runs in lock-step.
//!
//! Such code writes registers without a mask, so the lanes that go on would destroy the values of
//! those in the loop. They get a copy of the batch's registers and private memory instead, and the
//! two *strands* run by turns and never meet again. Each is a lock-step run of some of the lanes, so
//! whatever was uniform still is. Barriers and collectives need a whole group in one strand.

use refcl_simd::{IndexCache, Mask};

use super::Machine;
use super::batch_memory::Aligned;
use super::compaction::Compactor;
use super::flow::Flow;
use super::values::Values;

/// No more strands are made when those of a batch hold this much.
const MOST_BYTES: usize = 1 << 28;

/// The parts of a [`Machine`] that belong to lanes that are not running.
pub struct Strand<'a> {
    pub values: Values,
    pub private: Aligned,
    pub flow: Flow,
    index_caches: Vec<IndexCache>,
    compactor: Compactor<'a>,
}

impl<'a> Machine<'a> {
    /// Makes a strand of those `overdue` lanes that can part from the rest, and says if there are any.
    pub(super) fn split_off(&mut self, overdue: &Mask) -> bool {
        let leaving = self.free_to_leave(overdue);
        let bytes = self.run.batch_bytes().saturating_mul(self.waiting.strands.len());
        if leaving.is_empty() || bytes > MOST_BYTES {
            return false;
        }
        let Ok(private) = self.memory.private.try_clone() else { return false };
        self.waiting.strands.push_back(Strand {
            values: self.values.clone(),
            private,
            flow: self.flow.split_off(&leaving),
            index_caches: self.index_caches.clone(),
            compactor: self.compactor.clone(),
        });
        // One strand's being past the last atomic says nothing of the others.
        self.pass_turn_at = u32::MAX;
        self.note_next_event();
        true
    }

    fn free_to_leave(&self, overdue: &Mask) -> Mask {
        let analysis = self.run.launch.kernel.analysis();
        if !analysis.has_barriers && !analysis.has_collectives {
            return *overdue;
        }
        let mut staying = self.flow.ready.lanes();
        staying.remove(overdue);
        staying.add(&self.mask);
        let group_of = |lane| self.compactor.origin(lane) / self.shape.group_size;
        let staying_groups: Mask = staying.lanes().map(group_of).collect();
        overdue.lanes().filter(|&lane| !staying_groups.contains(group_of(lane))).collect()
    }

    /// Makes `other` the running strand, and leaves the one that was running in its place.
    pub(super) fn swap_strand(&mut self, other: &mut Strand<'a>) {
        std::mem::swap(&mut self.values, &mut other.values);
        std::mem::swap(&mut self.memory.private, &mut other.private);
        std::mem::swap(&mut self.flow, &mut other.flow);
        std::mem::swap(&mut self.index_caches, &mut other.index_caches);
        std::mem::swap(&mut self.compactor, &mut other.compactor);
        self.note_next_event();
    }
}
