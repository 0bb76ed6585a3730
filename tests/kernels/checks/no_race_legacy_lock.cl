// global: 600
// local: 1
// expect: values 0 600
kernel void k(global int *out) {
    while (atomic_cmpxchg(out, 0, 1) != 0) {}
    out[1]++;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(out, 0);
}
