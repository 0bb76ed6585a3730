//! `--trace`: the memory accesses and barriers of chosen work-items, as JSON Lines. Each
//! work-item's lines come together and in program order, so they do not depend on the schedule.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::str::FromStr;

use parking_lot::Mutex;
use refcl_builtins::collective::Team;
use refcl_builtins::types::AddressSpace;
use refcl_checks::{Describer, Mark, OutputError, OutputFormat};
use refcl_interp::{
    AtomicAccess, Barrier, BatchObserver, BatchShape, Direction, Launch, Mask, Memory,
    MemoryAccess, Observer,
};
use refcl_ir::Site;
use serde::Serialize;

use crate::ids::linear_global_id;

pub const TRACE: OutputFormat =
    OutputFormat { noun: "trace", mark: Mark::Keys(&["version", "event", "kernel"]) };

const FORMAT_VERSION: u32 = 1;
const MAX_ITEMS: usize = 4096;
/// Shared equally among the chosen work-items of a launch.
const MAX_EVENTS: usize = 1 << 22;
/// The data of a larger copy is left out.
const MAX_DATA_BYTES: u64 = 128;

/// Work-items by their linear global ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChosenItems(BTreeSet<u64>);

impl Default for ChosenItems {
    fn default() -> Self {
        Self([0].into())
    }
}

impl FromStr for ChosenItems {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut ids = BTreeSet::new();
        for part in list.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let range = first.trim().parse::<u64>().ok().zip(last.trim().parse().ok());
            let (first, last) = (range.filter(|(first, last)| first <= last))
                .ok_or("expected linear global ids and ranges of them, such as 0,32-63")?;
            ids.extend((first..=last).take(MAX_ITEMS + 1));
            if ids.len() > MAX_ITEMS {
                return Err(format!("at most {MAX_ITEMS} work-items can be traced"));
            }
        }
        Ok(Self(ids))
    }
}

#[derive(Serialize)]
struct Event<'a> {
    item: u64,
    event: &'static str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
    line: u32,
}

#[derive(Serialize)]
struct Place<'a> {
    space: &'static str,
    name: &'a str,
    offset: u64,
    bytes: u64,
    /// In hexadecimal, in the order of the addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

/// Observes one launch.
pub struct AccessLog<'a> {
    launch: &'a Launch<'a>,
    chosen: &'a ChosenItems,
    events: Mutex<BTreeMap<u64, Vec<Event<'a>>>>,
}

impl<'a> AccessLog<'a> {
    pub fn new(launch: &'a Launch<'a>, chosen: &'a ChosenItems) -> Self {
        Self { launch, chosen, events: Mutex::default() }
    }

    /// In one write, which those of other launches cannot split.
    pub fn append_to(self, path: &Path) -> Result<(), OutputError> {
        let range = self.launch.range;
        let header = serde_json::json!({
            "version": FORMAT_VERSION,
            "event": "launch",
            "kernel": self.launch.kernel.function().name,
            "global": range.global,
            "local": range.local,
        });
        let mut text = format!("{header}\n").into_bytes();
        for event in self.events.into_inner().values().flatten() {
            serde_json::to_writer(&mut text, event).expect("an event has only strings and numbers");
            text.push(b'\n');
        }
        TRACE.open(path)?.append(&text)
    }
}

impl Observer for AccessLog<'_> {
    fn batch(&self, shape: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        let range = &self.launch.range;
        let linear_id = |lane| linear_global_id(range, shape.work_item(range, lane));
        let lanes = (0..shape.lanes()).map(|lane| (lane, linear_id(lane)));
        let lanes = lanes.filter(|it| self.chosen.0.contains(&it.1)).collect();
        Box::new(BatchLog { log: self, lanes })
    }
}

struct BatchLog<'a, 'b> {
    log: &'b AccessLog<'a>,
    /// The chosen lanes, with their linear global ids.
    lanes: Vec<(usize, u64)>,
}

impl<'a> BatchLog<'a, '_> {
    fn note(
        &self,
        event: &'static str,
        site: Site,
        mask: &Mask,
        place: impl Fn(usize) -> Option<Place<'a>>,
    ) {
        let room = MAX_EVENTS / self.log.chosen.0.len();
        for &(lane, item) in self.lanes.iter().filter(|it| mask.contains(it.0)) {
            let line = self.log.launch.kernel.program().module().source.line(site.span);
            let mut events = self.log.events.lock();
            let events = events.entry(item).or_default();
            if events.len() < room {
                events.push(Event { item, event, place: place(lane), line });
            } else if events.len() == room {
                events.push(Event { item, event: "truncated", place: None, line });
            }
        }
    }

    /// Private memory is left out, as a device may keep it in registers.
    fn note_access(
        &self,
        event: &'static str,
        access: &MemoryAccess,
        data: impl Fn(usize) -> Option<Vec<u8>>,
    ) {
        let allocation = &self.log.launch.allocations[access.allocation];
        if allocation.space == AddressSpace::Private {
            return;
        }
        let name = Describer::new(self.log.launch).name(allocation.origin).unwrap_or_default();
        self.note(event, access.site, access.mask, |lane| {
            let data = (access.bytes <= MAX_DATA_BYTES).then(|| data(lane)).flatten();
            Some(Place {
                space: allocation.space.name(),
                name,
                offset: access.offset(lane),
                bytes: access.bytes,
                data: data.map(|bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
            })
        });
    }
}

impl BatchObserver for BatchLog<'_, '_> {
    fn access(&mut self, access: &MemoryAccess, memory: &dyn Memory) {
        match access.direction {
            Direction::Read => self.note_access("read", access, |lane| {
                let mut bytes = vec![0; access.bytes as usize];
                let is_read = memory.read(access.allocation, lane, access.offset(lane), &mut bytes);
                is_read.then_some(bytes)
            }),
            Direction::Write => self.note_access("write", access, |lane| {
                let size = (access.bytes as usize).checked_div(access.stored.len())?;
                let components = access.stored.iter().map(|column| column.get(lane).to_le_bytes());
                Some(components.flat_map(|bytes| bytes.into_iter().take(size)).collect())
            }),
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note_access("atomic", &atomic.access, |_| None);
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let event = if barrier.team == Team::SubGroup { "sub_group_barrier" } else { "barrier" };
        self.note(event, barrier.site, barrier.mask, |_| None);
    }
}
