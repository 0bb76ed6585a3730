//! Memory objects, and those of them that are buffers. The host and the device share one copy of
//! the bytes, so mapping and migrating move nothing. But with checks on, the device works on a copy
//! of an array that is given with `CL_MEM_USE_HOST_PTR`, as a GPU with memory of its own does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use refcl::{Argument, Buffer, Image, Result, Status, ensure};
use refcl_checks::{RegionMap, UseHistory};
use refcl_interp::{Argument as Value, View};

use crate::context::Reservation;
use crate::mapping::Mappings;
use crate::mistakes::{Watch, Watched};
use crate::{
    Attachment, Block, Context, Destructors, HostChecks, ImageShape, MemoryFlags, PipeShape,
    Rectangle,
};

pub struct MemoryObject {
    /// First, so that they run while the rest is intact.
    pub destructors: Destructors,
    pub flags: MemoryFlags,
    /// A buffer has neither this nor the next.
    pub image: Option<ImageShape>,
    pub pipe: Option<PipeShape>,
    /// The object whose bytes this one shares.
    pub parent: Option<Arc<Self>>,
    /// Where a sub-buffer starts in its parent.
    pub offset: usize,
    pub context: Arc<Context>,
    contents: Buffer,
    /// The host's array, if `contents` is a copy of it.
    pub(crate) hosts_copy: Option<View>,
    /// With checks on, if it has no parent and is not in shared memory.
    watch: Option<Arc<Watch>>,
    _reservation: Option<Reservation>,
    /// Whether the host may know where it lies for kernels. Kept by the object with no parent.
    is_addressed: AtomicBool,
    pub(crate) mappings: Mutex<Mappings>,
    /// The regions that are mapped for writing, each with the object that it was mapped through.
    /// This and `uses` are kept by the object that has no parent, for all that share its bytes.
    pub(crate) write_mapped: Mutex<RegionMap<Weak<Self>>>,
    pub(crate) uses: UseHistory,
    pub(crate) attachment: Attachment,
}

impl Drop for MemoryObject {
    fn drop(&mut self) {
        if let Some(checks) = HostChecks::of(self.context.device()) {
            checks.memory_ends(self, self.watch.as_deref());
        }
        if *self.is_addressed.get_mut() {
            self.context.remove_addressed(self);
        }
    }
}

/// Where a new object's bytes come from.
pub(crate) enum Storage {
    New { bytes: usize },
    Host(View),
    Parent { parent: Arc<MemoryObject>, offset: usize, bytes: usize },
}

impl MemoryObject {
    pub(crate) fn new(
        context: Arc<Context>,
        flags: MemoryFlags,
        storage: Storage,
        image: Option<ImageShape>,
    ) -> Result<Arc<Self>> {
        let (is_checked, mut hosts_copy, mut watch) =
            (HostChecks::of(context.device()).is_some(), None, None);
        let (view, reservation, parent, offset) = match storage {
            Storage::New { bytes } => {
                let (reservation, view) = (context.reserve(bytes)?, View::allocate(bytes)?);
                if context.device().checks_kernels() && !flags.contains(MemoryFlags::COPY_HOST_PTR)
                {
                    view.forget(0..bytes)?;
                }
                watch = is_checked.then(|| Watch::new(view.clone(), Watched::Buffer));
                (view, Some(reservation), None, 0)
            }
            Storage::Host(array)
                if is_checked && context.find_shared(array.host_pointer().addr()).is_none() =>
            {
                let view = View::allocate(array.len())?;
                view.copy_from(0, &array, 0, array.len());
                (watch, hosts_copy) =
                    (Some(Watch::new(array.clone(), Watched::HostArray)), Some(array));
                (view, None, None, 0)
            }
            Storage::Host(view) => (view, None, None, 0),
            Storage::Parent { parent, offset, bytes } => {
                hosts_copy = parent.hosts_copy.as_ref().and_then(|array| array.part(offset, bytes));
                (parent.contents.part(offset, bytes)?.view, None, Some(parent), offset)
            }
        };
        Ok(Arc::new(Self {
            destructors: Destructors::default(),
            flags,
            image,
            pipe: None,
            parent,
            offset,
            context,
            contents: Buffer { view, permission: flags.permission() },
            hosts_copy,
            watch,
            _reservation: reservation,
            is_addressed: false.into(),
            mappings: Mutex::default(),
            write_mapped: Mutex::default(),
            uses: UseHistory::default(),
            attachment: Attachment::new(),
        }))
    }

