// The terms are whole numbers, so every order gives the same sums.
// options: -cl-std=CL3.0
// global: 64
// local: 64
// expect: values 2016 -64 -10 53 2016 -32 0 63 1
kernel void k(global int *out) {
    local atomic_float floats[4];
    local atomic_double doubles[4];
    int id = get_local_id(0);
    if (id < 4) {
        atomic_init(&floats[id], id < 2 ? 0 : NAN);
        atomic_init(&doubles[id], id < 2 ? 0 : 7);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&floats[0], id);
    atomic_fetch_sub_explicit(&floats[1], 1.0f, memory_order_relaxed);
    atomic_fetch_min(&floats[2], id - 10);
    atomic_fetch_max_explicit(&floats[3], id == 5 ? NAN : id - 10, memory_order_relaxed,
                              memory_scope_work_group);
    atomic_fetch_add(&doubles[0], id);
    atomic_fetch_sub(&doubles[1], 0.5);
    atomic_fetch_min(&doubles[2], id);
    atomic_fetch_max(&doubles[3], id);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 4) {
        out[id] = atomic_load(&floats[id]);
        out[4 + id] = atomic_load(&doubles[id]);
    }
#if defined(cl_ext_float_atomics) && defined(__opencl_c_ext_fp64_local_atomic_min_max)
    if (id == 0) out[8] = 1;
#endif
}
