//! The maps that the host has asked for and not yet undone. This is the state that API calls see,
//! which changes as a map or an unmap is enqueued. The checks follow the commands as they run.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use refcl::{Result, Status, ensure};
use refcl_checks::MapCommand;
use refcl_interp::View;

use crate::mistakes::{Claim, Watch, Watched};
use crate::{Block, Command, Context, HostChecks, MemoryObject};

/// A block that the host asks to use directly.
#[derive(Clone)]
pub struct Mapping {
    pub(crate) block: Block,
    pub(crate) writes: bool,
    /// Whether the host is to write all of it, and so does not need what it holds.
    discards: bool,
    /// The same bytes of the host's array, if the device works on a copy of that.
    pub(crate) hosts_copy: Option<Block>,
    pub(crate) command: MapCommand,
    pub(crate) claim: Arc<Mutex<Option<Claim>>>,
}

impl Mapping {
    pub fn new(block: Block, writes: bool) -> Self {
        let array = block.owner.as_ref().and_then(|it| it.hosts_copy.clone());
        let hosts_copy = array.and_then(|view| Block::new(view, block.rectangle).ok());
        let (command, claim) = Default::default();
        Self { block, writes, discards: false, hosts_copy, command, claim }
    }

    #[must_use]
    pub fn discarding(self, discards: bool) -> Self {
        Self { discards, ..self }
    }

    pub(crate) fn for_host(&self) -> &Block {
        self.hosts_copy.as_ref().unwrap_or(&self.block)
    }

    pub(crate) fn open(&self, context: &Context) -> Result<()> {
        match &self.hosts_copy {
            Some(copy) if !self.discards => copy.copy_from(&self.block),
            None if self.writes && context.device().checks_kernels() => {
                self.block.span().expose();
                if self.discards {
                    self.block.forget()?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn close(&self) {
        match &self.hosts_copy {
            _ if !self.writes => {}
            Some(copy) => self.block.copy_from(copy),
            None => self.block.span().notice_writes(),
        }
    }
}

/// What the checks keep of an allocation of coarse-grained shared memory.
pub(crate) struct CoarseGrained {
    mappings: Mappings,
    watch: Arc<Watch>,
}

/// By the address that the host was given. They have no owners, as those hold the table.
#[derive(Default)]
pub(crate) struct Mappings(BTreeMap<usize, Vec<Mapping>>);

impl Mappings {
    fn add(&mut self, mut mapping: Mapping) {
        mapping.block.owner = None;
        self.0.entry(mapping.for_host().span().host_pointer().addr()).or_default().push(mapping);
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
        Ok(mapping.for_host().span())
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
            let watch = Watch::new(allocation.clone(), Watched::SharedMemory);
            self.coarse_grained
                .lock()
                .insert(start, CoarseGrained { mappings: Mappings::default(), watch });
        }
    }

    pub fn map_shared(&self, mapping: Mapping) -> Command {
        let address = mapping.block.span().host_pointer().addr();
        let recorded = self.with_coarse_grained(address, |it| it.mappings.add(mapping.clone()));
        recorded.map_or(Command::NOTHING, |()| Command::map(mapping))
    }

    pub fn unmap_shared(&self, address: usize) -> Command {
        let mapping = self.with_coarse_grained(address, |it| it.mappings.take(address));
        mapping.flatten().map_or(Command::NOTHING, Command::unmap)
    }

    pub(crate) fn is_coarse_grained(&self, address: usize) -> bool {
        self.with_coarse_grained(address, |_| ()).is_some()
    }

    pub(crate) fn watch_of_shared(&self, address: usize) -> Option<Arc<Watch>> {
        self.with_coarse_grained(address, |it| it.watch.clone())
    }

    fn with_coarse_grained<T>(
        &self,
        address: usize,
        act: impl FnOnce(&mut CoarseGrained) -> T,
    ) -> Option<T> {
        let (_, offset) = self.find_shared(address)?;
        self.coarse_grained.lock().get_mut(&(address - offset)).map(act)
    }
}
