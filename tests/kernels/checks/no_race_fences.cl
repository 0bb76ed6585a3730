// The first group waits for the last, so it is parked and comes back.
// options: -cl-std=CL3.0
// global: 2048
// local: 512
// expect: values 1 5 5
kernel void k(global int *out) {
    global atomic_int *flag = (global atomic_int *)out;
    if (get_global_id(0) == 2047) {
        out[1] = 5;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
        atomic_store_explicit(flag, 1, memory_order_relaxed, memory_scope_device);
    } else if (get_global_id(0) == 0) {
        while (!atomic_load_explicit(flag, memory_order_relaxed, memory_scope_device)) {} // expect: if-checked forward-progress
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
        out[2] = out[1];
    }
}
