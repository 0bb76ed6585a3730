// A lock that is released inside its loop, and a wait for the group before.
// global: 2048
// local: 64
// out: 35
// expect: values 0 2048
kernel void k(global int *out) {
    for (bool done = false; !done;) {
        if (!atomic_cmpxchg(out, 0, 1)) {
            out[1]++;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            done = atomic_xchg(out, 0);
        }
    }
    if (get_local_id(0) == 0) {
        while (get_group_id(0) && !atomic_or(out + 2 + get_group_id(0), 0)) {}
        atomic_xchg(out + 3 + get_group_id(0), 1);
    }
}
// no spirv: LLVM's translator fails on it
