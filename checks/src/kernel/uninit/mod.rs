//! Finds undefined values that have an effect, after MemorySanitizer (Stepanov and Serebryany,
//! 2015). They come from variables that were never set, from memory that nothing wrote, and from
//! operations whose results the device chooses.
//!
//! A value that may be undefined gets a shadow, computed by ordinary instructions beside it. The
//! shadow of private and local memory is kept here, from the engine's access events, and probes
//! carry it to and from values. Copying an undefined value is no fault: it is reported where it
//! decides a branch or an address, or leaves the work-group. Unwritten global memory may even be
//! copied to other global memory, which is then unwritten too.

mod cause;
mod global;
mod instrument;
mod latitude;
mod memory;
mod rules;
mod wording;

use std::ops::{ControlFlow, Range};

use cause::Cause;
use cranelift_entity::SecondaryMap;
pub use global::may_read_unwritten;
pub use instrument::instrument;
pub use latitude::is_open;
use memory::{MemoryShadow, Start, Taint};
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::types::AddressSpace;
use refcl_interp::{
    AllocationId, Argument, AtomicAccess, BatchObserver, BatchShape, Column, Direction, Mask,
    Memory, MemoryAccess, Observer, Origin, Probe, View,
};
use refcl_ir::{Inst, Op, Slot};
use wording::{Effect, Key, Misuse};

use super::{Check, Watch};
use crate::Finding;
use crate::describe::Describer;
use crate::headroom::Headroom;
use crate::lanes::{Item, all_clear};
use crate::layout::{Coverage, Layout};
use crate::live::Audience;
use crate::probes::Probes;
use crate::tally::{Sighting, Tally};

const MAX_SCALAR_BYTES: u64 = 8;
/// The widest vector. Only a copy of a struct is larger.
const MAX_BYTES_WITHOUT_ASKING: u64 = 128;

/// A kernel's probes, and whether its loads from global memory have shadows.
#[derive(Debug)]
pub struct Shadowed {
    probes: Probes<Role>,
    reads_unwritten: bool,
    zeroed_local: bool,
}

/// What a probe does.
#[derive(Debug)]
pub enum Role {
    /// Gives the shadow of what was just loaded: for each element its cause, then perhaps its bits.
    Loaded {
        element_bytes: usize,
        has_bits: bool,
    },
    /// Gives the cause of the pixel that was just read.
    Pixel,
    /// Takes the shadow of what `inst` is about to write, for the elements that may be undefined.
    Writing {
        inst: Inst,
        element_bytes: usize,
        elements: Vec<WrittenElement>,
    },
    Declare(Slot),
    /// Takes an image, and the cause of each channel that is about to be written to it.
    Channels,
    /// An alarm, which takes the cause of a value that must be defined.
    Use(Effect),
}

/// Its operands are its cause, then perhaps its bits.
#[derive(Debug)]
pub struct WrittenElement {
    index: usize,
    has_bits: bool,
}

pub struct UninitCheck<'a> {
    probes: &'a Probes<Role>,
    reads_unwritten: bool,
    describer: Describer<'a>,
    /// For the private and local memory that the kernel may read.
    starts: SecondaryMap<AllocationId, Option<Start>>,
    slots: SecondaryMap<Slot, Option<AllocationId>>,
    headroom: Headroom,
    tally: Tally<'a, Key, Misuse>,
}

impl Check for Shadowed {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        let Self { ref probes, reads_unwritten, zeroed_local } = *self;
        let (describer, headroom) = (audience.describer, Headroom::default());
        let launch = describer.launch;
        let views = launch.allocations.iter().filter_map(|(_, it)| it.view.as_ref());
        let has_unwritten = views.chain(launch.shared.declared()).any(View::has_unwritten);
        (has_unwritten || !probes.is_empty()).then_some(())?;
        let (mut starts, mut slots) = (SecondaryMap::new(), SecondaryMap::new());
        for (id, allocation) in describer.launch.allocations.iter() {
            if allocation.view.is_none()
                && allocation.origin != Origin::Nowhere
                && !probes.is_empty()
                && launch.kernel.pointers().may_read(allocation.origin)
            {
                let is_zeroed = zeroed_local && allocation.space == AddressSpace::Local;
                let layout = describer.layout(allocation.origin).filter(|_| !is_zeroed);
                starts[id] = Some(Start::new(allocation, layout, &headroom));
            }
            if let Origin::Slot(slot) = allocation.origin {
                slots[slot] = Some(id);
            }
        }
        let tally = Tally::new(audience, wording::describe);
        Some(Box::new(UninitCheck {
            probes,
            reads_unwritten,
            describer,
            starts,
            slots,
            headroom,
            tally,
        }))
    }
}

