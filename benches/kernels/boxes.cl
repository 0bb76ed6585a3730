// A few work-items that each look up and change a table of their own in local memory, as password hashes do.
kernel void k(global const uint *in, global uint *out) {
    local uint boxes[16][512];
    uint me = get_local_id(0), state = get_global_id(0);
    for (int i = 0; i < 512; i++) boxes[me][i] = in[get_global_id(0) * 512 + i];
    for (int i = 0; i < 40000; i++) {
        state = rotate(state, 7u) + (boxes[me][state & 511] ^ boxes[me][state >> 23]);
        if (i % 8 == 0) boxes[me][i / 8 & 511] = state;
    }
    out[get_global_id(0)] = state;
}
