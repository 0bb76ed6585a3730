// 64-bit multiplications, shifts and rotations.
kernel void k(global const ulong *in, global ulong *out) {
    ulong state = in[get_global_id(0)], sum = 0;
    for (int round = 0; round < 24; round++) {
        state = (state ^ state >> 29) * 0xD1342543DE82EF95ul + round;
        sum += rotate(state, 23ul) ^ sum >> 7;
    }
    out[get_global_id(0)] = sum;
}
