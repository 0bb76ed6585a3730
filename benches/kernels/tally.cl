// Atomics on local memory, merged into global memory.
kernel void k(global const uint *in, global uint *out) {
    local uint highest[64];
    size_t me = get_local_id(0);
    highest[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 16; i++) {
        uint value = in[16 * get_global_id(0) + i];
        atomic_max(&highest[value % 64], value >> 12);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[me], highest[me]);
}
