// The first term swallows each of the 65,535 ones only if it comes first, at any thread count.
// options: -cl-std=CL3.0
// global: 65536
// local: 64
// expect: values 1266679808
kernel void k(global atomic_float *out) {
    float term = get_global_id(0) == 0 ? 0x1p24f : 1;
    atomic_fetch_add_explicit(out, term, memory_order_relaxed);
}
