//! The macros that every program starts with. Each is looked up when its name is first met, so a
//! program pays only for those that it uses.

use std::f64::consts;

use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::capability::{Capability, Dialect, Version};
use refcl_builtins::image::{Addressing, ChannelOrder, ChannelType, Filter};
use refcl_ir::queue::{EXECUTION_TIME, EnqueueFlags, EnqueueStatus};
use refcl_library::is_builtin;

use super::{Environment, type_macros};
use crate::predeclared::is_intrinsic;
use crate::syntax::keyword::keyword;

/// A macro whose value depends on where it is used, or on its argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Computed {
    File,
    Line,
    Counter,
    HasInclude,
    HasBuiltin,
    HasAttribute,
    HasFeature,
}

impl Computed {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "__FILE__" => Self::File,
            "__LINE__" => Self::Line,
            "__COUNTER__" => Self::Counter,
            "__has_include" => Self::HasInclude,
            "__has_builtin" => Self::HasBuiltin,
            "__has_attribute" => Self::HasAttribute,
            "__has_feature" | "__has_extension" => Self::HasFeature,
            _ => return None,
        })
    }
}

/// Answers `__has_builtin`, `__has_attribute` and `__has_feature`.
pub fn has(question: Computed, name: &str, dialect: Dialect) -> bool {
    let bare = name.trim_matches('_');
    match question {
        Computed::HasBuiltin => {
            name.starts_with("__builtin_")
                && (keyword(name, dialect).is_some()
                    || is_builtin(name, dialect)
                    || is_intrinsic(name))
        }
        Computed::HasAttribute if bare == "intel_reqd_sub_group_size" => {
            dialect.capabilities.has(Capability::RequiredSubgroupSize)
        }
        Computed::HasAttribute => matches!(
            bare,
            "aligned"
                | "packed"
                | "ext_vector_type"
                | "vector_size"
                | "overloadable"
                | "always_inline"
                | "noinline"
                | "unused"
                | "reqd_work_group_size"
                | "work_group_size_hint"
                | "vec_type_hint"
                | "opencl_unroll_hint"
                | "fallthrough"
        ),
        _ => matches!(
            bare,
            "c_alignas"
                | "c_alignof"
                | "c_generic_selections"
                | "c_static_assert"
                | "attribute_overloadable"
        ),
    }
}

/// What would follow the name in the macro's `#define`.
pub fn definition(name: &str, environment: &Environment) -> Option<String> {
    let dialect = environment.dialect;
    let function_like = match name {
        "__kernel_exec" | "kernel_exec" => Some(
            "(x, type) __kernel __attribute__((work_group_size_hint(x, 1, 1), vec_type_hint(type)))",
        ),
        "ATOMIC_VAR_INIT" if dialect.version >= Version::V2_0 => Some("(value) (value)"),
        _ => None,
    };
    function_like.map(String::from).or_else(|| type_macros::constant_maker(name)).or_else(|| {
        let text = language_constant(name, dialect).or_else(|| float_limit(name, dialect));
        let number = || setting(name, environment).or_else(|| enumerated(name, dialect));
        let body = text.map(String::from).or_else(|| number().map(|number| number.to_string()));
        let body = body.or_else(|| math_constant(name, dialect));
        let body = body.or_else(|| enqueue_constant(name, dialect));
        Some(format!(" {}", body.or_else(|| type_macros::definition(name, dialect))?))
    })
}

/// What the device and the options decide.
fn setting(name: &str, environment: &Environment) -> Option<u32> {
    let Environment { options, target, dialect, .. } = environment;
    let is_defined = match name {
        "__OPENCL_VERSION__" => return Some(target.version as u32),
        "__OPENCL_C_VERSION__" => return Some(dialect.version as u32),
        "__FINITE_MATH_ONLY__" => return Some(options.finite_math_only.into()),
        "__FAST_RELAXED_MATH__" => options.fast_relaxed_math,
        "__FAST_MATH__" => options.fast_math,
        "__EMBEDDED_PROFILE__" => target.embedded_profile,
        "__IMAGE_SUPPORT__" => dialect.capabilities.has(Capability::FeatureImages),
        "cles_khr_int64" => {
            target.embedded_profile && dialect.capabilities.has(Capability::FeatureInt64)
        }
        _ => Capability::named(name).is_some_and(|capability| {
            dialect.capabilities.has(capability)
                && (capability.is_extension() || dialect.version >= Version::V2_0)
        }),
    };
    is_defined.then_some(1)
}

