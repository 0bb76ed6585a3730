// A work-item's later operation, whose scope is wide enough, does not excuse its earlier one.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 2
// local: 1
// out: 1
kernel void k(global atomic_int *out) {
    if (get_group_id(0) == 0) {
        atomic_fetch_add_explicit(out, 1, memory_order_relaxed, memory_scope_work_group); // expect: finding data-race
        atomic_fetch_add_explicit(out, 1, memory_order_relaxed, memory_scope_device);
    }
    barrier(0);
    if (get_group_id(0) == 1)
        atomic_fetch_add_explicit(out, 1, memory_order_relaxed, memory_scope_device); // expect: finding data-race
}
