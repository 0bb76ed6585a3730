// The holder of the lock leaves the loop, and lock-step hardware would never let it go on.
// env: REFCL_CHECK=1
// global: 4
// local: 4
// expect: values 0 4
kernel void k(global int *out) {
    while (atomic_cmpxchg(out, 0, 1)) {} // expect: finding forward-progress
    out[1]++;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(out, 0);
}
