// options: -cl-std=CL3.0
// global: 16
// local: 8
// expect: values 28 28
kernel void k(global int *out) {
    local atomic_flag lock;
    local int sum;
    if (get_local_id(0) == 0) {
        atomic_flag_clear_explicit(&lock, memory_order_relaxed, memory_scope_work_group);
        sum = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (bool done = false; !done;) {
        if (!atomic_flag_test_and_set_explicit(&lock, memory_order_acquire, memory_scope_work_group)) {
            sum += get_local_id(0);
            atomic_flag_clear_explicit(&lock, memory_order_release, memory_scope_work_group);
            done = true;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = sum;
}
// no spirv: the optimiser moves the unlock out of the loop