    /// `host` gives a view of as many bytes of the host's memory as it is asked for.
    pub fn new_buffer(
        context: Arc<Context>,
        flags: MemoryFlags,
        bytes: usize,
        host: Option<impl FnOnce(usize) -> Result<View>>,
    ) -> Result<Arc<Self>> {
        context.check_allocation_size(bytes)?;
        flags.check_has_contents()?;
        flags.check_host_pointer(host.is_some())?;
        let host = host.map(|view_of| view_of(bytes)).transpose()?;
        match host {
            Some(host) if flags.contains(MemoryFlags::USE_HOST_PTR) => {
                let view = match context.find_shared(host.host_pointer().addr()) {
                    Some((shared, offset)) => shared.part(offset, bytes).ok_or_else(|| {
                        Status::InvalidBufferSize.because("the buffer passes its SVM allocation")
                    })?,
                    None => host,
                };
                Self::new(context, flags, Storage::Host(view), None)
            }
            _ => {
                let buffer = Self::new(context, flags, Storage::New { bytes }, None)?;
                host.inspect(|host| buffer.view().copy_from(0, host, 0, bytes));
                Ok(buffer)
            }
        }
    }

    /// Gives a new buffer a device address, by which kernels can reach it though it is no argument.
    pub fn give_device_address(self: &Arc<Self>) {
        self.is_addressed.store(true, Relaxed);
        if self.shared_allocation().is_none() {
            self.context.add_addressed(self);
        }
    }

    pub fn device_address(&self) -> Option<u64> {
        self.root().is_addressed.load(Relaxed).then(|| self.view().address())
    }

    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: MemoryFlags,
        offset: usize,
        bytes: usize,
    ) -> Result<Arc<Self>> {
        self.check_is_buffer()?;
        ensure!(self.parent.is_none(), InvalidMemObject, "a sub-buffer cannot have sub-buffers");
        let flags = flags.inherit(self.flags)?;
        ensure!(bytes != 0, InvalidBufferSize, "a sub-buffer cannot be empty");
        let storage = Storage::Parent { parent: self.clone(), offset, bytes };
        let sub_buffer = Self::new(self.context.clone(), flags, storage, None)?;
        let alignment = self.context.profile().base_alignment_bytes;
        ensure!(
            offset.is_multiple_of(alignment as usize),
            MisalignedSubBufferOffset,
            "a sub-buffer's offset must be a multiple of {alignment}, not {offset}"
        );
        Ok(sub_buffer)
    }

    /// The object whose bytes this one shares, or else itself.
    pub(crate) fn root(&self) -> &Self {
        std::iter::successors(Some(self), |it| it.parent.as_deref()).last().unwrap_or(self)
    }

    pub fn view(&self) -> &View {
        &self.contents.view
    }

    /// Its bytes as the host gave them, or maps them.
    pub fn view_for_host(&self) -> &View {
        self.hosts_copy.as_ref().unwrap_or(self.view())
    }

    pub(crate) fn watch(&self) -> Option<Arc<Watch>> {
        let shared =
            || self.context.watch_of_shared(self.shared_allocation()?.0.host_pointer().addr());
        self.root().watch.clone().or_else(shared)
    }

    /// The shared allocation that it was made over, if any, and its offset in that.
    pub fn shared_allocation(&self) -> Option<(View, usize)> {
        let address = self.view().host_pointer().addr();
        let is_hosts = self.flags.contains(MemoryFlags::USE_HOST_PTR);
        is_hosts.then(|| self.context.find_shared(address)).flatten()
    }

    pub fn check_is_buffer(&self) -> Result<()> {
        ensure!(self.image.is_none(), InvalidMemObject, "a buffer is needed, not an image");
        ensure!(self.pipe.is_none(), InvalidMemObject, "a buffer is needed, not a pipe");
        Ok(())
    }

    pub fn buffer_block(self: &Arc<Self>, rectangle: Rectangle) -> Result<Block> {
        self.check_is_buffer()?;
        Block::of(self, rectangle)
    }

    pub(crate) fn argument(&self) -> Argument {
        if let Some(shape) = &self.image {
            return (&Image { pixels: self.contents.clone(), layout: shape.layout }).into();
        }
        // A pointer into shared memory may range over its whole allocation, as on the host.
        match self.shared_allocation() {
            Some((view, offset)) => {
                Argument::new(Value::Buffer { view, offset, permission: self.contents.permission })
            }
            None => (&self.contents).into(),
        }
    }
}
