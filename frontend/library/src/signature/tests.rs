use super::*;
use crate::*;
use refcl_builtins::capability::{Capabilities, Capability, Version};
use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};

const EVERYTHING: Dialect = Dialect { version: Version::V3_0, capabilities: Capabilities::ALL };

/// Reads a type as `CType` displays it. `0` is the null constant.
fn parse(text: &str) -> CType {
    use {AddressSpace::*, Arithmetic::*};
    if let Some(pointer) = text.strip_suffix(" *") {
        let (space, pointee) = pointer.split_once(' ').unwrap();
        let spaces = [Private, Global, Constant, Local, Generic];
        let space = spaces.into_iter().find(|known| known.name() == space).unwrap();
        return CType::Pointer { space, is_const: false, pointee: Box::new(parse(pointee)) };
    }
    if text == "0" {
        return CType::NullConstant;
    }
    let elements = [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
    let numbers = elements
        .into_iter()
        .flat_map(|element| [1, 2, 3, 4, 8, 16].map(|count| CType::Numbers { element, count }));
    let images = [Permission::ReadOnly, Permission::WriteOnly].map(|permission| {
        CType::Image(ImageType { kind: ImageKind::D2, depth: false, permission })
    });
    let others = [CType::Void, CType::Aggregate, CType::Sampler, CType::Atomic(Int)];
    numbers.chain(images).chain(others).find(|ty| ty.to_string() == text).unwrap()
}

fn outcome(call: &str, dialect: Dialect) -> String {
    let (name, arguments) = call.trim_end_matches(')').split_once('(').unwrap();
    let arguments: Vec<_> = arguments.split_terminator(", ").map(parse).collect();
    match resolve(name, &arguments, dialect) {
        Ok(overload) => describe::prototype("", &overload),
        Err(Mismatch::ArgumentCount { expected }) => format!("takes {expected}"),
        Err(Mismatch::Argument { index, expected }) => format!("{index}: {expected}"),
        Err(Mismatch::Ambiguous { likely: Some(overload), .. }) => {
            describe::prototype("likely", &overload)
        }
        Err(Mismatch::Ambiguous { candidates, .. }) => candidates.join(" | "),
    }
}

/// Each line is a call, `=>` and its outcome.
fn check(cases: &str) {
    for case in cases.trim().lines() {
        let (call, expected) = case.trim().split_once(" => ").unwrap();
        assert_eq!(outcome(call, EVERYTHING), expected, "{call}");
    }
}

#[test]
fn the_least_conversion_wins() {
    check(
        "
        abs(char3) => uchar3 (char3)
        abs(bool) => uint (int)
        max(char, uchar) => char max(char, char) | int max(int, int) | uchar max(uchar, uchar)
        mul24(short, ulong) => int (int, int)
        pow(float, 0) => float (float, float)
        max(float4, int) => float4 (float4, float4)
        step(double, half8) => half8 (half8, half8)
        ldexp(double2, uchar) => double2 (double2, int2)
        isnan(double) => int (double)
        isnan(double2) => long2 (double2)
        select(half4, half4, ushort4) => half4 (half4, half4, ushort4)
        shuffle2(float2, float2, uint8) => float8 (float2, float2, uint8)
        upsample(int2, uint2) => long2 (int2, uint2)
        dot(uchar4, char4) => int (uchar4, char4)
        native_sqrt(double) => float (float)
        as_uchar16(float3) => uchar16 (float3)
        convert_short2_sat_rtn(double2) => short2 (double2)
        ",
    );
}

#[test]
fn a_tie_between_precisions_has_a_likely_overload() {
    check(
        "
        sqrt(int) => float likely(float)
        fmax(float, double) => double likely(double, double)
        vstore_half(half, 0, global half *) => void likely(float, ulong, global half *)
        ",
    );
}

#[test]
fn pointers_choose_the_overload_and_keep_their_space() {
    check(
        "
        vload4(0, constant short *) => short4 (ulong, const constant short *)
        vstore2(int, 0, generic float *) => void (float2, ulong, generic float *)
        atomic_min(local uint *, int) => uint (local uint *, uint)
        atomic_load(global atomic_int *) => int (const global atomic_int *)
        frexp(float, private uint *) => float (float, private int *)
        vload_half(0, global void *) => float (ulong, const global half *)
        to_local(generic struct *) => local struct * (generic struct *)
        async_work_group_copy(local int *, global int *, int, 0) => event_t (local int *, const global int *, ulong, event_t)
        printf(constant char *, short, half, char2) => int (const constant char *, int, float, char2)
        ",
    );
}

#[test]
fn a_mismatch_says_what_would_fit() {
    check(
        "
        log(global float *) => 0: float, double or half, or a vector of them
        ilogb(struct) => 0: float, double or half, or a vector of them
        sqrt(int4) => 0: float, double or half, or a vector of them
        clz(float2) => 0: an integer, or a vector of them
        length(float8) => 0: float, double or half, or a 2, 3 or 4-component vector of them
        cross(float2, float2) => 0: a 3 or 4-component vector of float, double or half
        pow(float4, float2) => 1: float4
        as_int(double) => 0: a scalar or a vector of 4 bytes
        frexp(float4, private int *) => 1: a private, global, local or generic pointer to int4
        atomic_add(private int *, int) => 0: a global or local pointer to int or uint
        read_imagef(read_only image2d_t, sampler_t, int4) => 2: int2 or float2
        get_image_depth(write_only image2d_t) => 0: a read_only, write_only or read_write image3d_t
        printf(constant char *, struct) => 1: a scalar, a vector or a pointer
        printf() => takes at least 1
        work_group_broadcast(int) => takes 2, 3 or 4
        ",
    );
    assert!(outcome("convert_int4(float)", EVERYTHING).starts_with("0: char4, uchar4"));
}

#[test]
fn the_dialect_decides_what_exists() {
    let older = Dialect { version: Version::V1_2, ..EVERYTHING };
    assert!(is_builtin("atomic_load", EVERYTHING) && !is_builtin("atomic_load", older));
    assert!(is_builtin("ctz", older));
    assert!(!is_builtin("convert_float_sat", EVERYTHING));
    let capabilities = Capabilities::ALL.without(Capability::Fp64);
    let no_double = Dialect { capabilities, ..EVERYTHING };
    assert!(!is_builtin("convert_double2", no_double));
    assert_eq!(outcome("sin(struct)", no_double), "0: float or half, or a vector of them");
}

#[test]
fn every_overload_is_chosen_by_its_own_parameters() {
    for (name, overload) in all_overloads(EVERYTHING) {
        let overload = Overload { grade: refcl_builtins::bounds::Grade::of(name), ..overload };
        assert_eq!(resolve(name, &overload.parameters, EVERYTHING), Ok(overload), "{name}");
    }
}
