//! Finding and partitioning devices, and their clock.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{DeviceType, Result, bail, ensure};
use refcl_driver::{DeviceObject, Partition, Platform, device_time};

use crate::entry::status;
use crate::handle::{Handle, with_properties};
use crate::platform::{check_is_after_1_2, list_one, platform_or_default};
use crate::pointer::{In, Out};

pub fn type_bit(device_type: DeviceType) -> cl_device_type {
    match device_type {
        DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
        DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
        _ => CL_DEVICE_TYPE_GPU,
    }
}

pub fn device_of_type(platform: &Platform, wanted: cl_device_type) -> Result<Arc<DeviceObject>> {
    const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    let is_valid = wanted == CL_DEVICE_TYPE_ALL || wanted != 0 && wanted & !KNOWN == 0;
    ensure!(is_valid, InvalidDeviceType, "{wanted:#x} is not a device type");
    let own = platform.device.profile().device_type;
    let matches = wanted & (type_bit(own) | CL_DEVICE_TYPE_DEFAULT) != 0;
    ensure!(matches, DeviceNotFound, "the only device is of the type {own:?}");
    Ok(platform.device.clone())
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    device_type: cl_device_type,
    capacity: cl_uint,
    devices: Out<Handle<DeviceObject>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let platform = platform_or_default(platform)?;
        let find = || device_of_type(&platform, device_type).map(|device| Handle::of(&device));
        list_one(capacity, devices, count, find)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubDevices(
    device: Handle<DeviceObject>,
    properties: In<u64>,
    capacity: cl_uint,
    sub_devices: Out<Handle<DeviceObject>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let device = device.get()?;
        let (partition, list) = read_partition(properties)?;
        let parts = device.partition(partition)?;
        if !sub_devices.is_null() {
            let needed = parts.len();
            ensure!(needed <= capacity as usize, InvalidValue, "there are {needed} sub-devices");
            let handle = |part: &Arc<DeviceObject>| {
                Handle::retained(&with_properties(part.clone(), list.clone()))
            };
            // SAFETY: there is room for them.
            unsafe { sub_devices.write_at(0, &parts.iter().map(handle).collect::<Vec<_>>()) };
        }
        count.write(parts.len() as cl_uint);
        Ok(())
    })
}

/// Also gives the list itself.
fn read_partition(properties: In<u64>) -> Result<(Partition, Vec<u64>)> {
    let scheme = properties.read("properties")?;
    match scheme as cl_device_partition_property {
        CL_DEVICE_PARTITION_EQUALLY => {
            // SAFETY: a number follows this scheme.
            let each = unsafe { properties.at(1) }.unwrap_or_default();
            Ok((Partition::Equally(each as usize), vec![scheme, each, 0]))
        }
        CL_DEVICE_PARTITION_BY_COUNTS => {
            // SAFETY: the counts end with a zero, and nothing after it is read.
            let counts: Vec<_> =
                (1..).map_while(|it| unsafe { properties.at(it) }.filter(|&it| it != 0)).collect();
            let list = [&[scheme], counts.as_slice(), &[0, 0]].concat();
            Ok((Partition::ByCounts(counts.into_iter().map(|it| it as usize).collect()), list))
        }
        _ => bail!(InvalidValue, "the device is partitioned only equally or by counts"),
    }
}

/// The root device is not counted.
#[unsafe(no_mangle)]
pub extern "C" fn clRetainDevice(device: Handle<DeviceObject>) -> cl_int {
    status(|| if device.get()?.parent.is_some() { device.retain() } else { Ok(()) })
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseDevice(device: Handle<DeviceObject>) -> cl_int {
    status(|| if device.get()?.parent.is_some() { device.release() } else { Ok(()) })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceAndHostTimer(
    device: Handle<DeviceObject>,
    device_timestamp: Out<cl_ulong>,
    host_timestamp: Out<cl_ulong>,
) -> cl_int {
    status(|| {
        check_is_after_1_2()?;
        device.get()?;
        let places = [
            device_timestamp.required("device_timestamp")?,
            host_timestamp.required("host_timestamp")?,
        ];
        let now = device_time();
        places.into_iter().for_each(|place| place.write(now));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetHostTimer(device: Handle<DeviceObject>, timestamp: Out<cl_ulong>) -> cl_int {
    clGetDeviceAndHostTimer(device, timestamp, timestamp)
}