fn language_constant(name: &str, dialect: Dialect) -> Option<&'static str> {
    Some(match name {
        "__ENDIAN_LITTLE__" | "__STDC__" | "__refcl__" => "1",
        "__STDC_VERSION__" => "199901L",
        // Fixed, so that a source always builds to the same program.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => "((void*)0)",
        "ATOMIC_FLAG_INIT" if dialect.version >= Version::V2_0 => "0",
        "CLK_NULL_RESERVE_ID" if dialect.capabilities.has(Capability::FeaturePipes) => {
            "((reserve_id_t)0)"
        }
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        _ => return None,
    })
}

fn float_limit(name: &str, dialect: Dialect) -> Option<&'static str> {
    let has = |capability| dialect.capabilities.has(capability);
    Some(match name {
        "NAN" => "__builtin_nanf(\"\")",
        "INFINITY" | "HUGE_VALF" => "__builtin_inff()",
        "HUGE_VAL" if has(Capability::Fp64) => "__builtin_huge_val()",
        "MAXFLOAT" => return type_macros::float_property("FLT_MAX", dialect),
        _ => {
            let (subject, property) = name.split_once('_')?;
            let subject = match subject {
                "HALF" if has(Capability::Fp16) => "FLT16",
                "FLT" => subject,
                "DBL" if has(Capability::Fp64) => subject,
                _ => return None,
            };
            match property {
                "RADIX" => "2",
                "DIG" | "MANT_DIG" | "MAX_10_EXP" | "MAX_EXP" | "MIN_10_EXP" | "MIN_EXP"
                | "MAX" | "MIN" | "EPSILON" => {
                    type_macros::float_property(&format!("{subject}_{property}"), dialect)?
                }
                _ => return None,
            }
        }
    })
}

