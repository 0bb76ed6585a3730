//! The names that every program starts with, besides macros and builtins: types, enumerators
//! and intrinsics.

use refcl_builtins::atomic::{MemoryOrder, MemoryScope};
use refcl_builtins::capability::{Capability, Dialect, Version};
use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{Arithmetic, Permission};
use refcl_library::{CType, EnqueueType, ImageType};

/// The type that `name` stands for, unless the program declares the name itself. Images are
/// `read_only`. Types that the device lacks, such as `double4`, are found too, so that type
/// checking can say what is missing.
pub fn predeclared_type(name: &str, dialect: Dialect) -> Option<CType> {
    let scalar = |element| Some(CType::Numbers { element, count: 1 });
    let image = |kind, depth| {
        Some(CType::Image(ImageType { kind, depth, permission: Permission::ReadOnly }))
    };
    let has_atomics = dialect.version >= Version::V2_0;
    let has_scopes = has_atomics || dialect.capabilities.has(Capability::Subgroups);
    let has_queues = dialect.capabilities.has(Capability::FeatureDeviceEnqueue);
    match name {
        "uchar" => scalar(Arithmetic::UChar),
        "ushort" => scalar(Arithmetic::UShort),
        "uint" | "cl_mem_fence_flags" => scalar(Arithmetic::UInt),
        "ulong" | "size_t" | "uintptr_t" => scalar(Arithmetic::ULong),
        "ptrdiff_t" | "intptr_t" => scalar(Arithmetic::Long),
        "memory_order" if has_atomics => scalar(Arithmetic::UInt),
        "memory_scope" if has_scopes => scalar(Arithmetic::UInt),
        "image1d_t" => image(ImageKind::D1, false),
        "image1d_buffer_t" => image(ImageKind::D1Buffer, false),
        "image1d_array_t" => image(ImageKind::D1Array, false),
        "image2d_t" => image(ImageKind::D2, false),
        "image2d_depth_t" => image(ImageKind::D2, true),
        "image2d_array_t" => image(ImageKind::D2Array, false),
        "image2d_array_depth_t" => image(ImageKind::D2Array, true),
        "image3d_t" => image(ImageKind::D3, false),
        "sampler_t" => Some(CType::Sampler),
        "event_t" => Some(CType::Event),
        "queue_t" if has_queues => Some(CType::Enqueue(EnqueueType::Queue)),
        "clk_event_t" if has_queues => Some(CType::Enqueue(EnqueueType::Event)),
        "ndrange_t" if has_queues => Some(CType::Enqueue(EnqueueType::Range)),
        "kernel_enqueue_flags_t" | "clk_profiling_info" if has_queues => scalar(Arithmetic::Int),
        "reserve_id_t" if dialect.capabilities.has(Capability::FeaturePipes) => {
            Some(CType::ReserveId)
        }
        _ => match name.strip_prefix("atomic_") {
            Some(value) if has_atomics => atomic_type(value),
            _ => vector_type(name),
        },
    }
}

fn atomic_type(value: &str) -> Option<CType> {
    Some(CType::Atomic(match value {
        "flag" => return Some(CType::AtomicFlag),
        "int" => Arithmetic::Int,
        "uint" => Arithmetic::UInt,
        "long" | "intptr_t" | "ptrdiff_t" => Arithmetic::Long,
        "ulong" | "uintptr_t" | "size_t" => Arithmetic::ULong,
        "float" => Arithmetic::Float,
        "double" => Arithmetic::Double,
        _ => return None,
    }))
}

fn vector_type(name: &str) -> Option<CType> {
    use Arithmetic::{Char, Double, Float, Half, Int, Long, Short, UChar, UInt, ULong, UShort};
    let (element, count) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let count = match count {
        "2" | "3" | "4" | "8" | "16" => count.parse().ok()?,
        _ => return None,
    };
    let elements = [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
    let element = elements.into_iter().find(|candidate| candidate.name() == element)?;
    Some(CType::Numbers { element, count })
}

/// The value of a predeclared enumerator.
pub fn predeclared_enumerator(name: &str, dialect: Dialect) -> Option<u64> {
    let &(_, enumeration, value) = ENUMERATORS.iter().find(|(known, ..)| *known == name)?;
    predeclared_type(enumeration, dialect).map(|_| value)
}

/// The name, the type's name and the value of each.
pub const ENUMERATORS: [(&str, &str, u64); 11] = [
    ("memory_order_relaxed", "memory_order", MemoryOrder::Relaxed as u64),
    ("memory_order_acquire", "memory_order", MemoryOrder::Acquire as u64),
    ("memory_order_release", "memory_order", MemoryOrder::Release as u64),
    ("memory_order_acq_rel", "memory_order", MemoryOrder::AcquireRelease as u64),
    ("memory_order_seq_cst", "memory_order", MemoryOrder::SequentiallyConsistent as u64),
    ("memory_scope_work_item", "memory_scope", MemoryScope::WorkItem as u64),
    ("memory_scope_sub_group", "memory_scope", MemoryScope::SubGroup as u64),
    ("memory_scope_work_group", "memory_scope", MemoryScope::WorkGroup as u64),
    ("memory_scope_device", "memory_scope", MemoryScope::Device as u64),
    ("memory_scope_all_devices", "memory_scope", MemoryScope::AllDevices as u64),
    ("memory_scope_all_svm_devices", "memory_scope", MemoryScope::AllDevices as u64),
];

/// Whether `name` is one of the `__builtin_` functions that need the compiler.
pub fn is_intrinsic(name: &str) -> bool {
    name.strip_prefix("__builtin_").and_then(intrinsic_arguments).is_some()
}

/// The fewest arguments that an intrinsic takes.
pub fn intrinsic_arguments(intrinsic: &str) -> Option<usize> {
    Some(match intrinsic {
        "unreachable" | "trap" | "inf" | "inff" | "inff16" | "huge_val" | "huge_valf"
        | "huge_valf16" => 0,
        "constant_p" | "assume" | "unpredictable" | "nan" | "nanf" | "nanf16" => 1,
        "expect" | "assume_aligned" => 2,
        "choose_expr"
        | "memcpy"
        | "memcpy_inline"
        | "memset"
        | "expect_with_probability"
        | "shufflevector" => 3,
        _ => return None,
    })
}
