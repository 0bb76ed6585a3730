//! The observer that runs a [`Plan`] beside one run of the kernel.
//!
//! The engine goes one way at each branch. Where a lane's condition could legally go either way,
//! the lane is *astray* until the branch's paths join: what it writes meanwhile is unknown, and so
//! are the values that the branch decides. That leaves the writes of the path that it did not take.
//! A second run finds those, by sending each lane the other way at its first such branch. For any
//! later one, two runs are not enough, and all the memory that it might write is *spoilt*.

mod collective;
mod image;
mod memory;
mod steps;
mod sum;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicBool;

use cranelift_entity::EntityRef;
use parking_lot::Mutex;
use refcl_builtins::image::{ImageLayout, PixelType};
use refcl_builtins::types::{AddressSpace, ScalarType};
use refcl_interp::{
    ALL_PROBES, AllocationId, Argument, AtomicAccess, BatchObserver, BatchShape, Direction, Launch,
    MemoryAccess, Observer, Origin, Probe, View,
};
use refcl_launch::Element;
use rustc_hash::FxHashMap;

use self::memory::Loaded;
use self::sum::Sum;
use crate::allowance::Allowance;
use crate::analysis::{Analysis, Place};
use crate::plan::Plan;
use crate::range::Doubt;
use crate::rules::{Aim, Lanes};
use crate::shadow::{Cell, Shadow};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    pub aim: Aim,
    /// Whether each lane goes the other way at its first doubtful branch.
    pub flips: bool,
}

/// One variable, or all the arguments that share a storage.
struct Area {
    place: Place,
    /// Of one copy: each group has its own of local memory, and each lane of private memory.
    bytes: usize,
    is_loose: bool,
    is_written: bool,
    /// The index of the launch's storage, if it is one.
    storage: Option<usize>,
    /// Only global memory's is used. The rest is each batch's own.
    state: AreaState,
}

pub struct AreaState {
    pub shadow: Shadow,
    /// By offset.
    sums: Mutex<FxHashMap<usize, Sum>>,
    /// Why any of it may have been overwritten.
    pub spoilt: Mutex<Option<Doubt>>,
}

impl AreaState {
    fn new(bytes: usize, cell_bytes: usize) -> Self {
        Self {
            shadow: Shadow::new(bytes, cell_bytes),
            sums: Mutex::default(),
            spoilt: Mutex::default(),
        }
    }
}

struct Allocation {
    area: usize,
    /// Where it starts in its area.
    start: usize,
    image: Option<(ImageLayout, View, Element)>,
}

pub struct Watch<'a> {
    plan: &'a Plan,
    allowance: &'a Allowance,
    pass: Pass,
    cell_bytes: usize,
    sub_group_size: usize,
    areas: Vec<Area>,
    allocations: Vec<Allocation>,
    /// Whether a run that flips would see more than this one.
    pub has_other_way: AtomicBool,
    /// The columns of batches that have ended.
    spare_columns: Mutex<Vec<Vec<Lanes>>>,
}

impl<'a> Watch<'a> {
    pub fn new(
        plan: &'a Plan,
        analysis: &Analysis,
        allowance: &'a Allowance,
        pass: Pass,
        launch: &Launch,
        storages: &[&View],
    ) -> Self {
        let (mut areas, mut allocations) = (Vec::<Area>::new(), Vec::new());
        let mut cell_bytes = plan.cell_bytes;
        for (_, allocation) in launch.allocations.iter() {
            let place = analysis.places.place(allocation.space, Some(allocation.origin));
            let address = allocation.view.as_ref().map(View::address);
            let start_in = |view: &View| {
                address?.checked_sub(view.address()).filter(|&it| it < view.len() as u64)
            };
            let storage = storages
                .iter()
                .enumerate()
                .find_map(|(index, view)| Some((index, start_in(view)? as usize)));
            let image = match allocation.origin {
                Origin::Parameter(index)
                    if let Argument::Image { view, layout } = &launch.arguments[index] =>
                {
                    Some((*layout, view.clone(), Element::of_pixel(layout)))
                }
                _ => None,
            };
            let area = areas.iter().position(|it| it.place == place).unwrap_or_else(|| {
                areas.push(Area {
                    place,
                    bytes: storage
                        .map_or(allocation.size as usize, |(index, _)| storages[index].len()),
                    is_loose: analysis.in_memory(place) != 0,
                    is_written: false,
                    storage: storage.map(|it| it.0),
                    state: AreaState::new(0, 1),
                });
                areas.len() - 1
            });
            areas[area].is_written |= analysis.places.pointers.may_write(allocation.origin);
            let start = storage.map_or(0, |it| it.1);
            let channel =
                image.as_ref().and_then(|it| it.2.component()).map(|it| it.scalar_type().bytes());
            if areas[area].is_loose {
                cell_bytes = 1 << (cell_bytes | start | channel.unwrap_or(0)).trailing_zeros();
            }
            allocations.push(Allocation { area, start, image });
        }
        for area in areas.iter_mut().filter(|it| it.place.space == AddressSpace::Global) {
            area.state = AreaState::new(area.bytes, cell_bytes);
        }
        let (has_other_way, spare_columns) = Default::default();
        let sub_group_size = launch.settings.sub_group_size as usize;
        Self {
            plan,
            allowance,
            pass,
            cell_bytes,
            sub_group_size,
            areas,
            allocations,
            has_other_way,
            spare_columns,
        }
    }

