//! The memory that a program names by its address, not by a handle: shared virtual memory, Intel's
//! unified shared memory, and buffers that have a device address.
//!
//! All of these are in one table, and a launch can reach whatever is in it. They differ in the calls
//! that make and free them, and in what the host may do with them.
//!
//! An allocator likes to give out a freed address again at once, which would hide a use after free.
//! So the latest allocations to be freed stay in a *quarantine*, where they keep their addresses.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use refcl::{DeviceType, Permission, Result, Status, ensure};
use refcl_checks::Region;
use refcl_interp::{STORAGE_ALIGNMENT, Shared, SharedMemory, View};

use crate::context::Reservation;
use crate::{Block, Context, DeviceObject, Event, HostChecks, MemoryObject, Rectangle};

const MAX_ALIGNMENT: usize = 4096;
const QUARANTINED_ALLOCATIONS: usize = 4096;
const QUARANTINED_BYTES: usize = 16 << 20;
const QUARANTINED_BYTES_WITH_CHECKS: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SharedKind {
    /// Shared virtual memory.
    Virtual,
    Unified(Home),
    /// A buffer with a device address.
    Buffer,
}

/// Whose an allocation of unified shared memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Host,
    Device,
    /// The extension calls this one "shared".
    Both,
}

impl Home {
    /// Its bit among [`SharedMemory::open_classes`].
    pub(crate) fn class(self) -> u8 {
        1 << self as u8
    }
}

/// What the host asked for.
#[derive(Clone)]
pub struct SharedRequest {
    pub kind: SharedKind,
    /// This and the flags change nothing. They are kept for queries.
    pub device: Option<Arc<DeviceObject>>,
    pub flags: u64,
}

impl From<SharedKind> for SharedRequest {
    fn from(kind: SharedKind) -> Self {
        Self { kind, device: None, flags: 0 }
    }
}

struct Record {
    request: SharedRequest,
    /// For a buffer, which has a reservation of its own.
    buffer: Weak<MemoryObject>,
    _reservation: Option<Reservation>,
}

#[derive(Default)]
pub(crate) struct SharedTable {
    /// What launches take a snapshot of.
    memory: SharedMemory,
    /// The rest of what is known of each allocation, by its address.
    records: BTreeMap<u64, Record>,
    /// The oldest first, each with its memory if that is needed to keep the address taken.
    quarantine: VecDeque<(u64, Option<View>)>,
    quarantined_bytes: usize,
}

impl SharedTable {
    fn insert(&mut self, view: &View, permission: Permission, record: Record) {
        let class = match record.request.kind {
            SharedKind::Unified(home) => home.class(),
            SharedKind::Virtual | SharedKind::Buffer => 0,
        };
        self.memory.insert(Shared { view: view.clone(), permission, class });
        self.records.insert(view.address(), record);
    }

    fn remove(&mut self, view: &View) {
        self.memory.remove(view.address());
        self.records.remove(&view.address());
    }

    /// The allocation that `address` is in or just past.
    fn find(&self, address: u64) -> Option<(&View, &Record)> {
        let view = &self.memory.find(address)?.view;
        Some((view, self.records.get(&view.address())?))
    }

    /// Gives the memory that leaves the quarantine, whose addresses may soon be in use again.
    fn quarantine(&mut self, view: &View, most_bytes: usize) -> Vec<View> {
        // A device's own addresses are never given out twice.
        let kept = view.is_shared_with_host().then(|| view.clone());
        let bytes = kept.as_ref().map_or(0, View::len);
        if bytes > most_bytes {
            return Vec::from_iter(kept);
        }
        self.memory.note_freed(view.address(), view.len() as u64);
        self.quarantine.push_back((view.address(), kept));
        self.quarantined_bytes += bytes;
        let mut leaving = Vec::new();
        while (self.quarantined_bytes > most_bytes
            || self.quarantine.len() > QUARANTINED_ALLOCATIONS)
            && let Some((address, kept)) = self.quarantine.pop_front()
        {
            self.memory.forget_freed(address);
            self.quarantined_bytes -= kept.as_ref().map_or(0, View::len);
            leaving.extend(kept);
        }
        leaving
    }
}

impl Context {
    /// An `alignment` of zero asks for that of the widest type.
    pub fn allocate_shared(
        &self,
        request: SharedRequest,
        bytes: usize,
        alignment: usize,
    ) -> Result<View> {
        self.check_allocation_size(bytes)?;
        ensure!(
            alignment == 0 || alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT,
            InvalidValue,
            "the alignment must be a power of two up to {MAX_ALIGNMENT}"
        );
        let reservation = self.reserve(bytes)?;
        let view = View::allocate_shared(bytes, alignment.max(STORAGE_ALIGNMENT))?;
        if self.device().checks_kernels() {
            view.forget(0..bytes)?;
            // A device's own memory is out of the host's reach, so the host's writes there define
            // nothing. But libraries for a CPU device do write it, as they safely can.
            if request.kind != SharedKind::Unified(Home::Device)
                || self.profile().device_type == DeviceType::Cpu
            {
                view.expose();
            }
        }
        if let SharedKind::Unified(Home::Host | Home::Both) = request.kind {
            view.make_fine_grained();
        }
        let record = Record { request, buffer: Weak::new(), _reservation: Some(reservation) };
        self.shared.lock().insert(&view, Permission::ReadWrite, record);
        Ok(view)
    }

    /// Commands in flight keep the memory until they are done.
    pub fn free_virtual(&self, address: usize) -> Result<()> {
        self.free(address, "clSVMAlloc", |kind| kind == SharedKind::Virtual, |_| {})
    }

