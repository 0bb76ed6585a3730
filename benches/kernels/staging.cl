// Blocks that async copies bring into local memory and take back.
kernel void k(global const uint *in, global uint *out) {
    local uint block[2048];
    size_t first = get_group_id(0) * 2048;
    event_t copy = async_work_group_copy(block, in + first, 2048, 0);
    wait_group_events(1, &copy);
    for (uint i = get_local_id(0); i < 2048; i += 128) block[i] ^= block[i] >> 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    copy = async_work_group_copy(out + first, block, 2048, 0);
    wait_group_events(1, &copy);
}
