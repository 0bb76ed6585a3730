//! Finds the loops whose lanes can change places, and what has to move with a lane.
//!
//! Lanes may move if nothing in the loop can tell where they are: no barrier, collective, atomic or
//! `printf`, and no memory that is found by a lane's place unless it can move too. Registers that are only
//! used inside the loop are dead at its back edge, so they stay.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use cranelift_entity::{EntityRef, SecondaryMap};
use refcl_builtins::types::AddressSpace;
use refcl_ir::{Inst, Op, Type};

use super::allocate::Assignment;
use super::graph::{Action, Reg, Shape, Step};
use super::listing::{Exit, Listing, Segment, SegmentId};
use crate::analysis::PrivateSlot;
use crate::bytecode::{AccessKind, Address, Compaction, Location};
use crate::plan::Plan;
use crate::{Kernel, Origin};

/// Keeps the search linear, however deeply loops nest.
const MOST_SEGMENTS: usize = 512;
const MOST_PRIVATE_ROWS: u64 = 256;
/// What an access with a cached index loses, in steps, when its lanes are no longer in order.
const COST_OF_DISORDER: i64 = 4;

pub struct Compactions<'a> {
    kernel: &'a Kernel,
    plan: &'a Plan,
    listing: &'a Listing,
    assignment: &'a Assignment,
    /// The first and the last segment that use each register.
    uses: SecondaryMap<Reg, Option<(SegmentId, SegmentId)>>,
    first_split: Option<SegmentId>,
}

fn registers(segment: &Segment) -> impl Iterator<Item = Reg> {
    segment.reads().chain(segment.steps.iter().flat_map(|step| &step.results).copied())
}

impl<'a> Compactions<'a> {
    pub fn new(
        kernel: &'a Kernel,
        plan: &'a Plan,
        listing: &'a Listing,
        assignment: &'a Assignment,
    ) -> Self {
        let mut uses: SecondaryMap<Reg, Option<_>> = SecondaryMap::new();
        for (id, segment) in &listing.segments {
            registers(segment).for_each(|reg| uses[reg].get_or_insert((id, id)).1 = id);
        }
        let varies = |reg| listing.regs[reg].shape == Shape::Varying;
        let mut splits =
            listing.segments.iter().filter(|(_, it)| it.condition().is_some_and(varies));
        Self {
            kernel,
            plan,
            listing,
            assignment,
            uses,
            first_split: splits.next().map(|(id, _)| id),
        }
    }

    /// The segment after the loop with this header, if it has a compaction and may be entered by few lanes.
    pub fn end_of_thin_loop(&self, header: SegmentId) -> Option<SegmentId> {
        let extent = self.listing.loops_around(header).next()?;
        let end = SegmentId::new(extent.end().index() + 1);
        let may_be_thin = *extent.start() == header && self.first_split? < header;
        (may_be_thin && self.listing.segments.is_valid(end)).then_some(())?;
        self.at(*extent.end()).map(|_| end)
    }

    /// For the loop whose back edge is in `latch`, in code that runs in lock-step.
    pub fn at(&self, latch: SegmentId) -> Option<Compaction> {
        let extent = self.listing.loops_around(latch).next()?;
        let ids = extent.start().index()..=latch.index();
        let is_last =
            *extent.end() == latch && matches!(self.listing.segments[latch].exit, Exit::Repeat(_));
        let segments = &self.listing.segments.values().as_slice()[ids];
        if !is_last || segments.len() > MOST_SEGMENTS || self.first_split? > latch {
            return None;
        }

        let (mut slots, mut steps) = (Vec::new(), 0);
        for step in segments.iter().flat_map(|segment| &segment.steps) {
            steps += self.weight(step);
            match step.action {
                Action::Pure(_)
                | Action::Move { .. }
                | Action::Neighbours(_)
                | Action::Products
                | Action::EndOfProducts => {}
                Action::Access { form, .. }
                    if form.access.volatile || matches!(form.kind, AccessKind::Atomic(_)) =>
                {
                    return None;
                }
                Action::Access { inst, .. } => self.add_private_slots(inst, &mut slots)?,
                Action::Effect(inst) => match self.kernel.function().insts[inst].op {
                    Op::Assert(_) | Op::ImageRead { .. } => {}
                    _ => return None,
                },
            }
        }
        let private_rows = slots.iter().map(|(slot, size)| size.div_ceil(slot.cell_bytes));
        if private_rows.fold(0, u64::saturating_add) > MOST_PRIVATE_ROWS {
            return None;
        }
        let private = slots.iter().flat_map(|&(slot, size)| {
            let rows = (slot.start..slot.start + size).step_by(slot.cell_bytes as usize);
            rows.map(move |row| (row as usize * self.plan.capacity(), slot.cell_bytes as usize))
        });
        // The variables of different calls may have the same rows.
        let private: BTreeSet<_> = private.collect();
        Some(Compaction {
            registers: self.outliving(segments, extent),
            private: private.into_iter().collect(),
            steps: usize::try_from(steps).ok().filter(|&steps| steps > 0)?,
        })
    }

    fn weight(&self, step: &Step) -> i64 {
        let is_cached = matches!(step.action, Action::Access { .. })
            && self.listing.regs[step.args[Address::REGISTERS - 1]].is_index_cache();
        let varies = |&reg: &Reg| self.listing.regs[reg].shape == Shape::Varying;
        match is_cached {
            true => -COST_OF_DISORDER,
            false => step.args.iter().chain(&step.results).any(varies).into(),
        }
    }

    /// None if the memory that an instruction reaches cannot follow a lane.
    fn add_private_slots(&self, inst: Inst, slots: &mut Vec<(PrivateSlot, u64)>) -> Option<()> {
        let (function, analysis) = (self.kernel.function(), self.kernel.analysis());
        let args = function.insts[inst].args.iter();
        for &pointer in args.filter(|&&arg| function.type_of(arg) == Type::Pointer) {
            let reaches = |space| analysis.pointers.of(pointer).may_reach(space);
            if let Some(Origin::Slot(slot)) = analysis.pointers.of(pointer).only() {
                let slot = (analysis.private.slots[slot], function.slots[slot].size);
                if !slots.contains(&slot) {
                    slots.push(slot);
                }
            } else if reaches(AddressSpace::Private)
                || reaches(AddressSpace::Local) && self.plan.groups_per_batch > 1
            {
                return None;
            }
        }
        Some(())
    }

    /// The places of the varying registers that are used both inside a loop and outside it.
    fn outliving(
        &self,
        segments: &[Segment],
        extent: &RangeInclusive<SegmentId>,
    ) -> Box<[Location]> {
        let outlives = |&reg: &Reg| {
            self.listing.regs[reg].shape == Shape::Varying
                && self.uses[reg]
                    .is_some_and(|(first, last)| first < *extent.start() || last > *extent.end())
        };
        let regs = segments.iter().flat_map(registers).filter(outlives);
        let mut places: Vec<_> = regs.filter_map(|reg| self.assignment.locations[reg]).collect();
        places.sort_unstable_by_key(|place| place.register());
        places.dedup_by_key(|place| place.register());
        places.into()
    }
}
