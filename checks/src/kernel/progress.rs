//! Finds waits that end here, but need progress which no GPU promises.
//!
//! A work-item that has polled an address in vain for a while is *waiting*. The engine then lets
//! others run, as a GPU might not. So it is a finding if the address is then written by
//!
//! - a work-item of the same sub-group that is not waiting there too, as lock-step hardware would
//!   never get to that write; or
//! - a later work-group that had not started, as a GPU may have no room to start it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, Direction, Mask, Memory, MemoryAccess,
};
use refcl_ir::{Op, Site};
use rustc_hash::FxHashMap;

use super::inspect::{Breach, Inspector, Rule, Scene, inspect};
use super::{Check, Watch};
use crate::Kind;
use crate::lanes::Item;
use crate::live::Audience;

const WITHIN_SUB_GROUP: Rule = Rule::new(
    Kind::ForwardProgress,
    "for a lock, do the work and release it inside the loop that takes it; or let one work-item of \
     each sub-group wait",
);
const LATER_GROUP: Rule = Rule::new(
    Kind::ForwardProgress,
    "split the kernel in two, or number the groups by an atomic counter and wait only for earlier ones",
);

type Address = (AllocationId, u64);

#[derive(Debug)]
pub struct Progress;

impl Check for Progress {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        audience.describer.launch.kernel.polls().then(|| inspect(audience, Waits::default()))
    }
}

#[derive(Clone, Copy)]
struct Waiter {
    item: Item,
    /// The loop.
    site: Site,
    turn: u64,
}

/// The first waiter on each address of global memory, for as long as its batch runs.
#[derive(Default)]
struct Waits {
    by_address: Mutex<FxHashMap<Address, Waiter>>,
    any: AtomicBool,
}

impl Inspector for Waits {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b> {
        let polled = vec![None; scene.shape.lanes()];
        let (in_sub_groups, published) = Default::default();
        Box::new(Batch {
            waits: self,
            scene,
            polled,
            waiting: Mask::EMPTY,
            in_sub_groups,
            published,
        })
    }
}

struct Batch<'a> {
    waits: &'a Waits,
    scene: Scene<'a>,
    /// What each lane last read with an atomic operation or as volatile.
    polled: Vec<Option<Address>>,
    waiting: Mask,
    /// A lane that waits, and its loop, by its sub-group and the address.
    in_sub_groups: FxHashMap<(usize, Address), (usize, Site)>,
    published: Vec<Address>,
}

impl Batch<'_> {
    fn note_poll(&mut self, access: &MemoryAccess) {
        self.waiting.remove(access.mask);
        access
            .mask
            .lanes()
            .for_each(|it| self.polled[it] = Some((access.allocation, access.offset(it))));
    }

    fn note_write(&self, access: &MemoryAccess) {
        let scene = &self.scene;
        let complain = |rule, Waiter { item, site, .. }, whom: &str, address: Address| {
            let element = scene.describer.element(address.0, address.1 as i64, access.bytes);
            let action = format!("waits in this loop for {whom} to write {element}");
            let note = Some((access.site, "that write is here".into()));
            scene.complain_of(rule, site, item, Breach { action, note });
        };
        let others = self.waits.any.load(Relaxed).then(|| self.waits.by_address.lock());
        for lane in access.mask.lanes().take_while(|_| others.is_some() || !self.waiting.is_empty())
        {
            let address = (access.allocation, access.offset(lane));
            if let Some(&(waiter, site)) =
                self.in_sub_groups.get(&(scene.sub_group_of(lane), address))
                && self.waiting.contains(waiter)
                && !self.waiting.contains(lane)
            {
                let waiter =
                    Waiter { item: Item::of_lane(scene.shape, waiter), site, turn: scene.turn };
                complain(WITHIN_SUB_GROUP, waiter, "a work-item of its own sub-group", address);
            }
            if let Some(&waiter) = others.as_ref().and_then(|it| it.get(&address))
                && waiter.turn < scene.turn
                && waiter.item.group < scene.shape.linear_group(lane)
            {
                complain(LATER_GROUP, waiter, "a later work-group", address);
            }
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        !matches!(self.scene.launch.allocations[allocation].origin, refcl_interp::Origin::Slot(_))
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        match self.scene.describer.function.insts[access.inst].op {
            _ if !self.watches(access.allocation, access.direction) => {}
            Op::Load(load) if load.volatile => self.note_poll(access),
            _ if access.direction == Direction::Write => self.note_write(access),
            _ => {}
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note_poll(&atomic.access);
        self.note_write(&MemoryAccess { mask: atomic.wrote, ..atomic.access });
    }

    fn set_aside(&mut self, site: Site, lanes: &Mask) {
        let Scene { launch, shape, turn, .. } = self.scene;
        self.waiting.add(lanes);
        let mut shared = self.waits.by_address.lock();
        for (lane, address) in lanes.lanes().filter_map(|lane| Some((lane, self.polled[lane]?))) {
            self.in_sub_groups.insert((self.scene.sub_group_of(lane), address), (lane, site));
            if launch.allocations[address.0].view.is_some() && !shared.contains_key(&address) {
                shared.insert(address, Waiter { item: Item::of_lane(shape, lane), site, turn });
                self.published.push(address);
                self.waits.any.store(true, Relaxed);
            }
        }
    }

    fn finish(&mut self) {
        let mut shared = self.waits.by_address.lock();
        self.published.iter().for_each(|address| _ = shared.remove(address));
    }
}