    /// The place and the final state of each storage that the kernel can reach, by its index.
    pub fn into_storages(self) -> FxHashMap<usize, (Place, AreaState)> {
        self.areas
            .into_iter()
            .filter_map(|area| Some((area.storage?, (area.place, area.state))))
            .collect()
    }
}

#[derive(Clone, Copy, Default)]
struct LaneState {
    /// The outermost doubtful branch that it has not yet come back from.
    astray: Option<(usize, Doubt)>,
    /// Whether it has met the one branch at which a second run goes the other way.
    has_forked: bool,
}

struct Batch<'a> {
    watch: &'a Watch<'a>,
    shape: BatchShape,
    /// By their homes.
    columns: Vec<Lanes>,
    /// For each area, what is used of it if it is local or private.
    own: Vec<AreaState>,
    /// What this batch has spoilt: an area, and which copy of it.
    spoilt: FxHashMap<(usize, usize), Doubt>,
    lanes: Vec<LaneState>,
    astray_count: usize,
    /// What the last load found loose: the lane, the component, and the range.
    loaded: Vec<(usize, usize, Loaded)>,
    /// What a copy has read and not yet written: the lane, and how far into the copy.
    copied: Vec<(usize, usize, Cell)>,
    /// The lanes whose copy reads spoilt memory.
    copied_doubts: Vec<(usize, Doubt)>,
}

impl Observer for Watch<'_> {
    fn batch(&self, shape: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        let mut columns = self.spare_columns.lock().pop().unwrap_or_default();
        columns
            .resize_with(self.plan.homes.iter().max().map_or(0, |last| last + 1), Lanes::default);
        for Lanes { low, high } in &mut columns {
            [low, high].into_iter().for_each(|ends| ends.resize(shape.lanes(), 0.0));
        }
        let copies = |area: &Area| match area.place.space {
            AddressSpace::Private => shape.lanes(),
            AddressSpace::Local => shape.groups,
            _ => 0,
        };
        let own =
            |area: &Area| AreaState::new(memory::stride(area) * copies(area), self.cell_bytes);
        Box::new(Batch {
            watch: self,
            shape,
            columns,
            own: self.areas.iter().map(own).collect(),
            spoilt: FxHashMap::default(),
            lanes: vec![LaneState::default(); shape.lanes()],
            astray_count: 0,
            loaded: Vec::new(),
            copied: Vec::new(),
            copied_doubts: Vec::new(),
        })
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.watch.spare_columns.lock().push(std::mem::take(&mut self.columns));
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, direction: Direction) -> bool {
        self.watch.allocations.get(allocation.index()).is_some_and(
            |&Allocation { area, .. }| {
                let has_news = || self.state(area).shadow.is_in_use() || !self.spoilt.is_empty();
                self.watch.areas[area].is_loose && (direction == Direction::Write || has_news())
            },
        )
    }

    fn access(&mut self, access: &MemoryAccess, _: &dyn refcl_interp::Memory) {
        match access.direction {
            _ if !self.watches(access.allocation, access.direction) => {}
            Direction::Read => self.read(access),
            Direction::Write => self.write(access, None),
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        if self.watches(atomic.access.allocation, Direction::Write) {
            self.write(&MemoryAccess { mask: atomic.wrote, ..atomic.access }, atomic.found);
        }
    }

    fn probes(&self) -> Range<u32> {
        ALL_PROBES
    }

    fn probe(&mut self, probe: &mut Probe, _: &dyn refcl_interp::Memory) -> ControlFlow<()> {
        let runs: smallvec::SmallVec<[_; 8]> = probe.mask.runs().collect();
        for (step, span) in &self.watch.plan.probes[probe.id.index()] {
            self.step(step, *span, probe, &runs);
        }
        ControlFlow::Continue(())
    }
}

/// The type of a kernel's colour channels.
fn channel_type(pixel: PixelType) -> ScalarType {
    pixel.channel().scalar_type()
}
