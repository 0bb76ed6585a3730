// A NaN that arithmetic makes has the same bits wherever it is seen, and a copy keeps its own.
// global: 64
// local: 64
// expect: values 0x7fc00000 0xffc00000 0x7fc00000 0xffc01234 0x7fc00000
kernel void k(global uint *out) {
    float own = as_float(0xffc01234 | (uint)get_global_id(0) >> 6), sum = own, kept = own;
    float made = (own * 2 + 1) * 3 - own;
    for (int i = 0; i < get_local_size(0) / 8 + out[0] % 2; i++) sum = (sum * sum + 1) / 3 - 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint4 bits = as_uint4((float4)(made, -((own - 1) * 5 + 2), sum, kept));
    uint mixed = as_uint(sqrt(own + 1) * 2) ^ (uint)get_global_id(0) >> 6;
    if (get_global_id(0) == 7) {
        vstore4(bits, 0, out);
        out[4] = mixed;
    }
}
