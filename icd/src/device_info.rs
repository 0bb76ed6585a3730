//! `clGetDeviceInfo`, whose answers come from the device's profile.

use std::sync::Arc;

use opencl_sys::*;
use refcl::internal::FEATURES_FROM_2_0;
use refcl::{Profile, Result, ScalarType};
use refcl_driver::{
    Capability, DeviceObject, DeviceQueues, QueueProperties, Rounding, STORAGE_ALIGNMENT, Version,
};

use crate::device::type_bit;
use crate::entry::status;
use crate::handle::{Handle, properties_of};
use crate::platform::{RELEASE, numeric_version, platform, profile_name, version_text};
use crate::pointer::Out;
use crate::query::{AnswerOut, Capacity, EMPTY_LIST, NameVersion, Query, joined};
use crate::{extension_info, spirv_info};

/// What the specification prescribes for a device that has not been submitted for conformance.
const NO_CONFORMANCE_VERSION: &str = "v0000-01-01-00";
/// An interpreter has no clock, but programs divide by this.
const NOMINAL_MEGAHERTZ: cl_uint = 1000;
const NOMINAL_CACHE_BYTES: cl_ulong = 1 << 20;
/// Any number of reservations works, but programs size their arrays by this.
const NOMINAL_RESERVATIONS: cl_uint = 1024;
/// The same holds for device queues.
const NOMINAL_DEVICE_QUEUES: cl_uint = 16;
const PACKED_DOT_PRODUCT_ACCELERATION: cl_device_info =
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR;

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceInfo(
    device: Handle<DeviceObject>,
    name: cl_device_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (device, query) = (device.get()?, Query::new(capacity, value, size));
        let profile = device.profile();
        (identity(query, name, profile))
            .or_else(|| partitioning(query, name, &device))
            .or_else(|| execution(query, name, profile))
            .or_else(|| memory(query, name, profile))
            .or_else(|| numbers(query, name, profile))
            .or_else(|| images(query, name, profile))
            .or_else(|| pipes(query, name, profile))
            .or_else(|| extension_info::answer(query, name, &device))
            .or_else(|| spirv_info::answer(query, name, profile))
            .or_else(|| device_queues(query, name, profile))
            .or_else(|| built_in_kernels(query, name))
            .unwrap_or_else(|| query.unknown(name))
    })
}

pub fn extensions(profile: &Profile) -> Vec<NameVersion> {
    let version = |extension| match extension {
        Capability::IntegerDotProduct => make_version(2, 0, 0),
        Capability::UnifiedSharedMemory => make_version(1, 2, 0),
        Capability::BufferDeviceAddress => make_version(1, 0, 2),
        Capability::Icd => make_version(2, 0, 0),
        Capability::CommandBuffer => make_version(0, 9, 8),
        Capability::MutableDispatch => make_version(0, 9, 5),
        Capability::ImageRequirements => make_version(0, 5, 0),
        _ => make_version(1, 0, 0),
    };
    let extensions = profile.capabilities.iter().filter(|it| it.is_extension());
    // Only the embedded profile leaves 64-bit integers to an extension.
    let has_int64 = profile.embedded && profile.capabilities.has(Capability::FeatureInt64);
    let int64 = has_int64.then(|| NameVersion("cles_khr_int64", make_version(1, 0, 0)));
    extensions.map(|it| NameVersion(it.name(), version(it))).chain(int64).collect()
}

fn features(profile: &Profile) -> Vec<NameVersion> {
    let features = profile.capabilities.iter().filter(|it| !it.is_extension());
    features.map(|it| NameVersion(it.name(), numeric_version(Version::V3_0))).collect()
}

/// OpenCL C 2.0 always compiles, but listing it promises all that later became optional.
fn language_versions(profile: &Profile) -> Vec<NameVersion> {
    use Capability::{FeatureImage3dWrites, FeatureImages};
    use Version::*;
    let mut promised = FEATURES_FROM_2_0.into_iter().chain([FeatureImages, FeatureImage3dWrites]);
    let has_2_0 = promised.all(|it| profile.capabilities.has(it));
    let versions = [V1_0, V1_1, V1_2, V2_0, V3_0, V3_1].into_iter();
    let versions = versions.filter(|&it| it <= profile.version && (it != V2_0 || has_2_0));
    versions.map(|version| NameVersion("OpenCL C", numeric_version(version))).collect()
}

/// `value` if the device has `capability`, and otherwise zero.
fn given<T: Default>(profile: &Profile, capability: Capability, value: T) -> T {
    if profile.capabilities.has(capability) { value } else { T::default() }
}

