//! Decides which memory of a launch has a shadow, and where in it each allocation lies.
//!
//! An *area* is a range of memory with one shadow. Allocations that overlap on the host, such as a
//! buffer and its sub-buffer, share an area, so that one byte has one address by either name.
//! Memory that no code of the kernel can write has no area, since reads alone cannot race. Nor has
//! a buffer for which [`super::proof`] shows that there is no race.

use cranelift_entity::{EntityRef, SecondaryMap};
use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::types::AddressSpace;
use refcl_interp::{AllocationId, Origin, STORAGE_ALIGNMENT};

use super::phases::Phase;
use super::proof::Prover;

/// The memory model orders these two apart from each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Local,
    Global,
}

impl Space {
    pub const ALL: [Self; 2] = [Self::Local, Self::Global];

    pub fn other(self) -> Self {
        match self {
            Self::Local => Self::Global,
            Self::Global => Self::Local,
        }
    }

    pub fn is_fenced_by(self, flags: FenceFlags) -> bool {
        flags.intersects(match self {
            Self::Local => FenceFlags::LOCAL,
            Self::Global => FenceFlags::GLOBAL | FenceFlags::IMAGE,
        })
    }
}

/// A byte of memory that has a shadow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub area: usize,
    pub offset: u64,
}

/// Where an allocation lies in its area.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub space: Space,
    start: Address,
    /// The distance between the copies of a batch's work-groups; zero if they share the memory.
    pub group_stride: u64,
}

impl Placement {
    pub fn address(&self, group_in_batch: usize, offset: u64) -> Address {
        let offset = self.start.offset + group_in_batch as u64 * self.group_stride + offset;
        Address { offset, ..self.start }
    }
}

#[derive(Default)]
pub struct Areas {
    placements: SecondaryMap<AllocationId, Option<Placement>>,
    spaces: Vec<Space>,
    /// The first of the allocations that pointers may lead to later, if those can be written. Each
    /// has an area of its own, after the others.
    first_indirect: Option<usize>,
    /// For each phase, the local arrays that may have a race in it.
    doubtful: Vec<Vec<AllocationId>>,
}

impl Areas {
    pub fn new(prover: &Prover) -> Self {
        let (launch, has_copies) = (prover.launch, prover.facts.has_copies);
        let doubtful = vec![Vec::new(); prover.uses.phases.count];
        let mut areas = Self { doubtful, ..Self::default() };
        let is_written =
            |id: AllocationId| launch.kernel.pointers().may_write(launch.allocations[id].origin);
        let globals = &launch.kernel.program().module().globals;
        let is_filled_alike =
            |origin| matches!(origin, Origin::Global(global) if globals[global].is_filled_alike);
        let mut host_ranges = Vec::new();
        for (id, allocation) in launch.allocations.iter() {
            if let Some(view) = &allocation.view {
                let start = view.host_pointer().addr();
                host_ranges.push((start, start + view.len(), id));
            } else if allocation.space == AddressSpace::Local
                && (launch.range.group_size() > 1 || has_copies)
                && is_written(id)
                && !is_filled_alike(allocation.origin)
            {
                let start = Address { area: areas.add(Space::Local), offset: 0 };
                let group_stride = allocation.size.next_multiple_of(STORAGE_ALIGNMENT as u64);
                areas.placements[id] = Some(Placement { space: Space::Local, start, group_stride });
                let phases = prover.doubtful_phases(allocation.origin);
                phases.into_iter().for_each(|phase| areas.doubtful[phase].push(id));
            }
        }

        host_ranges.sort_unstable();
        let mut reach = 0;
        let overlapping = host_ranges.chunk_by(|&(_, end, _), &(start, ..)| {
            reach = reach.max(end);
            start < reach
        });
        let may_race = |members: &&[(usize, usize, AllocationId)]| match **members {
            [(.., id)] => is_written(id) && !prover.is_race_free(launch.allocations[id].origin),
            _ => members.iter().any(|&(.., id)| is_written(id)),
        };
        for members in overlapping.filter(may_race) {
            let area = areas.add(Space::Global);
            for &(start, _, id) in members {
                let start = Address { area, offset: (start - members[0].0) as u64 };
                areas.placements[id] =
                    Some(Placement { space: Space::Global, start, group_stride: 0 });
            }
        }
        let writes_indirectly =
            launch.kernel.pointers().may_write(Origin::Indirect) && !launch.shared.is_empty();
        areas.first_indirect = writes_indirectly.then(|| launch.allocations.iter().count());
        areas
    }

    fn add(&mut self, space: Space) -> usize {
        self.spaces.push(space);
        self.spaces.len() - 1
    }

    pub fn doubtful_in(&self, phase: Phase) -> &[AllocationId] {
        &self.doubtful[phase]
    }

    pub fn has(&self, space: Space) -> bool {
        self.spaces.contains(&space) || space == Space::Global && self.first_indirect.is_some()
    }

    pub fn placement(&self, allocation: AllocationId) -> Option<Placement> {
        self.placements[allocation].or_else(|| {
            let area = self.spaces.len() + allocation.index().checked_sub(self.first_indirect?)?;
            let start = Address { area, offset: 0 };
            Some(Placement { space: Space::Global, start, group_stride: 0 })
        })
    }

    pub fn space(&self, allocation: AllocationId) -> Option<Space> {
        self.placement(allocation).map(|placement| placement.space)
    }
}
