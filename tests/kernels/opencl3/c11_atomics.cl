// options: -cl-std=CL3.0
// global: 40
// local: 8
// expect: values 0 40 1
// expect: floats 20
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void k(global int *out) {
    atomic_fetch_add_explicit((global atomic_long *)out, 1L << 32, memory_order_relaxed);
    static global atomic_flag taken = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&taken)) out[2]++;
    global atomic_float *sum = (global atomic_float *)(out + 3);
    float seen = atomic_load(sum);
    while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5f)) {}
}
// no spirv: LLVM's translator fails on it