fn identity(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_TYPE => query.answer(type_bit(profile.device_type)),
        CL_DEVICE_NAME => query.answer(&profile.name),
        CL_DEVICE_VENDOR => query.answer(&profile.vendor),
        CL_DEVICE_VENDOR_ID => query.answer(profile.vendor_id),
        CL_DEVICE_PLATFORM => platform().and_then(|platform| query.answer(platform)),
        CL_DRIVER_VERSION => query.answer(RELEASE),
        CL_DEVICE_PROFILE => query.answer(profile_name(profile)),
        CL_DEVICE_VERSION => query.answer(version_text("OpenCL", profile.version)),
        CL_DEVICE_NUMERIC_VERSION => query.answer(numeric_version(profile.version)),
        CL_DEVICE_OPENCL_C_VERSION => {
            query.answer(version_text("OpenCL C", profile.version.min(Version::V1_2)))
        }
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
            query.answer(numeric_version(profile.version.min(Version::V1_2)))
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => query.answer(language_versions(profile)),
        CL_DEVICE_OPENCL_C_FEATURES => query.answer(features(profile)),
        CL_DEVICE_EXTENSIONS => query.answer(joined(&extensions(profile))),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => query.answer(extensions(profile)),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => query.answer(NO_CONFORMANCE_VERSION),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            query.answer(true)
        }
        _ => return None,
    })
}

fn partitioning(
    query: Query,
    name: cl_device_info,
    device: &Arc<DeviceObject>,
) -> Option<Result<()>> {
    let (units, is_divisible) = (device.compute_units as cl_uint, device.can_be_partitioned());
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => query.answer(units),
        CL_DEVICE_PARENT_DEVICE => query.answer(&device.parent),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => query.answer(if is_divisible { units } else { 0 }),
        CL_DEVICE_PARTITION_PROPERTIES if is_divisible => query
            .answer([CL_DEVICE_PARTITION_EQUALLY as usize, CL_DEVICE_PARTITION_BY_COUNTS as usize]),
        CL_DEVICE_PARTITION_PROPERTIES => query.answer::<usize>(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => query.answer::<cl_device_affinity_domain>(0),
        CL_DEVICE_PARTITION_TYPE => query.answer(properties_of(device)),
        CL_DEVICE_REFERENCE_COUNT if device.parent.is_none() => query.answer::<cl_uint>(1),
        CL_DEVICE_REFERENCE_COUNT => query.answer(Handle::of(device).references()),
        _ => return None,
    })
}

