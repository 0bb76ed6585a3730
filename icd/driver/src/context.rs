//! A context: its devices, and its budget of global memory.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use refcl::{Device, Error, Profile, Result, Status, ensure};
use refcl_checks::CommandOrder;
use refcl_interp::View;

use crate::device_queue::DeviceQueueTable;
use crate::mapping::CoarseGrained;
use crate::mistakes::LateTransfers;
use crate::shared::SharedTable;
use crate::{Attachment, Destructors, DeviceObject, Queue};

/// How a context reaches the program that it lives in.
pub trait Host: Send + Sync {
    /// Takes what a launch's `printf` calls wrote.
    fn print(&self, text: &[u8]);
    /// Takes an error that came too late for an API call to return it.
    fn notify(&self, error: &Error);
    /// False if the program has given some of this memory back to the system.
    fn can_reach(&self, _memory: &View) -> bool {
        true
    }
}

bitflags::bitflags! {
    /// The bits are those of `cl_context_memory_initialize_khr`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ZeroedMemory: u64 {
        const LOCAL = 1 << 0;
        const PRIVATE = 1 << 1;
    }
}

pub struct Context {
    /// First, so that they run while the rest is intact.
    pub destructors: Destructors,
    pub devices: Vec<Arc<DeviceObject>>,
    /// What its programs are built for and run on.
    device: Device,
    pub(crate) host: Box<dyn Host>,
    pub(crate) order: CommandOrder,
    /// With checks on, each coarse-grained shared allocation, by its address.
    pub(crate) coarse_grained: Mutex<BTreeMap<usize, CoarseGrained>>,
    pub(crate) late: LateTransfers,
    bytes_in_use: Arc<AtomicU64>,
    pub(crate) shared: Mutex<SharedTable>,
    pub(crate) queues: Mutex<Vec<Weak<Queue>>>,
    pub(crate) device_queues: Mutex<DeviceQueueTable>,
    pub(crate) attachment: Attachment,
}

/// A share of the device's global memory, which is given back on drop.
pub(crate) struct Reservation {
    bytes: u64,
    bytes_in_use: Arc<AtomicU64>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.bytes_in_use.fetch_sub(self.bytes, Relaxed);
    }
}

impl Context {
    /// `devices` must not be empty. One that is given twice counts once.
    pub fn new(
        devices: &[Arc<DeviceObject>],
        zeroed: ZeroedMemory,
        host: impl Host + 'static,
    ) -> Arc<Self> {
        let is_first = |index: &usize| position(devices, &devices[*index]) == Some(*index);
        Arc::new(Self {
            destructors: Destructors::default(),
            devices: (0..devices.len()).filter(is_first).map(|it| devices[it].clone()).collect(),
            device: devices[0].device.zeroing(
                zeroed.contains(ZeroedMemory::LOCAL),
                zeroed.contains(ZeroedMemory::PRIVATE),
            ),
            host: Box::new(host),
            order: CommandOrder::default(),
            coarse_grained: Mutex::default(),
            late: LateTransfers::default(),
            bytes_in_use: Arc::default(),
            shared: Mutex::default(),
            queues: Mutex::default(),
            device_queues: Mutex::default(),
            attachment: Attachment::new(),
        })
    }

    pub fn profile(&self) -> &Profile {
        self.device().profile()
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub fn check_has(&self, device: &DeviceObject) -> Result<()> {
        let has = self.devices.iter().any(|own| device.is_part_of(own));
        ensure!(has, InvalidDevice, "the device is not one of the context's");
        Ok(())
    }

    /// Checks that something made in `other`, which messages call `noun`, may be used here.
    pub fn check_same(&self, other: &Self, noun: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, other), InvalidContext, "the {noun} belongs to another context");
        Ok(())
    }

    pub(crate) fn check_allocation_size(&self, bytes: usize) -> Result<()> {
        let most = self.profile().max_allocation_bytes;
        ensure!(
            (1..=most).contains(&(bytes as u64)),
            InvalidBufferSize,
            "an allocation must have from 1 to {most} bytes, not {bytes}"
        );
        Ok(())
    }

    pub(crate) fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let (bytes, total) = (bytes as u64, self.profile().global_memory_bytes);
        let add = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= total);
        self.bytes_in_use.try_update(Relaxed, Relaxed, add).map_err(|used| {
            let cause = format!("{used} of the device's {total} bytes are in use already");
            Status::MemObjectAllocationFailure.because(cause)
        })?;
        Ok(Reservation { bytes, bytes_in_use: self.bytes_in_use.clone() })
    }
}

pub(crate) fn position(devices: &[Arc<DeviceObject>], device: &DeviceObject) -> Option<usize> {
    devices.iter().position(|it| std::ptr::eq(&**it, device))
}
