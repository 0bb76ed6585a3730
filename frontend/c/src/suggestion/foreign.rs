//! What OpenCL C calls the things that programs bring along from CUDA and from C's library.

use refcl_builtins::capability::Dialect;
use refcl_library::{CType, is_builtin};

use crate::predeclared::predeclared_type;

const TRANSLATIONS: &[(&str, &str)] = &[
    ("threadIdx", "get_local_id(dimension)"),
    ("blockIdx", "get_group_id(dimension)"),
    ("blockDim", "get_local_size(dimension)"),
    ("gridDim", "get_num_groups(dimension)"),
    ("warpSize", "get_max_sub_group_size()"),
    ("__syncthreads", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"),
    ("__syncthreads_and", "work_group_all"),
    ("__syncthreads_or", "work_group_any"),
    ("__syncthreads_count", "work_group_reduce_add"),
    ("__syncwarp", "sub_group_barrier"),
    ("__threadfence", "atomic_work_item_fence"),
    ("__threadfence_system", "atomic_work_item_fence"),
    ("__threadfence_block", "mem_fence"),
    ("__launch_bounds__", "__attribute__((reqd_work_group_size(x, y, z)))"),
    ("atomicAdd", "atomic_add"),
    ("atomicSub", "atomic_sub"),
    ("atomicExch", "atomic_xchg"),
    ("atomicCAS", "atomic_cmpxchg"),
    ("atomicMin", "atomic_min"),
    ("atomicMax", "atomic_max"),
    ("atomicInc", "atomic_inc"),
    ("atomicDec", "atomic_dec"),
    ("atomicAnd", "atomic_and"),
    ("atomicOr", "atomic_or"),
    ("atomicXor", "atomic_xor"),
    ("__shfl_sync", "sub_group_shuffle"),
    ("__shfl_up_sync", "sub_group_shuffle_up"),
    ("__shfl_down_sync", "sub_group_shuffle_down"),
    ("__shfl_xor_sync", "sub_group_shuffle_xor"),
    ("__ballot_sync", "sub_group_ballot"),
    ("__all_sync", "sub_group_all"),
    ("__any_sync", "sub_group_any"),
    ("__popc", "popcount"),
    ("__popcll", "popcount"),
    ("__clz", "clz"),
    ("__clzll", "clz"),
    ("__brev", "bit_reverse"),
    ("__mul24", "mul24"),
    ("__umul24", "mul24"),
    ("__mulhi", "mul_hi"),
    ("__umulhi", "mul_hi"),
    ("__fdividef", "native_divide"),
    ("__powf", "native_powr"),
    ("__saturatef", "clamp(x, 0.0f, 1.0f)"),
    ("__float_as_int", "as_int"),
    ("__float_as_uint", "as_uint"),
    ("__int_as_float", "as_float"),
    ("__uint_as_float", "as_float"),
    ("__half2float", "vload_half"),
    ("__float2half", "vstore_half"),
    ("tex2D", "read_imagef"),
    ("tex3D", "read_imagef"),
    ("__half", "half"),
    ("dim3", "uint3"),
    ("labs", "abs"),
    ("llabs", "abs"),
    ("nullptr", "NULL"),
    ("int8_t", "char"),
    ("uint8_t", "uchar"),
    ("int16_t", "short"),
    ("uint16_t", "ushort"),
    ("int32_t", "int"),
    ("uint32_t", "uint"),
    ("int64_t", "long"),
    ("uint64_t", "ulong"),
];

/// What to write in place of `name`.
pub fn translation(name: &str, dialect: Dialect) -> Option<String> {
    // CUDA's older warp functions lack the `_sync`.
    let is_named = |foreign: &str| foreign == name || foreign.strip_suffix("_sync") == Some(name);
    if let Some((_, word)) = TRANSLATIONS.iter().find(|(foreign, _)| is_named(foreign)) {
        return Some((*word).into());
    }
    if let Some(vector) = name.strip_prefix("make_") {
        let is_vector =
            matches!(predeclared_type(vector, dialect)?, CType::Numbers { count: 2.., .. });
        return is_vector.then(|| format!("({vector})(...)"));
    }
    // `sqrtf` is `sqrt`, and the faster `__expf` is `native_exp`.
    let stem = name.strip_suffix('f')?;
    let function = stem.strip_prefix("__").map_or(stem.into(), |fast| format!("native_{fast}"));
    is_builtin(&function, dialect).then_some(function)
}

/// For a word that CUDA puts before a declaration: the keyword that can stand in its place, and
/// the advice to give.
pub fn cuda_qualifier(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "__global__" => ("kernel", "use 'kernel'"),
        "__shared__" => ("local", "use 'local'"),
        "__constant__" => ("constant", "use 'constant'"),
        "__forceinline__" => ("inline", "use 'inline'"),
        "__device__" | "__host__" | "__noinline__" => ("static", "leave it out"),
        _ => return None,
    })
}