fn execution(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    let has = |capability| profile.capabilities.has(capability);
    let sub_groups = profile.max_work_group_size.div_ceil(profile.sub_group_sizes()[0] as usize);
    Some(match name {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => query.answer::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => query.answer(profile.max_work_item_sizes),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => query.answer(profile.max_work_group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            query.answer(profile.sub_group_size as usize)
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => query.answer(profile.version >= Version::V2_0),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            query.answer(has(Capability::FeatureWorkGroupCollectives))
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            query.answer(has(Capability::FeatureGenericAddressSpace))
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            query.answer(given(profile, Capability::FeatureSubgroups, sub_groups as cl_uint))
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            query.answer(has(Capability::Subgroups))
        }
        CL_DEVICE_MAX_CLOCK_FREQUENCY => query.answer(NOMINAL_MEGAHERTZ),
        CL_DEVICE_MAX_PARAMETER_SIZE => query.answer(profile.parameter_bytes),
        CL_DEVICE_PRINTF_BUFFER_SIZE => query.answer(profile.printf_buffer_bytes),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => query.answer::<usize>(1),
        CL_DEVICE_EXECUTION_CAPABILITIES => query.answer(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => query.answer(QueueProperties::all().bits()),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => query.answer(true),
        _ => return None,
    })
}

fn memory(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => query.answer::<cl_uint>(64),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => query.answer(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => query.answer(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => query.answer(profile.global_memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => query.answer(profile.max_allocation_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => query.answer(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => query.answer(profile.cache_line_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => query.answer(NOMINAL_CACHE_BYTES),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => query.answer(profile.constant_buffer_bytes),
        CL_DEVICE_MAX_CONSTANT_ARGS => query.answer(profile.max_constant_arguments),
        CL_DEVICE_LOCAL_MEM_TYPE => query.answer(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => query.answer(profile.local_memory_bytes),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => query.answer(profile.base_alignment_bytes * u8::BITS),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => query.answer(STORAGE_ALIGNMENT as cl_uint),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            let bytes = profile.global_variable_bytes;
            query.answer(given(profile, Capability::FeatureProgramScopeGlobals, bytes))
        }
        CL_DEVICE_SVM_CAPABILITIES => query.answer(svm_capabilities(profile)),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => query.answer::<cl_uint>(0),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => query.answer(atomic_capabilities(profile)),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => query.answer(
            atomic_capabilities(profile)
                | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
                | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        ),
        _ => return None,
    })
}

pub fn svm_capabilities(profile: &Profile) -> cl_device_svm_capabilities {
    if profile.version < Version::V2_0 {
        return 0;
    }
    CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        | given(profile, Capability::FeatureAtomicScopeAllDevices, CL_DEVICE_SVM_ATOMICS)
}

fn atomic_capabilities(profile: &Profile) -> cl_device_atomic_capabilities {
    let optional = [
        (Capability::FeatureAtomicOrderAcqRel, CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        (Capability::FeatureAtomicOrderSeqCst, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        (Capability::FeatureAtomicScopeDevice, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        (Capability::FeatureAtomicScopeAllDevices, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    let least = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    optional.into_iter().fold(least, |bits, (feature, bit)| bits | given(profile, feature, bit))
}

fn numbers(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    let width_given = |capability| query.answer::<cl_uint>(given(profile, capability, 1));
    let config = |ty| {
        let (rounding, flushes) = profile.arithmetic(ty);
        CL_FP_INF_NAN
            | CL_FP_FMA
            | CL_FP_ROUND_TO_ZERO
            | CL_FP_ROUND_TO_INF
            | if rounding == Rounding::NearestEven { CL_FP_ROUND_TO_NEAREST } else { 0 }
            | if flushes { 0 } else { CL_FP_DENORM }
    };
    let has_dot_product = profile.capabilities.has(Capability::IntegerDotProduct);
    Some(match name {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => query.answer::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => {
            width_given(Capability::FeatureInt64)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            width_given(Capability::Fp64)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            width_given(Capability::Fp16)
        }
        CL_DEVICE_SINGLE_FP_CONFIG => {
            query.answer(config(ScalarType::F32) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => {
            query.answer(given(profile, Capability::Fp64, config(ScalarType::F64)))
        }
        CL_DEVICE_HALF_FP_CONFIG => {
            query.answer(given(profile, Capability::Fp16, config(ScalarType::F16)))
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR if has_dot_product => {
            let packed = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR;
            let vectors = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR;
            query.answer::<cl_bitfield>(
                packed | given(profile, Capability::FeatureDotProduct4x8, vectors),
            )
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | PACKED_DOT_PRODUCT_ACCELERATION
            if has_dot_product =>
        {
            query.answer([false; 6])
        }
        _ => return None,
    })
}

fn images(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    let limits = &profile.images;
    let pixels = |limit: usize| query.answer(given(profile, Capability::FeatureImages, limit));
    let count = |capability, limit: cl_uint| query.answer(given(profile, capability, limit));
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => {
            query.answer(profile.capabilities.has(Capability::FeatureImages))
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => pixels(limits.side_2d),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => pixels(limits.side_3d),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => pixels(limits.buffer_width),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => pixels(limits.layers),
        CL_DEVICE_MAX_SAMPLERS => count(Capability::FeatureImages, limits.samplers),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => count(Capability::FeatureImages, limits.read_arguments),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => count(Capability::FeatureImages, limits.write_arguments),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            count(Capability::FeatureReadWriteImages, limits.write_arguments)
        }
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT => {
            count(Capability::Image2dFromBuffer, limits.pitch_alignment)
        }
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            count(Capability::Image2dFromBuffer, limits.base_alignment)
        }
        _ => return None,
    })
}

fn pipes(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    let limit = |limit: cl_uint| query.answer(given(profile, Capability::FeaturePipes, limit));
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => query.answer(profile.capabilities.has(Capability::FeaturePipes)),
        CL_DEVICE_MAX_PIPE_ARGS => limit(profile.max_pipe_arguments),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => limit(profile.pipe_packet_bytes),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => limit(NOMINAL_RESERVATIONS),
        _ => return None,
    })
}

fn device_queues(query: Query, name: cl_device_info, profile: &Profile) -> Option<Result<()>> {
    let needed = Capability::FeatureDeviceEnqueue;
    let limit = |limit: cl_uint| query.answer(given(profile, needed, limit));
    let bits = |bits: cl_bitfield| query.answer(given(profile, needed, bits));
    Some(match name {
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => limit(DeviceQueues::PREFERRED_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => limit(DeviceQueues::MAX_BYTES),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => limit(NOMINAL_DEVICE_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => limit(DeviceQueues::MAX_EVENTS),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => bits(QueueProperties::all().bits()),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            bits(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        _ => return None,
    })
}

fn built_in_kernels(query: Query, name: cl_device_info) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_BUILT_IN_KERNELS => query.answer(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => query.answer(EMPTY_LIST),
        _ => return None,
    })
}
