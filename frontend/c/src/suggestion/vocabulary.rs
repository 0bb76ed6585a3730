//! The words of OpenCL C that are worth suggesting, besides the builtins. The compiler knows such
//! words by their patterns, so it has no list of them all, and rare ones are left out here.

use crate::predeclared::ENUMERATORS;

const KEYWORDS: &str = "kernel __kernel global __global local __local constant __constant private \
    __private read_only __read_only write_only __write_only const volatile restrict static extern \
    inline typedef struct union enum void bool char short int long half float double signed \
    unsigned return else case break continue goto";

const TYPE_NAMES: &str = "uchar ushort uint ulong size_t ptrdiff_t intptr_t uintptr_t \
    image1d_t image2d_t image3d_t image2d_array_t sampler_t event_t \
    char2 char3 char4 char8 char16 uchar2 uchar3 uchar4 uchar8 uchar16 \
    short2 short3 short4 short8 short16 ushort2 ushort3 ushort4 ushort8 ushort16 \
    int2 int3 int4 int8 int16 uint2 uint3 uint4 uint8 uint16 \
    long2 long3 long4 long8 long16 ulong2 ulong3 ulong4 ulong8 ulong16 \
    half2 half3 half4 half8 half16 float2 float3 float4 float8 float16 \
    double2 double3 double4 double8 double16";

const VALUES: &str = "true false NULL NAN INFINITY MAXFLOAT FLT_MAX FLT_MIN FLT_EPSILON \
    CHAR_MAX CHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX \
    LONG_MAX LONG_MIN ULONG_MAX M_PI M_PI_F M_E M_E_F M_SQRT2 M_SQRT2_F \
    CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CLK_FILTER_NEAREST CLK_FILTER_LINEAR \
    CLK_NORMALIZED_COORDS_FALSE CLK_NORMALIZED_COORDS_TRUE CLK_ADDRESS_NONE CLK_ADDRESS_CLAMP \
    CLK_ADDRESS_CLAMP_TO_EDGE CLK_ADDRESS_REPEAT CLK_ADDRESS_MIRRORED_REPEAT";

/// Those that a name can be mistaken for, as no bracket has to follow them.
pub fn keywords<'a>() -> impl Iterator<Item = &'a str> {
    KEYWORDS.split(' ')
}

pub fn type_names<'a>() -> impl Iterator<Item = &'a str> {
    TYPE_NAMES.split(' ')
}

/// Macros and enumerators.
pub fn predefined_values<'a>() -> impl Iterator<Item = &'a str> {
    VALUES.split(' ').chain(ENUMERATORS.into_iter().map(|(name, ..)| name))
}

#[test]
fn every_word_is_one_that_the_compiler_knows() {
    use crate::{Options, Source, Target, compile};
    let options = Options::parse("-cl-std=CL3.0").unwrap();
    let log = |text: String| {
        let source = Source { name: "test.cl", bytes: text.as_bytes() };
        compile(source, &[], &options, &Target::default()).log
    };
    for name in type_names().chain(predefined_values()) {
        assert_eq!(log(format!("enum {{ SIZE = sizeof({name}) }};")), "");
    }
    for word in keywords() {
        assert_ne!(log(format!("enum {{ {word} }};")), "", "{word}");
    }
}
