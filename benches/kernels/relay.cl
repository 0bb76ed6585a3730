// One small group that passes values round through local memory, with two barriers at each step.
kernel void k(global const uint *in, global uint *out) {
    local uint2 ring[24];
    uint me = get_local_id(0);
    uint2 own = vload2(me, in);
    for (int step = 0; step < 20000; step++) {
        ring[me] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        own = (own ^ ring[23 - me].yx) * 5u + step;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore2(own, me, out);
}
