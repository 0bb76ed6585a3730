//! The platform, its one device, and sub-devices of that.

use std::sync::Arc;

use refcl::{Device, Profile, Result, ensure};
use xxhash_rust::xxh3::xxh3_128;

use crate::Attachment;
use crate::object::check_descent;

/// Fewer could not be partitioned.
const MIN_COMPUTE_UNITS: usize = 2;

pub struct Platform {
    pub device: Arc<DeviceObject>,
    pub(crate) attachment: Attachment,
}

impl Platform {
    pub fn new(device: Device) -> Arc<Self> {
        let compute_units = device.profile().compute_units as usize;
        let device = DeviceObject::new(device, compute_units, None);
        Arc::new(Self { device, attachment: Attachment::new() })
    }
}

/// Sub-devices differ from their parent only in how many threads a launch may use.
pub struct DeviceObject {
    pub device: Device,
    pub compute_units: usize,
    pub parent: Option<Arc<Self>>,
    pub(crate) attachment: Attachment,
}

/// How to share out compute units among sub-devices.
pub enum Partition {
    /// As many sub-devices of this size as fit.
    Equally(usize),
    ByCounts(Vec<usize>),
}

impl DeviceObject {
    fn new(device: Device, compute_units: usize, parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { device, compute_units, parent, attachment: Attachment::new() })
    }

    pub fn profile(&self) -> &Profile {
        self.device.profile()
    }

    /// It follows from the profile's name and vendor, so it is the same in every process and
    /// release. A sub-device has that of its parent.
    pub fn uuid(&self) -> [u8; 16] {
        let Profile { name, vendor, vendor_id, .. } = self.profile();
        uuid_of(&format!("{vendor_id}\0{vendor}\0{name}"))
    }

    /// The most threads that a launch may use. Only a sub-device is held to its compute units.
    pub(crate) fn threads(&self) -> usize {
        let threads = self.device.settings().threads;
        if self.parent.is_some() { threads.min(self.compute_units) } else { threads }
    }

    pub fn can_be_partitioned(&self) -> bool {
        self.compute_units >= MIN_COMPUTE_UNITS
    }

    pub fn partition(self: &Arc<Self>, partition: Partition) -> Result<Vec<Arc<Self>>> {
        let units = self.compute_units;
        ensure!(self.can_be_partitioned(), InvalidValue, "one compute unit cannot be partitioned");
        check_descent(self.lineage().count(), "sub-devices")?;
        let counts = match partition {
            Partition::Equally(each) => {
                ensure!(each != 0, InvalidValue, "a sub-device needs a compute unit");
                ensure!(each != units, DevicePartitionFailed, "that would be the whole device");
                vec![each; units / each]
            }
            Partition::ByCounts(counts) => counts,
        };
        ensure!(
            (1..=units).contains(&counts.iter().copied().fold(0, usize::saturating_add)),
            InvalidDevicePartitionCount,
            "the sub-devices must have from 1 to {units} compute units in all"
        );
        let sub_device = |count| Self::new(self.device.clone(), count, Some(self.clone()));
        Ok(counts.into_iter().map(sub_device).collect())
    }

    /// Whether this is `other` or was partitioned from it.
    pub(crate) fn is_part_of(&self, other: &Self) -> bool {
        self.lineage().any(|device| std::ptr::eq(device, other))
    }

    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |device| device.parent.as_deref())
    }
}

/// A hash of `name`, marked as a UUID of version 8, whose layout is its maker's own.
pub fn uuid_of(name: &str) -> [u8; 16] {
    let mut bytes = xxh3_128(name.as_bytes()).to_be_bytes();
    bytes[6] = bytes[6] & 0x0f | 0x80;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    bytes
}