impl Watch for UninitCheck<'_> {
    fn findings(self: Box<Self>) -> Vec<Finding> {
        let kernel = Some(&*self.describer.function.name);
        let stopped = self.headroom.finding(kernel, "uninitialized values");
        self.tally.findings().into_iter().chain(stopped).collect()
    }
}

impl<'a> UninitCheck<'a> {
    fn view(&self, allocation: AllocationId) -> Option<&'a View> {
        self.describer.launch.allocations[allocation].view.as_ref()
    }

    /// The unwritten bytes of global memory that an access reads.
    fn unwritten(&self, access: &MemoryAccess) -> Vec<Taint> {
        let view =
            self.view(access.allocation).filter(|it| self.reads_unwritten && it.has_unwritten());
        // A copy passes the list through two more.
        let has_room = || {
            self.headroom.take(3 * access.mask.count() * access.bytes as usize * size_of::<Taint>())
        };
        view.filter(|_| access.bytes <= MAX_BYTES_WITHOUT_ASKING || has_room())
            .map_or_else(Vec::new, |view| global::read(view, access))
    }

    /// Tells whether a byte is sure to hold data, and so must be defined when it reaches global
    /// memory. Most types have nothing else, and then no byte need be looked up.
    fn data_test(&self, allocation: AllocationId) -> impl Fn(u64) -> bool + use<'a> {
        let is_data = |layout: Layout, offset| layout.coverage(offset) == Coverage::Data;
        let layout = self.describer.layout(self.describer.launch.allocations[allocation].origin);
        let layout = layout.filter(|&layout| {
            layout.period() > MAX_SCALAR_BYTES
                || (0..layout.period().max(1)).any(|it| !is_data(layout, it))
        });
        move |offset| layout.is_none_or(|layout| is_data(layout, offset))
    }
}

impl Observer for UninitCheck<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(Batch {
            check: self,
            shape,
            shadows: SecondaryMap::new(),
            in_use: Vec::new(),
            loaded: Vec::new(),
            writing: None,
            to_write: Vec::new(),
        })
    }
}

struct Batch<'a> {
    check: &'a UninitCheck<'a>,
    shape: BatchShape,
    /// Made at the first access.
    shadows: SecondaryMap<AllocationId, Option<MemoryShadow<'a>>>,
    /// The private variables that have a shadow, each with the lanes that may still need it.
    in_use: Vec<(Slot, Mask)>,
    /// The undefined bytes that were just read, until the probe after the instruction takes them.
    loaded: Vec<Taint>,
    /// The instruction that `to_write` is for, and the size of its elements.
    writing: Option<(Inst, usize)>,
    to_write: Vec<Taint>,
}

