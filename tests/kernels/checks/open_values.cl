// Results that the specification leaves open, each reported at its own line once it is used.
// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// out: 16
kernel void k(global int *out) {
    int zero = out[0];
    float none = zero;
    out[1] = (uint)(none - 1);                            // expect: finding device-dependent
    out[2] = convert_char_rtp(none + 127.5f);             // expect: finding device-dependent
    out[3] = (int)(none + 2147483648.0f);                 // expect: finding device-dependent
    out[4] = (long)(none / none);                         // expect: finding device-dependent
    out[5] = mul24(zero + (1 << 23), 2);                  // expect: finding device-dependent
    out[6] = mad24(2u, (uint)zero + (1 << 24), 1u);       // expect: finding device-dependent
    out[7] = (zero + INT_MIN) / (zero - 1);               // expect: finding device-dependent
    out[8] = as_int(mix(1.0f, 2.0f, none + 2));           // expect: finding device-dependent
    out[9] = as_int(max(none / none, 1.0f));              // expect: finding device-dependent
    out[10] = clamp(5, zero + 2, 1);                      // expect: finding undefined-value
    out[11] = as_int(clamp((float2)5, none + 2, 1.0f).y); // expect: finding undefined-value
    out[12] = as_int(smoothstep(1.0f, none + 1, 0.5f));   // expect: finding undefined-value
    out[13] = bitfield_extract_signed(zero, 30, 3);       // expect: finding undefined-value
    int kept = sub_group_ballot_find_lsb((uint4)zero);    // expect: finding undefined-value
    if (kept > 3) out[14] = 1;
}
// no spirv: LLVM's translator makes `max` of floats `fmax`
