//! The device queries that exist only where the device has a certain extension.

use opencl_sys::*;
use refcl::{Profile, Result};
use refcl_driver::{
    Capability, DeviceObject, MAX_NAMED_BARRIERS, QueueProperties, Updatable, uuid_of,
};

use crate::platform::{NAME, RELEASE};
use crate::query::Query;

// Those of `cl_ext_float_atomics`, which `opencl_sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
const GLOBAL_LOAD_STORE: cl_bitfield = 1 << 0;
const GLOBAL_ADD: cl_bitfield = 1 << 1;
const GLOBAL_MIN_MAX: cl_bitfield = 1 << 2;
/// How far above each of those its bit for local memory lies.
const LOCAL_SHIFT: u32 = 16;

/// None if the query is not one of these, or the device lacks its extension.
pub fn answer(query: Query, name: cl_device_info, device: &DeviceObject) -> Option<Result<()>> {
    let profile = device.profile();
    let has = |capability| profile.capabilities.has(capability);
    let has_usm = has(Capability::UnifiedSharedMemory);
    let has_uuid = has(Capability::DeviceUuid);
    let has_command_buffers = has(Capability::CommandBuffer);
    Some(match name {
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if has(Capability::RequiredSubgroupSize) => {
            query.answer(Vec::from_iter(profile.sub_group_sizes().iter().map(|&it| it as usize)))
        }
        CL_DEVICE_UUID if has_uuid => query.answer(device.uuid()),
        CL_DRIVER_UUID if has_uuid => query.answer(uuid_of(&format!("{NAME} {RELEASE}"))),
        // A LUID names an adapter of Windows, and a node mask a part of that.
        CL_DEVICE_LUID_VALID if has_uuid => query.answer(false),
        CL_DEVICE_LUID if has_uuid => query.answer([0u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK if has_uuid => query.answer::<cl_uint>(0),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
            if has_usm =>
        {
            let mut access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
            if has(Capability::FeatureAtomicScopeAllDevices) {
                access |= CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
            }
            query.answer(access)
        }
        // What `malloc` gives has no bounds that could be checked.
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL if has_usm => query.answer::<cl_bitfield>(0),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR if has_command_buffers => {
            let simultaneous_use = CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR;
            let optional = if has(Capability::MutableDispatch) { simultaneous_use } else { 0 };
            let enqueue = CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR;
            let enqueue = if has(Capability::FeatureDeviceEnqueue) { enqueue } else { 0 };
            query.answer(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | optional | enqueue)
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR if has_command_buffers => {
            query.answer(QueueProperties::all().bits())
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR if has_command_buffers => {
            query.answer(QueueProperties::empty().bits())
        }
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR if has(Capability::MutableDispatch) => {
            query.answer(Updatable::all().bits())
        }
        CL_DEVICE_SEMAPHORE_TYPES_KHR if has(Capability::Semaphore) => {
            query.answer([CL_SEMAPHORE_TYPE_BINARY_KHR])
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR if has(Capability::KernelClock) => {
            let scopes = [
                (Capability::FeatureDeviceClock, CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR),
                (Capability::FeatureWorkGroupClock, CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR),
                (Capability::FeatureSubGroupClock, CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR),
            ];
            query.answer(scopes.iter().filter(|it| has(it.0)).map(|it| it.1).sum::<cl_bitfield>())
        }
        CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR if has(Capability::NamedBarrier) => {
            query.answer(MAX_NAMED_BARRIERS)
        }
        _ if has(Capability::FloatAtomics) => query.answer(float_atomics(name, profile)?),
        _ => return None,
    })
}

/// A device has each kind of atomic in both global and local memory, or in neither.
fn float_atomics(name: cl_device_info, profile: &Profile) -> Option<cl_bitfield> {
    use Capability::*;
    let [sums, extremes] = match name {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => {
            [FeatureFloatGlobalAtomicAdd, FeatureFloatGlobalAtomicMinMax]
        }
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            [FeatureDoubleGlobalAtomicAdd, FeatureDoubleGlobalAtomicMinMax]
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => return Some(0),
        _ => return None,
    };
    let is_single = name == CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT;
    let has = |capability| profile.capabilities.has(capability);
    let kinds = [
        (is_single || has(Fp64) && has(Int64BaseAtomics), GLOBAL_LOAD_STORE),
        (has(sums), GLOBAL_ADD),
        (has(extremes), GLOBAL_MIN_MAX),
    ];
    let global: cl_bitfield = kinds.into_iter().filter_map(|(has, bit)| has.then_some(bit)).sum();
    Some(global | global << LOCAL_SHIFT)
}