impl<'a> Batch<'a> {
    /// None for memory that is always defined.
    fn shadow(&mut self, allocation: AllocationId) -> Option<&mut MemoryShadow<'a>> {
        let (start, shape) = (self.check.starts[allocation].as_ref()?, self.shape);
        let headroom = &self.check.headroom;
        Some(
            self.shadows[allocation]
                .get_or_insert_with(|| MemoryShadow::new(start, shape, headroom)),
        )
    }

    /// Drops the shadows of the calls that all lanes have left, as the engine reuses their memory.
    fn note_use(&mut self, access: &MemoryAccess) {
        let launch = self.check.describer.launch;
        let Origin::Slot(used) = launch.allocations[access.allocation].origin else { return };
        // The kernel's own variables share memory with no others.
        let is_in_call = launch.kernel.function().slots[used].inlined_at.is_some();
        if !is_in_call || self.check.starts[access.allocation].is_none() {
            return;
        }
        match self.in_use.iter_mut().find(|(slot, _)| *slot == used) {
            Some((_, lanes)) if lanes.intersection(access.mask) == *access.mask => return,
            Some((_, lanes)) => lanes.add(access.mask),
            None => self.in_use.push((used, *access.mask)),
        }
        let have_left = |(slot, lanes): &mut (Slot, Mask)| {
            if *slot != used && launch.kernel.share_memory([*slot, used]) {
                lanes.remove(access.mask);
            }
            lanes.is_empty()
        };
        for (slot, _) in self.in_use.extract_if(.., have_left) {
            self.shadows[self.check.slots[slot].expect("it was accessed")] = None;
        }
    }

    fn read(&mut self, access: &MemoryAccess) {
        let check = self.check;
        let shadow = self.shadow(access.allocation);
        let mut taints = shadow.map_or_else(|| check.unwritten(access), |it| it.read(access));
        if taints.is_empty() {
            return;
        }
        let is_copy = matches!(check.describer.function.insts[access.inst].op, Op::Copy { .. });
        let is_data = is_copy.then(|| check.data_test(access.allocation));
        for taint in &mut taints {
            let offset = access.offset(taint.lane) + taint.byte as u64;
            taint.is_data = is_data.as_ref().is_none_or(|is_data| is_data(offset));
            taint.byte += access.skipped as usize;
        }
        match check.describer.function.insts[access.inst].op {
            Op::Copy { .. } => self.to_write.append(&mut taints),
            Op::Load(_) | Op::Atomic(_) => self.loaded.append(&mut taints),
            _ => {}
        }
    }

    /// Adds the undefined bytes that the access writes, if any, to memory or to the findings.
    fn write_taints(&mut self, access: &MemoryAccess) {
        let writing = self.writing.filter(|&(inst, _)| inst == access.inst);
        let Some((_, element_bytes)) = writing.filter(|_| !self.to_write.is_empty()) else {
            return;
        };
        let to_write = std::mem::take(&mut self.to_write);
        let taints = to_write.iter().filter(|it| access.mask.contains(it.lane)).filter_map(|it| {
            let byte = it.byte.checked_sub(access.skipped as usize)?;
            (byte < access.bytes as usize).then_some(Taint { byte, ..*it })
        });
        if let Some(shadow) = self.shadow(access.allocation) {
            taints.for_each(|taint| shadow.taint(access.offset(taint.lane), &taint));
        } else if let Some(view) = self.check.view(access.allocation) {
            let is_data = self.check.data_test(access.allocation);
            let faulty = taints.filter(|taint| {
                let offset = access.offset(taint.lane) + taint.byte as u64;
                if taint.cause.is_mere_copy() {
                    // With no room for a record the byte counts as written, which can invent no fault.
                    let _ = view.forget(offset as usize..offset as usize + 1);
                }
                !taint.cause.is_mere_copy() && taint.is_data && is_data(offset)
            });
            self.report_write(Effect::GlobalWrite, access, element_bytes, faulty);
        }
        self.to_write = to_write;
    }

    fn report_write(
        &self,
        effect: Effect,
        access: &MemoryAccess,
        element_bytes: usize,
        taints: impl Iterator<Item = Taint>,
    ) {
        // The first taint and all the lanes, of the errors and of the warnings.
        let mut sorts: [Option<(Taint, Mask)>; 2] = [None; 2];
        taints.for_each(|taint| {
            let sort = &mut sorts[usize::from(taint.cause.is_harmless())];
            let (first, lanes) = sort.get_or_insert_with(|| (taint, Mask::EMPTY));
            if (taint.lane, taint.byte) < (first.lane, first.byte) {
                *first = taint;
            }
            if !lanes.contains(taint.lane) {
                lanes.insert(taint.lane);
            }
        });
        for (first, lanes) in sorts.iter().flatten() {
            let start =
                access.offset(first.lane) + (first.byte - first.byte % element_bytes) as u64;
            let written = Some((access.allocation, start, element_bytes as u64));
            self.report(lanes, Misuse { site: access.site, effect, cause: first.cause, written });
        }
    }

    /// A channel that the image does not store may be anything.
    fn report_channels(&self, probe: &Probe) {
        let describer = self.check.describer;
        let image = probe.operands[0].get(probe.mask.first().unwrap_or_default());
        let image = describer.launch.allocations.iter().nth(image as usize);
        let Some(Argument::Image { layout, .. }) =
            image.and_then(|it| describer.argument(it.1.origin))
        else {
            return;
        };
        for channel in (0..4).filter(|&channel| layout.format.order.stores(channel)) {
            self.report_use(Effect::Pixel, &probe.operands[1 + channel], probe);
        }
    }

    fn report_use(&self, effect: Effect, causes: &Column, probe: &Probe) {
        if is_defined(causes, probe.mask) {
            return;
        }
        let cause = |lane| Cause::from_bits(causes.get(lane));
        let undefined = undefined_lanes(causes, probe.mask);
        for is_harmless in [false, true] {
            let is_excused = |lane| effect == Effect::Pixel && cause(lane).is_mere_copy();
            let counts =
                |&lane: &usize| cause(lane).is_harmless() == is_harmless && !is_excused(lane);
            let lanes: Mask = undefined.lanes().filter(counts).collect();
            if let Some(cause) = lanes.first().map(cause) {
                self.report(&lanes, Misuse { site: probe.site, effect, cause, written: None });
            }
        }
    }

    fn report(&self, lanes: &Mask, detail: Misuse) {
        let item = Item::of_lane(self.shape, lanes.first().unwrap_or_default());
        let (kind, site) = detail.finding(&self.check.describer);
        self.check.tally.audience.point_at(kind, site, self.shape, lanes);
        self.check.tally.add(detail.key(), Sighting { item, count: lanes.count() as u64, detail });
    }

    fn define(&mut self, access: &MemoryAccess) {
        match self.check.view(access.allocation) {
            Some(view) => global::define(view, access),
            None => self.shadow(access.allocation).into_iter().for_each(|it| it.define(access)),
        }
    }

    fn take_written(&mut self, probe: &Probe, element_bytes: usize, elements: &[WrittenElement]) {
        let mut operands = probe.operands;
        for element in elements {
            let shadow;
            (shadow, operands) = operands.split_at(1 + usize::from(element.has_bits));
            if is_defined(&shadow[0], probe.mask) {
                continue;
            }
            for lane in undefined_lanes(&shadow[0], probe.mask).lanes() {
                let cause = Cause::from_bits(shadow[0].get(lane));
                let bits = shadow.get(1).map_or(u64::MAX, |bits| bits.get(lane)).to_le_bytes();
                let bytes = (element.index * element_bytes..).zip(&bits[..element_bytes]);
                let taint = |(byte, &bits)| Taint { lane, byte, bits, cause, is_data: true };
                self.to_write.extend(bytes.filter(|(_, bits)| **bits != 0).map(taint));
            }
        }
    }
}

