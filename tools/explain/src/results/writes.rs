//! Finds the last write to each of some places in global memory. The launch must run on one thread:
//! only there is the last write that is seen also the last one that is made.

use std::ops::Range;

use parking_lot::Mutex;
use refcl_checks::Item;
use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, BatchShape, Direction, Launch, Memory, MemoryAccess,
    Observer,
};
use refcl_ir::Site;

const MAX_WATCHED_BYTES: u64 = 8;

/// A place of at most eight bytes.
#[derive(Clone, Debug)]
pub struct Watched {
    pub addresses: Range<u64>,
    /// What it will hold at the end, if that is known. Under a seed, the lanes of one store write in
    /// an order that observers are not told, and this shows which of them came last.
    pub last_bits: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub item: Item,
    pub site: Site,
    /// How many writes there were, with this one.
    pub count: u64,
}

pub struct LastWrites<'a> {
    launch: &'a Launch<'a>,
    /// By address, each with its index in `writes`.
    places: Vec<(Watched, usize)>,
    writes: Mutex<Vec<Option<Write>>>,
}

impl<'a> LastWrites<'a> {
    pub fn new(launch: &'a Launch<'a>, places: impl IntoIterator<Item = Watched>) -> Self {
        let mut places = Vec::from_iter(places.into_iter().zip(0..));
        places.sort_by_key(|(place, _)| place.addresses.start);
        Self { launch, writes: Mutex::new(vec![None; places.len()]), places }
    }

    /// In the order in which the places were given.
    pub fn into_writes(self) -> Vec<Option<Write>> {
        self.writes.into_inner()
    }

    fn overlapping(&self, addresses: Range<u64>) -> impl Iterator<Item = &(Watched, usize)> {
        let lowest = addresses.start.saturating_sub(MAX_WATCHED_BYTES);
        let near = &self.places[self.places.partition_point(|it| it.0.addresses.start < lowest)..];
        (near.iter().take_while(move |it| it.0.addresses.start < addresses.end))
            .filter(move |it| it.0.addresses.end > addresses.start)
    }
}

impl Observer for LastWrites<'_> {
    fn batch(&self, shape: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(BatchWrites { all: self, shape })
    }
}

struct BatchWrites<'a> {
    all: &'a LastWrites<'a>,
    shape: BatchShape,
}

impl BatchObserver for BatchWrites<'_> {
    fn watches(&self, allocation: AllocationId, direction: Direction) -> bool {
        direction == Direction::Write && self.all.launch.allocations[allocation].view.is_some()
    }

    fn access(&mut self, access: &MemoryAccess, _: &dyn Memory) {
        if access.direction == Direction::Write {
            self.note(access);
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&MemoryAccess { mask: atomic.wrote, ..atomic.access });
    }
}

impl BatchWrites<'_> {
    fn note(&self, write: &MemoryAccess) {
        let Some(view) = &self.all.launch.allocations[write.allocation].view else { return };
        let (mut writes, bytes) = (self.all.writes.lock(), write.bytes.max(1));
        let mut note_span = |lanes: Range<usize>, offset: u64| {
            let start = view.address() + offset;
            let end = start + lanes.len() as u64 * write.bytes;
            for (place, index) in self.all.overlapping(start..end) {
                let first = place.addresses.start.saturating_sub(start) / bytes;
                for step in first..(place.addresses.end.min(end) - start).div_ceil(bytes) {
                    let (lane, earlier) = (lanes.start + step as usize, writes[*index]);
                    let own =
                        Write { item: Item::of_lane(self.shape, lane), site: write.site, count: 0 };
                    let stays = could_stay(write, lane, start + step * bytes, place);
                    let last = earlier.filter(|_| !stays).unwrap_or(own);
                    writes[*index] =
                        Some(Write { count: earlier.map_or(0, |it| it.count) + 1, ..last });
                }
            }
        };
        write
            .mask
            .runs()
            .for_each(|run| write.offsets.for_each_span(write.bytes, run, &mut note_span));
    }
}

/// False if a lane, which writes from the address `start`, stores what the place will not end with.
fn could_stay(write: &MemoryAccess, lane: usize, start: u64, place: &Watched) -> bool {
    let component_bytes = write.bytes.checked_div(write.stored.len() as u64);
    let Some((last_bits, size)) = place.last_bits.zip(component_bytes) else { return true };
    let byte = |bits: u64, index: u64| (bits >> (8 * index)) as u8;
    let mut shared = place.addresses.start.max(start)..place.addresses.end.min(start + write.bytes);
    shared.all(|address| {
        let (component, within) = ((address - start) / size, (address - start) % size);
        byte(write.stored[component as usize].get(lane), within)
            == byte(last_bits, address - place.addresses.start)
    })
}
