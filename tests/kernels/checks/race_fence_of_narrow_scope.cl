// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 2
// local: 1
// out: 3
kernel void k(global int *out) {
    global atomic_int *flag = (global atomic_int *)out;
    if (get_group_id(0) == 0) {
        out[1] = 5; // expect: finding data-race
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
        atomic_store_explicit(flag, 1, memory_order_relaxed, memory_scope_device);
    } else {
        while (!atomic_load(flag)) {}
        out[2] = out[1]; // expect: finding data-race
    }
}
