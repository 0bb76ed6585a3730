//! Numbers the accesses, so that the shadow can remember one in 32 bits.
//!
//! An *event* is one instruction of one batch, and stands for all its runs between two points of
//! synchronisation: nothing can be ordered after one of those and not after the others. *Time* is
//! the count of events. A *stamp* is an event's number and a lane, like an epoch in FastTrack.
//!
//! When the numbers run out, the events that the shadow still refers to are numbered afresh, in the
//! same order and with the same times. Only if too many are left are the oldest forgotten. Their
//! cells are marked, so that an access that could race with one is reported as unchecked.

use refcl_interp::{AllocationId, BatchShape, NARROW_LANES};
use refcl_ir::Inst;
use rustc_hash::FxHashMap;

use super::AccessKind;
use super::shadow::Shadow;
use crate::headroom::Headroom;
use crate::lanes::Item;

pub type Time = u64;

/// Later events have greater stamps. The default is no access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u32);

impl Stamp {
    /// Some access, of which nothing more is known. It is less than the stamps of all events.
    pub const FORGOTTEN: Self = Self(1);
    /// Greater than the stamps of all events.
    pub const NEVER: Self = Self(u32::MAX);

    pub fn later_lane(self, count: u32) -> Self {
        Self(self.0 + count)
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
    pub kind: AccessKind,
}

impl Event {
    pub fn item(&self, lane: usize) -> Item {
        let group_size = self.group_size.into();
        Item::of_lane(BatchShape { first_group: self.first_group, groups: 0, group_size }, lane)
    }
}

pub struct History {
    /// How many of a stamp's low bits are its lane. Very large work-groups leave fewer for events.
    lane_bits: u32,
    events: Vec<(Event, Time)>,
    /// The number of the first of `events`. Stamps of earlier ones mean nothing.
    oldest: u32,
    now: Time,
    /// The batch whose events are the latest, by its first group, and the first one's number.
    batch: (u64, u32),
    /// The number of the first event since the last point of synchronisation.
    unsynchronised: u32,
    latest: FxHashMap<Inst, u32>,
}

impl History {
    /// For a launch whose work-groups have at most `group_size` work-items.
    pub fn new(group_size: usize) -> Self {
        let lane_bits = group_size.max(NARROW_LANES).next_power_of_two().ilog2();
        let (events, latest) = Default::default();
        Self { lane_bits, events, oldest: 1, now: 1, batch: (0, 1), unsynchronised: 1, latest }
    }

    fn max_events(&self) -> u32 {
        u32::MAX >> self.lane_bits
    }

    fn first_stamp(&self, number: u32) -> Stamp {
        Stamp(number << self.lane_bits)
    }

    pub fn lane(&self, stamp: Stamp) -> usize {
        (stamp.0 & ((1 << self.lane_bits) - 1)) as usize
    }

    fn next_number(&self) -> u32 {
        self.oldest + self.events.len() as u32
    }

    /// Marks a point of synchronisation, and gives a time that is after every access so far and
    /// not after any to come.
    pub fn tick(&mut self) -> Time {
        self.unsynchronised = self.next_number();
        self.now
    }

    pub fn forget(&mut self) {
        self.tick();
        self.oldest = self.next_number();
        self.events.clear();
    }

    /// Gives the stamp of the event's first lane, or none if memory has run short.
    pub fn add(&mut self, event: Event, shadow: &mut Shadow, headroom: &Headroom) -> Option<Stamp> {
        if self.next_number() == self.max_events() {
            self.renumber(shadow, headroom)?;
        }
        let next = self.next_number();
        if self.batch.0 != event.first_group {
            (self.batch, self.unsynchronised) = ((event.first_group, next), next);
        }
        let number = self.latest.entry(event.inst).or_default();
        if *number < self.unsynchronised || self.events[(*number - self.oldest) as usize].0 != event
        {
            if !headroom.take_slot::<(Event, Time)>(self.events.len(), self.events.capacity()) {
                return None;
            }
            *number = next;
            self.events.push((event, self.now));
            self.now += 1;
        }
        let number = *number;
        Some(self.first_stamp(number))
    }

    #[cold]
    fn renumber(&mut self, shadow: &mut Shadow, headroom: &Headroom) -> Option<()> {
        let mut is_in_use = headroom.filled(false, self.events.len());
        let mut renamed = headroom.filled(Stamp::FORGOTTEN, self.events.len());
        if headroom.ran_out() {
            return None;
        }
        let oldest = self.oldest_stamp();
        shadow.for_each_stamp(|stamp| {
            if *stamp >= oldest {
                is_in_use[self.index(*stamp)] = true;
            }
        });
        let in_use = || (0..is_in_use.len()).filter(|&index| is_in_use[index]);
        // Renumbering visits the whole shadow, so it must free enough numbers to be rare.
        let (most_kept, mut kept) = (self.max_events() as usize / 4 * 3, 0);
        for index in in_use().skip(in_use().count().saturating_sub(most_kept)) {
            self.events[kept] = self.events[index];
            kept += 1;
            renamed[index] = self.first_stamp(kept as u32);
        }
        shadow.for_each_stamp(|stamp| {
            *stamp = match (*stamp >= oldest).then(|| renamed[self.index(*stamp)]) {
                Some(first) if first != Stamp::FORGOTTEN => first.with_lane(self.lane(*stamp)),
                None if *stamp != Stamp::FORGOTTEN => Stamp::default(),
                _ => Stamp::FORGOTTEN,
            }
        });
        self.events.truncate(kept);
        self.latest.clear();
        self.oldest = 1;
        (self.batch.1, self.unsynchronised) = (self.next_number(), self.next_number());
        Some(())
    }

    /// Lower stamps stand for no event.
    pub fn oldest_stamp(&self) -> Stamp {
        self.first_stamp(self.oldest)
    }

    /// All stamps from this one on are the current batch's.
    pub fn batch_stamp(&self) -> Stamp {
        self.first_stamp(self.batch.1.max(self.oldest))
    }

    fn index(&self, stamp: Stamp) -> usize {
        ((stamp.0 >> self.lane_bits) - self.oldest) as usize
    }

    pub fn time(&self, stamp: Stamp) -> Time {
        self.events[self.index(stamp)].1
    }

    pub fn event(&self, stamp: Stamp) -> &Event {
        &self.events[self.index(stamp)].0
    }
}