    /// Unless this `waits` for the commands that may use the memory, the host must have done so.
    pub fn free_unified(&self, address: usize, waits: bool) -> Result<()> {
        let is_unified = |kind| matches!(kind, SharedKind::Unified(_));
        self.free(address, "a USM allocation", is_unified, |allocation| match waits {
            true => self.wait_for_users(allocation),
            false => HostChecks::of(self.device())
                .into_iter()
                .for_each(|checks| checks.frees(self, region_of(&allocation.view))),
        })
    }

    fn free(
        &self,
        address: usize,
        maker: &str,
        fits: impl Fn(SharedKind) -> bool,
        before: impl FnOnce(&Shared),
    ) -> Result<()> {
        let address = address as u64;
        let find = |table: &SharedTable| {
            let record = table.records.get(&address).filter(|it| fits(it.request.kind));
            record.and_then(|_| table.memory.find(address).cloned()).ok_or_else(|| {
                Status::InvalidValue.because(format!("{address:#x} is no live result of {maker}"))
            })
        };
        self.check_not_freed(address, "frees")?;
        let allocation = find(&self.shared.lock())?;
        before(&allocation);
        let mut table = self.shared.lock();
        // Another thread may have freed it meanwhile.
        find(&table)?;
        table.remove(&allocation.view);
        drop(table);
        self.coarse_grained.lock().remove(&(address as usize));
        self.quarantine(&allocation.view);
        Ok(())
    }

    fn quarantine(&self, view: &View) {
        let is_checked = self.device().settings().check;
        let most = if is_checked { QUARANTINED_BYTES_WITH_CHECKS } else { QUARANTINED_BYTES };
        let leaving = self.shared.lock().quarantine(view, most);
        leaving.iter().for_each(|view| self.order.host_memory.forget(region_of(view)));
    }

    pub(crate) fn is_freed(&self, address: u64) -> bool {
        self.shared.lock().memory.is_freed(address)
    }

    /// `verb` says what the call does with the memory.
    fn check_not_freed(&self, address: u64, verb: &str) -> Result<()> {
        let is_freed = self.is_freed(address);
        if is_freed {
            HostChecks::of(self.device()).inspect(|checks| checks.uses_freed(verb));
        }
        ensure!(!is_freed, InvalidValue, "the pointer leads to memory that has been freed");
        Ok(())
    }

    fn wait_for_users(&self, allocation: &Shared) {
        let queues = Vec::from_iter(self.queues.lock().iter().filter_map(Weak::upgrade));
        let mut users = Vec::new();
        for queue in &queues {
            queue.flush();
            users.extend(queue.unfinished().into_iter().filter(|it| it.footprint.has(allocation)));
        }
        // A command's failure is told by its event alone.
        let _ = Event::wait_for_all(&users);
        // Users that had finished before are no longer listed, but the host may count on them too.
        queues.iter().for_each(|queue| queue.tell_host_of_finished());
    }

    /// Lets kernels reach a buffer by its address, for as long as it lives.
    pub(crate) fn add_addressed(&self, buffer: &Arc<MemoryObject>) {
        let (request, weak) = (SharedKind::Buffer.into(), Arc::downgrade(buffer));
        let record = Record { request, buffer: weak, _reservation: None };
        self.shared.lock().insert(buffer.view(), buffer.flags.permission(), record);
    }

    pub(crate) fn remove_addressed(&self, buffer: &MemoryObject) {
        let (view, mut table) = (buffer.view(), self.shared.lock());
        // One that lies in shared memory has no record, and two may lie in one array of the host's.
        let record = table.records.get(&view.address());
        if record.is_some_and(|it| std::ptr::eq(it.buffer.as_ptr(), buffer)) {
            table.remove(view);
            drop(table);
            // The host's array lives on.
            if !view.is_shared_with_host() {
                self.quarantine(view);
            }
        }
    }

    /// The buffer with a device address that `address` is in or just past.
    pub(crate) fn addressed_buffer(&self, address: u64) -> Option<Arc<MemoryObject>> {
        let buffer = self.shared.lock().find(address)?.1.buffer.clone();
        buffer.upgrade()
    }

    /// The allocation that a host's `address` is in or just past, and the offset in it. Buffers do
    /// not count, as a device address means nothing on the host.
    pub fn find_shared(&self, address: usize) -> Option<(View, usize)> {
        let table = self.shared.lock();
        let (view, record) = table.find(address as u64)?;
        let offset = address - view.address() as usize;
        (record.request.kind != SharedKind::Buffer).then(|| (view.clone(), offset))
    }

    /// The allocation that `address` is in, and how it was asked for.
    pub fn shared_request(&self, address: usize) -> Option<(View, SharedRequest)> {
        let table = self.shared.lock();
        let (view, record) = table.find(address as u64)?;
        let is_inside = address as u64 - view.address() < view.len() as u64;
        is_inside.then(|| (view.clone(), record.request.clone()))
    }

    /// The bytes at `address`, held to the bounds of their allocation. None if it has none.
    pub fn shared_block(&self, address: usize, bytes: usize) -> Result<Option<Block>> {
        self.check_not_freed(address as u64, "enqueues a command on")?;
        let block = |(view, offset)| Block::new(view, Rectangle::linear(offset, bytes));
        self.find_shared(address).map(block).transpose()
    }

    pub(crate) fn shared_allocations(&self) -> SharedMemory {
        self.shared.lock().memory.clone()
    }
}

fn region_of(view: &View) -> Region {
    Region::linear(view.host_pointer().addr(), view.len())
}
