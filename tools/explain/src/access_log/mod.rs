//! `--trace`: the memory accesses, barriers and operations of chosen work-items, as JSON Lines. Each
//! work-item's lines come together and in program order, so they do not depend on the schedule.
//!
//! The engine tells of loads, stores and barriers by itself. The other values come from
//! [`TraceProbes`]. An atomic takes both: the engine tells where it was, and the probe that follows
//! completes its line.

mod event;
mod items;
mod probes;

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use parking_lot::Mutex;
use refcl_builtins::collective::Team;
use refcl_builtins::types::AddressSpace;
use refcl_checks::{Describer, Mark, OutputError, OutputFormat};
use refcl_interp::{
    ALL_PROBES, AllocationId, Argument, AtomicAccess, Barrier, BatchObserver, BatchShape,
    Direction, Launch, Mask, Memory, MemoryAccess, Observer, Probe,
};
use refcl_ir::Site;

use self::event::{Bytes, Details, Event, Place};
pub use self::items::ChosenItems;
pub use self::probes::TraceProbes;
use crate::ids::linear_global_id;

pub const TRACE: OutputFormat =
    OutputFormat { noun: "trace", mark: Mark::Keys(&["version", "event", "kernel"]) };

const FORMAT_VERSION: u32 = 2;
/// A launch's lines wait in memory until it ends. The chosen work-items share this equally, so
/// where one is cut short does not depend on the others.
const MAX_TEXT_BYTES: usize = 256 << 20;
/// The data of a larger copy is left out.
const MAX_DATA_BYTES: u64 = 128;

/// Observes one launch.
pub struct AccessLog<'a> {
    launch: &'a Launch<'a>,
    probes: &'a TraceProbes,
    chosen: &'a ChosenItems,
    /// The lines of each work-item whose batch has ended, by its linear global id.
    texts: Mutex<BTreeMap<u64, Vec<u8>>>,
}

impl<'a> AccessLog<'a> {
    /// `probes` are those of the launch's kernel.
    pub fn new(launch: &'a Launch<'a>, probes: &'a TraceProbes, chosen: &'a ChosenItems) -> Self {
        Self { launch, probes, chosen, texts: Mutex::default() }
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
        self.texts.into_inner().into_values().for_each(|lines| text.extend(lines));
        TRACE.open(path)?.append(&text)
    }

    /// Private memory is left out, as a device may keep it in registers. An image has events of
    /// its own.
    fn shows_bytes_of(&self, allocation: AllocationId) -> bool {
        let allocation = &self.launch.allocations[allocation];
        let argument = Describer::new(self.launch).argument(allocation.origin);
        allocation.space != AddressSpace::Private
            && !matches!(argument, Some(Argument::Image { .. }))
    }

    fn place(&self, access: &MemoryAccess, lane: usize, data: Option<&[u8]>) -> Place<'a> {
        let allocation = &self.launch.allocations[access.allocation];
        Place {
            space: allocation.space.name(),
            name: Describer::new(self.launch).name(allocation.origin).unwrap_or_default(),
            bytes: Bytes::new(access.offset(lane), access.bytes, data),
        }
    }
}

impl Observer for AccessLog<'_> {
    fn batch(&self, shape: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        let range = &self.launch.range;
        let follow = |lane| {
            let id = linear_global_id(range, shape.work_item(range, lane));
            let followed = || Followed { lane, id, text: Vec::new(), atomic_place: None };
            self.chosen.0.contains(&id).then(followed)
        };
        Box::new(BatchLog { log: self, items: (0..shape.lanes()).filter_map(follow).collect() })
    }
}

/// A chosen work-item.
struct Followed<'a> {
    lane: usize,
    id: u64,
    text: Vec<u8>,
    /// Between an atomic and its probe.
    atomic_place: Option<Place<'a>>,
}

struct BatchLog<'a, 'b> {
    log: &'b AccessLog<'a>,
    /// Those that still have room for lines.
    items: Vec<Followed<'a>>,
}

