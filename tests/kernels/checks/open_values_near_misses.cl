// The ends of each range, and open results that are thrown away.
// options: -cl-std=CL3.0
// out: 16
// expect: values 0 127 127 -1 41943037 6
kernel void k(global int *out) {
    int zero = out[0];
    float none = zero;
    out[1] = (uint)(none - 0.9f) + (uchar)(none + 255.9f) + (char)(none - 128.9f);
    out[2] = convert_char_rtn(none + 127.5f) + convert_uchar_sat(none - 1);
    out[3] = (int)(none - 2147483648.0f) + (int)(none + 2147483647.5);
    out[4] = mul24(zero - (1 << 23), (1 << 23) - 1) + mad24(2u, (uint)zero + 0xffffff, ~0u);
    out[5] = clamp(5, zero + 1, 1) + clamp(5u, 1u, (uint)zero - 1);
    out[6] = as_int(mix(1.0f, 2.0f, none + 1) + max(-INFINITY, none) + smoothstep(none, 1.0f, 7.0f));
    out[7] = bitfield_extract_signed(zero, 29, 3) + bitfield_insert(zero, 1, 32, 0);
    uint wrapped = none - 1;
    out[8] = none >= 1 ? wrapped : 0;
    out[9] = convert_uint2((float2)(none, none - 1)).x + (wrapped & zero);
}
