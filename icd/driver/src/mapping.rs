//! The maps that the host has asked for and not yet undone. This is the state that API calls see,
//! which changes as a map or an unmap is enqueued. The checks follow the commands as they run.

use std::collections::BTreeMap;
use std::sync::Arc;

use refcl::{Result, Status, ensure};
use refcl_checks::{MapCommand, Region};
use refcl_interp::View;

use crate::{Block, Command, Context, HostChecks, MemoryObject};

/// A block that the host asks to use directly.
#[derive(Clone)]
pub struct Mapping {
    pub(crate) block: Block,
    pub(crate) writes: bool,
    pub(crate) command: MapCommand,
}

impl Mapping {
    pub fn new(block: Block, writes: bool) -> Self {
        Self { block, writes, command: MapCommand::default() }
    }
}

/// By the address that the host was given. They have no owners, as those hold the table.
#[derive(Default)]
pub(crate) struct Mappings(BTreeMap<usize, Vec<Mapping>>);

impl Mappings {
    fn add(&mut self, mut mapping: Mapping) {
        mapping.block.owner = None;
        self.0.entry(mapping.block.span().host_pointer().addr()).or_default().push(mapping);
    }

    fn take(&mut self, address: usize) -> Option<Mapping> {
        let same_address = self.0.get_mut(&address)?;
        let latest = same_address.pop();
        if same_address.is_empty() {
            self.0.remove(&address);
        }
        latest
    }
}

impl MemoryObject {
    /// Records a map of one of this object's blocks, and gives its bytes.
    pub fn map(self: &Arc<Self>, mapping: &Mapping) -> Result<View> {
        if mapping.writes {
            let (mut mapped, region) = (self.root().write_mapped.lock(), mapping.block.region());
            ensure!(
                mapped.overlapping(region).all(|(_, object)| object.strong_count() == 0),
                InvalidOperation,
                "the region overlaps one that is already mapped for writing"
            );
            *mapped.entry(region) = Arc::downgrade(self);
        }
        self.mappings.lock().add(mapping.clone());
        Ok(mapping.block.span())
    }

    /// Undoes the latest map that gave `address`.
    pub fn unmap(self: &Arc<Self>, address: usize) -> Result<Command> {
        let mut mapping = self.mappings.lock().take(address).ok_or_else(|| {
            Status::InvalidValue.because(format!("the object is not mapped at {address:#x}"))
        })?;
        if mapping.writes {
            self.root().write_mapped.lock().remove(mapping.block.region());
        }
        mapping.block.owner = Some(self.clone());
        Ok(Command::unmap(mapping))
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().0.values().map(Vec::len).sum()
    }
}

/// Maps of shared virtual memory matter to the checks alone, and only if it is coarse-grained.
impl Context {
    pub fn note_coarse_grained(&self, allocation: &View) {
        if HostChecks::of(self.device()).is_some() {
            let start = allocation.host_pointer().addr();
            self.coarse_grained.lock().insert(start, Mappings::default());
        }
    }

    /// To be called before the shared allocation that starts at `address` is freed.
    pub fn forget_shared(&self, address: usize) {
        if let Some((allocation, 0)) = self.find_shared(address) {
            self.coarse_grained.lock().remove(&address);
            self.order.host_memory.forget(Region::linear(address, allocation.len()));
        }
    }

    pub fn map_shared(&self, mapping: Mapping) -> Command {
        let address = mapping.block.span().host_pointer().addr();
        let recorded = self.with_mappings(address, |mappings| mappings.add(mapping.clone()));
        recorded.map_or(Command::NOTHING, |()| Command::map(mapping))
    }

    pub fn unmap_shared(&self, address: usize) -> Command {
        let mapping = self.with_mappings(address, |mappings| mappings.take(address));
        mapping.flatten().map_or(Command::NOTHING, Command::unmap)
    }

    pub(crate) fn is_coarse_grained(&self, address: usize) -> bool {
        self.with_mappings(address, |_| ()).is_some()
    }

    fn with_mappings<T>(&self, address: usize, act: impl FnOnce(&mut Mappings) -> T) -> Option<T> {
        let (_, offset) = self.find_shared(address)?;
        self.coarse_grained.lock().get_mut(&(address - offset)).map(act)
    }
}
