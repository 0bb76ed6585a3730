// Atomic operations of work-group scope are not atomic for other groups.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 4
// local: 2
// out: 1
kernel void k(global atomic_int *out) {
    atomic_fetch_add_explicit(out, 1, memory_order_relaxed, memory_scope_work_group); // expect: finding data-race
}
