// Products whose factors are read in place give the bits of those that are read one by one, which a
// volatile pointer forces. That holds for rows of any width, partial masks, every type and NaNs.
// global: 32 16
// local: 16 8
// no spirv: the translator has no form for `freeze`
// out: 1
// expect: values 0
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define ADD(sum, a, b) sum + a * b
#define TAKE(sum, a, b) sum - a * b
#define FUSE(sum, a, b) fma(a, b, sum)
#define DOT(T, STEP, all, i, j, step) ({ T sum = 1; for (int n = 0; n < 6; n++) sum = STEP(sum, all[i + n], all[j + n * step]); sum; })
#define DIFFERS(T, Bits, STEP, all, i, j, step) \
    (as_##Bits(DOT(T, STEP, all, i, j, step)) != as_##Bits(DOT(T, STEP, ((volatile local T *)all), i, j, step)))
#define EVERY_SHAPE(T, Bits, STEP, all) \
    DIFFERS(T, Bits, STEP, all, y * 16, x, 16) | DIFFERS(T, Bits, STEP, all, me / 8 * 8, me % 8, 8) | \
    DIFFERS(T, Bits, STEP, all, me, 100, 1) | DIFFERS(T, Bits, STEP, all, me, (me ^ 5), 3) | \
    DIFFERS(T, Bits, STEP, all, me + shift, 200 - me / 32, -2)

kernel void k(global int *out) {
    local float floats[256];
    local double doubles[256];
    local uint words[256];
    int x = get_local_id(0), y = get_local_id(1), me = y * 16 + x, wrong = 0;
    for (int i = me; i < 256; i += 128) {
        words[i] = (i + get_group_id(0)) * 2654435761u;
        floats[i] = i == 77 ? as_float(0xffc00123) : i == 150 ? INFINITY : (int)words[i] * 1e-9f;
        doubles[i] = floats[i] / 3.0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int shift = 0; shift < 100; shift += get_num_groups(0) * 20) {
        if (me % 50 > shift + 20 || me / 32 == shift / 40) continue;
        wrong |= EVERY_SHAPE(float, uint, ADD, floats) | EVERY_SHAPE(float, uint, TAKE, floats);
        wrong |= EVERY_SHAPE(float, uint, FUSE, floats) | EVERY_SHAPE(uint, uint, ADD, words);
        wrong |= EVERY_SHAPE(double, ulong, ADD, doubles) | EVERY_SHAPE(double, ulong, FUSE, doubles);
    }
    atomic_add(out, wrong);
}
