// Each group hands on what all its work-items wrote, and what it was handed.
// options: -cl-std=CL3.0
// global: 2048
// local: 256
// out: 2057
// expect: values 3
kernel void k(global int *out) {
    global atomic_int *ready = (global atomic_int *)(out + 1);
    global int *data = out + 9;
    int group = get_group_id(0), i = get_local_id(0);
    if (i == 0 && group > 0)
        while (!atomic_load_explicit(&ready[group - 1], memory_order_acquire, memory_scope_device)) {}
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[get_global_id(0)] = group == 0 ? 1 : data[255 - i] + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i == 0 && group == 7) out[0] = data[5] + data[2000];
    if (i == 0) atomic_store_explicit(&ready[group], 1, memory_order_release, memory_scope_device);
}
