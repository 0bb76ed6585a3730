// A prefix sum in local memory, with barriers in a loop.
kernel void k(global const uint *in, global uint *out) {
    local uint sums[128];
    uint me = get_local_id(0);
    sums[me] = in[get_global_id(0)] & 0xFFFF;
    for (uint reach = 1; reach < 128; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = me >= reach ? sums[me - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] += before;
    }
    out[get_global_id(0)] = sums[me];
}