impl<'a> BatchLog<'a, '_> {
    /// Adds a line for each chosen lane of the mask that has details.
    fn note(
        &mut self,
        event: &'static str,
        site: Site,
        mask: &Mask,
        details: impl Fn(&mut Followed<'a>) -> Option<Details<'a>>,
    ) {
        let AccessLog { launch, chosen, texts, .. } = self.log;
        let (source, room) =
            (&launch.kernel.program().module().source, MAX_TEXT_BYTES / chosen.0.len());
        self.items.retain_mut(|item| {
            let Some(details) = mask.contains(item.lane).then(|| details(item)).flatten() else {
                return true;
            };
            let own_file = source.file_name(launch.kernel.function().declared);
            let file = Some(source.file_name(site.span)).filter(|&it| it != own_file);
            let has_room = item.text.len() < room;
            let (event, details) =
                if has_room { (event, details) } else { ("truncated", Details::None {}) };
            let line = Event { item: item.id, event, details, file, line: source.line(site.span) };
            serde_json::to_writer(&mut item.text, &line).expect("its keys are all strings");
            item.text.push(b'\n');
            if !has_room {
                item.hand_in(texts);
            }
            has_room
        });
    }
}

impl Followed<'_> {
    fn hand_in(&mut self, texts: &Mutex<BTreeMap<u64, Vec<u8>>>) {
        // A lane that only pads a small group has no lines, and may have a real work-item's id.
        if !self.text.is_empty() {
            texts.lock().insert(self.id, std::mem::take(&mut self.text));
        }
    }
}

/// A launch that ends early has its lines so far.
impl Drop for BatchLog<'_, '_> {
    fn drop(&mut self) {
        self.items.iter_mut().for_each(|item| item.hand_in(&self.log.texts));
    }
}

/// What a lane is about to read or write, if that is short and known.
fn data(access: &MemoryAccess, lane: usize, memory: &dyn Memory) -> Option<Vec<u8>> {
    let length = (access.bytes <= MAX_DATA_BYTES).then_some(access.bytes as usize)?;
    match access.direction {
        Direction::Read => {
            let mut bytes = vec![0; length];
            memory.read(access.allocation, lane, access.offset(lane), &mut bytes).then_some(bytes)
        }
        Direction::Write => {
            let size = length.checked_div(access.stored.len())?;
            let components = access.stored.iter().map(|column| column.get(lane).to_le_bytes());
            Some(components.flat_map(|bytes| bytes.into_iter().take(size)).collect())
        }
    }
}

impl BatchObserver for BatchLog<'_, '_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        !self.items.is_empty() && self.log.shows_bytes_of(allocation)
    }

    fn access(&mut self, access: &MemoryAccess, memory: &dyn Memory) {
        if self.watches(access.allocation, access.direction) {
            let log = self.log;
            let event = if access.direction == Direction::Read { "read" } else { "write" };
            self.note(event, access.site, access.mask, |item| {
                let data = data(access, item.lane, memory);
                Some(Details::Access(log.place(access, item.lane, data.as_deref())))
            });
        }
    }

    fn atomic(&mut self, AtomicAccess { access, .. }: &AtomicAccess) {
        if self.watches(access.allocation, access.direction) {
            for item in self.items.iter_mut().filter(|it| access.mask.contains(it.lane)) {
                item.atomic_place = Some(self.log.place(access, item.lane, None));
            }
        }
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let event = if barrier.team == Team::SubGroup { "sub_group_barrier" } else { "barrier" };
        self.note(event, barrier.site, barrier.mask, |_| Some(Details::None {}));
    }

    fn probes(&self) -> Range<u32> {
        ALL_PROBES
    }

    fn probe(&mut self, probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        let AccessLog { launch, probes, .. } = *self.log;
        if let Some(step) = probes.step(probe.id) {
            self.note(step.event(), probe.site, probe.mask, |item| {
                step.details(launch, probe.operands, item.lane, item.atomic_place.take())
            });
        }
        ControlFlow::Continue(())
    }
}