/// `M_PI`, `M_PI_F`, `M_PI_H` and their kin.
fn math_constant(name: &str, dialect: Dialect) -> Option<String> {
    let name = name.strip_prefix("M_")?;
    let (name, suffix) = match name.rsplit_once('_') {
        Some((name, "F")) => (name, "f"),
        Some((name, "H")) if dialect.capabilities.has(Capability::Fp16) => (name, "h"),
        _ => (name, ""),
    };
    let value = match name {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

fn enqueue_constant(name: &str, dialect: Dialect) -> Option<String> {
    let number = match name {
        _ if !dialect.capabilities.has(Capability::FeatureDeviceEnqueue) => return None,
        "CLK_NULL_QUEUE" => return Some("((queue_t)0)".into()),
        "CLK_NULL_EVENT" => return Some("((clk_event_t)0)".into()),
        "CL_COMPLETE" => 0,
        "CL_RUNNING" => 1,
        "CL_SUBMITTED" => 2,
        "CL_QUEUED" => 3,
        "CLK_PROFILING_COMMAND_EXEC_TIME" => EXECUTION_TIME as i32,
        "CLK_ENQUEUE_FLAGS_NO_WAIT" => EnqueueFlags::NoWait as i32,
        "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" => EnqueueFlags::WaitKernel as i32,
        "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" => EnqueueFlags::WaitGroup as i32,
        "CLK_SUCCESS" => EnqueueStatus::Success as i32,
        "CLK_ENQUEUE_FAILURE" => EnqueueStatus::Failure as i32,
        "CLK_INVALID_QUEUE" => EnqueueStatus::InvalidQueue as i32,
        "CLK_INVALID_NDRANGE" => EnqueueStatus::InvalidRange as i32,
        "CLK_INVALID_EVENT_WAIT_LIST" => EnqueueStatus::InvalidWaitList as i32,
        "CLK_DEVICE_QUEUE_FULL" => EnqueueStatus::QueueFull as i32,
        "CLK_INVALID_ARG_SIZE" => EnqueueStatus::InvalidArgSize as i32,
        "CLK_EVENT_ALLOCATION_FAILURE" => EnqueueStatus::NoEvent as i32,
        "CLK_OUT_OF_RESOURCES" => EnqueueStatus::OutOfResources as i32,
        _ => return None,
    };
    Some(format!("({number})"))
}

/// The `CLK_` constants.
fn enumerated(name: &str, dialect: Dialect) -> Option<u32> {
    let has_raw_images = dialect.capabilities.has(Capability::RawImages);
    Some(match name.strip_prefix("CLK_")? {
        "LOCAL_MEM_FENCE" => FenceFlags::LOCAL.bits(),
        "GLOBAL_MEM_FENCE" => FenceFlags::GLOBAL.bits(),
        "IMAGE_MEM_FENCE" if dialect.version >= Version::V2_0 => FenceFlags::IMAGE.bits(),
        "NORMALIZED_COORDS_FALSE" => 0,
        "NORMALIZED_COORDS_TRUE" => 1,
        "ADDRESS_NONE" => Addressing::None as u32,
        "ADDRESS_CLAMP_TO_EDGE" => Addressing::ClampToEdge as u32,
        "ADDRESS_CLAMP" => Addressing::Clamp as u32,
        "ADDRESS_REPEAT" => Addressing::Repeat as u32,
        "ADDRESS_MIRRORED_REPEAT" => Addressing::MirroredRepeat as u32,
        "FILTER_NEAREST" => Filter::Nearest as u32,
        "FILTER_LINEAR" => Filter::Linear as u32,
        "R" => ChannelOrder::R as u32,
        "A" => ChannelOrder::A as u32,
        "RG" => ChannelOrder::Rg as u32,
        "RA" => ChannelOrder::Ra as u32,
        "RGB" => ChannelOrder::Rgb as u32,
        "RGBA" => ChannelOrder::Rgba as u32,
        "BGRA" => ChannelOrder::Bgra as u32,
        "ARGB" => ChannelOrder::Argb as u32,
        "ABGR" => ChannelOrder::Abgr as u32,
        "INTENSITY" => ChannelOrder::Intensity as u32,
        "LUMINANCE" => ChannelOrder::Luminance as u32,
        "Rx" => ChannelOrder::Rx as u32,
        "RGx" => ChannelOrder::Rgx as u32,
        "RGBx" => ChannelOrder::Rgbx as u32,
        "DEPTH" => ChannelOrder::Depth as u32,
        "sRGB" => ChannelOrder::Srgb as u32,
        "sRGBx" => ChannelOrder::Srgbx as u32,
        "sRGBA" => ChannelOrder::Srgba as u32,
        "sBGRA" => ChannelOrder::Sbgra as u32,
        "SNORM_INT8" => ChannelType::SnormInt8 as u32,
        "SNORM_INT16" => ChannelType::SnormInt16 as u32,
        "UNORM_INT8" => ChannelType::UnormInt8 as u32,
        "UNORM_INT16" => ChannelType::UnormInt16 as u32,
        "UNORM_SHORT_565" => ChannelType::UnormShort565 as u32,
        "UNORM_SHORT_555" => ChannelType::UnormShort555 as u32,
        "UNORM_INT_101010" => ChannelType::UnormInt101010 as u32,
        "UNORM_INT_101010_2" => ChannelType::UnormInt101010_2 as u32,
        "SIGNED_INT8" => ChannelType::SignedInt8 as u32,
        "SIGNED_INT16" => ChannelType::SignedInt16 as u32,
        "SIGNED_INT32" => ChannelType::SignedInt32 as u32,
        "UNSIGNED_INT8" => ChannelType::UnsignedInt8 as u32,
        "UNSIGNED_INT16" => ChannelType::UnsignedInt16 as u32,
        "UNSIGNED_INT32" => ChannelType::UnsignedInt32 as u32,
        "UNSIGNED_INT_RAW10_EXT" if has_raw_images => ChannelType::UnsignedIntRaw10 as u32,
        "UNSIGNED_INT_RAW12_EXT" if has_raw_images => ChannelType::UnsignedIntRaw12 as u32,
        "HALF_FLOAT" => ChannelType::HalfFloat as u32,
        "FLOAT" => ChannelType::Float as u32,
        _ => return None,
    })
}
