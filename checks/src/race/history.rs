//! Numbers the accesses, so that the shadow can remember one in 32 bits.
//!
//! An event is one instruction of one batch, and stands for all its runs between two points of
//! synchronisation. Time is the count of events. A stamp is an event's time and a lane.

use refcl_interp::{AllocationId, BatchShape, MAX_LANES};
use refcl_ir::Inst;
use rustc_hash::FxHashMap;

use super::Manner;
use crate::lanes::Item;

pub type Time = u64;

const LANE_BITS: u32 = MAX_LANES.ilog2();
/// After this many events the stamps run out, and the detector starts afresh.
const MAX_EVENTS: Time = (1 << (u32::BITS - LANE_BITS)) - 1;

/// Later events have greater stamps. The default is no access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u32);

impl Stamp {
    pub fn lane(self) -> usize {
        self.0 as usize % MAX_LANES
    }

    /// Of an event's first stamp.
    pub fn with_lane(self, lane: usize) -> Self {
        Self(self.0 | lane as u32)
    }
}

/// Neighbouring stamps mostly differ in a way that repeats, so their differences compress well.
pub fn pack(stamps: &[Stamp]) -> Box<[u8]> {
    let earlier = std::iter::once(&Stamp(0)).chain(stamps);
    let differences = stamps.iter().zip(earlier).map(|(to, from)| to.0.wrapping_sub(from.0));
    let bytes: Vec<_> = differences.map(u32::to_le_bytes).collect();
    lz4_flex::compress_prepend_size(bytes.as_flattened()).into()
}

pub fn unpack(packed: &[u8]) -> Box<[Stamp]> {
    let bytes = lz4_flex::decompress_size_prepended(packed).expect("`pack` made these bytes");
    let stamps = bytes.as_chunks().0.iter().scan(0u32, |stamp, &difference| {
        *stamp = stamp.wrapping_add(u32::from_le_bytes(difference));
        Some(Stamp(*stamp))
    });
    stamps.collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub first_group: u64,
    pub group_size: u16,
    pub inst: Inst,
    pub allocation: AllocationId,
    pub manner: Manner,
}

impl Event {
    pub fn item(&self, lane: usize) -> Item {
        let group_size = self.group_size.into();
        Item::of_lane(BatchShape { first_group: self.first_group, groups: 0, group_size }, lane)
    }
}

pub struct History {
    /// The events from `oldest` on. Stamps of earlier ones mean nothing.
    events: Vec<Event>,
    oldest: Time,
    /// The time of stamp zero.
    base: Time,
    /// The batch whose events are the latest, by its first group, and the time of the first of them.
    batch: (u64, Time),
    /// The last point of synchronisation.
    epoch: Time,
    latest: FxHashMap<Inst, Time>,
}

impl Default for History {
    fn default() -> Self {
        let latest = FxHashMap::default();
        Self { events: Vec::new(), oldest: 1, base: 0, batch: (0, 1), epoch: 1, latest }
    }
}

impl History {
    fn now(&self) -> Time {
        self.oldest + self.events.len() as Time
    }

    /// Marks a point of synchronisation, and gives a time that is after every access so far and
    /// not after any to come.
    pub fn tick(&mut self) -> Time {
        self.epoch = self.now();
        self.epoch
    }

    pub fn forget(&mut self) {
        self.oldest = self.tick();
        self.events.clear();
    }

    pub fn is_full(&self) -> bool {
        self.now() - self.base >= MAX_EVENTS
    }

    /// Forgets, and uses the stamps again. The shadow must have been emptied.
    pub fn restart(&mut self) {
        self.forget();
        self.base = self.oldest - 1;
    }

    /// Gives the stamp of the event's first lane.
    pub fn add(&mut self, event: Event) -> Stamp {
        if self.batch.0 != event.first_group {
            self.batch = (event.first_group, self.tick());
        }
        let now = self.now();
        let time = self.latest.entry(event.inst).or_default();
        if *time < self.epoch || self.events[(*time - self.oldest) as usize] != event {
            *time = now;
            self.events.push(event);
        }
        let time = *time;
        self.first_stamp(time)
    }

    fn first_stamp(&self, time: Time) -> Stamp {
        Stamp(((time.max(self.oldest) - self.base) as u32) << LANE_BITS)
    }

    /// Lower stamps mean nothing.
    pub fn oldest_stamp(&self) -> Stamp {
        self.first_stamp(self.oldest)
    }

    /// All stamps from this one on are the current batch's.
    pub fn batch_stamp(&self) -> Stamp {
        self.first_stamp(self.batch.1)
    }

    pub fn time(&self, stamp: Stamp) -> Time {
        self.base + Time::from(stamp.0 >> LANE_BITS)
    }

    pub fn event(&self, stamp: Stamp) -> &Event {
        &self.events[(self.time(stamp) - self.oldest) as usize]
    }
}