fn is_defined(causes: &Column, mask: &Mask) -> bool {
    all_clear(causes, mask, |cause| cause)
}

fn undefined_lanes(causes: &Column, mask: &Mask) -> Mask {
    mask.lanes().filter(|&lane| causes.get(lane) != 0).collect()
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, direction: Direction) -> bool {
        let has_undefined = match &self.shadows[allocation] {
            Some(shadow) => !shadow.is_defined(),
            None if self.check.starts[allocation].is_some() => true,
            None => {
                (self.check.reads_unwritten || direction == Direction::Write)
                    && self.check.view(allocation).is_some_and(View::has_unwritten)
            }
        };
        has_undefined || direction == Direction::Write && !self.to_write.is_empty()
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.note_use(access);
        if access.direction == Direction::Read {
            return self.read(access);
        }
        self.define(access);
        self.write_taints(access);
    }

    fn pixels_read(&mut self, access: &MemoryAccess) {
        self.loaded.append(&mut self.check.unwritten(access));
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        let (access, is_global) =
            (&atomic.access, self.check.view(atomic.access.allocation).is_some());
        let overwrites = matches!(atomic.op, AtomicOp::Store | AtomicOp::Exchange);
        if is_global && !overwrites && atomic.op != AtomicOp::Load {
            let taints = self.check.unwritten(access);
            self.report_write(Effect::Update, access, access.bytes as usize, taints.into_iter());
        } else if atomic.op != AtomicOp::Store {
            self.read(access);
        }
        let written = MemoryAccess { mask: atomic.wrote, ..*access };
        if overwrites || is_global {
            self.define(&written);
        }
        self.write_taints(&written);
    }

    fn probes(&self) -> Range<u32> {
        self.check.probes.ids()
    }

    fn probe(&mut self, probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        probe.is_news = false;
        match self.check.probes.role(probe.id) {
            Some(&Role::Loaded { element_bytes, has_bits }) => {
                for Taint { lane, byte, bits, cause, .. } in self.loaded.drain(..) {
                    let row = byte / element_bytes * (1 + usize::from(has_bits));
                    probe.result(row)[lane] = cause.to_bits();
                    if has_bits {
                        probe.result(row + 1)[lane] |=
                            u64::from(bits) << (byte % element_bytes * 8);
                    }
                }
            }
            Some(&Role::Writing { inst, element_bytes, ref elements }) => {
                self.writing = Some((inst, element_bytes));
                probe.is_news = !self.to_write.is_empty();
                self.to_write.clear();
                self.take_written(probe, element_bytes, elements);
                probe.is_news |= !self.to_write.is_empty();
            }
            Some(&Role::Declare(slot)) => {
                if let Some(shadow) =
                    self.check.slots[slot].and_then(|id| self.shadows[id].as_mut())
                {
                    shadow.declare(probe.mask);
                    probe.is_news = true;
                }
            }
            Some(&Role::Pixel) => {
                self.loaded.drain(..).for_each(|it| probe.result(0)[it.lane] = it.cause.to_bits());
            }
            Some(&Role::Use(effect)) => self.report_use(effect, &probe.operands[1], probe),
            Some(Role::Channels) => self.report_channels(probe),
            None => {}
        }
        ControlFlow::Continue(())
    }
}
