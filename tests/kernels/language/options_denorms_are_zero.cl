// options: -cl-denorms-are-zero
// global: 64
constant float folded = 0x1p-126f * 0.5f;

kernel void k(global uint *out) {
    // The same in every work-item, but the compiler cannot know that.
    float one = 1 + get_global_id(0) / 64, tiny = as_float((uint)one);
    uint results[] = {
        as_uint(one * 0x1p-126f * -0.5f),             // expect: values 0x80000000
        as_uint(tiny * 0x1p100f),                     // expect: values 0
        as_uint(exp2(-140 * one)),                    // expect: values 0
        as_uint((float)(one * 0x1p-140)),             // expect: values 0
        tiny > 0,                                     // expect: values 0
        as_uint(folded),                              // expect: values 0
        as_uint(ldexp(1.0f, -140)),                   // expect: values 0
        // Normal numbers, signs and other types are left alone.
        as_uint(one * 0x1p-126f),                     // expect: values 0x00800000
        as_uint(-tiny),                               // expect: values 0x80000001
        (uint)as_ulong(one * 0x1p-1074),              // expect: values 1
        as_ushort((half)one * 0x1p-24h),              // expect: values 1
    };
    if (get_global_id(0) == 63)
        for (int i = 0; i < 11; i++) out[i] = results[i];
}
// no spirv: clang 15 refuses it
