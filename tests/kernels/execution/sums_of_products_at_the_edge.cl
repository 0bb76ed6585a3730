// A filter whose last taps pass the end of its buffer has those faults, and reads them as zeros.
// global: 64
// local: 64
// out: 66
// expect: values 12 18 24
kernel void k(global int *out) {
    local int line[65];
    int me = get_local_id(0);
    line[me] = me + 1;
    if (me == 0) line[64] = 65;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = out[64];
    sum += line[me] * 3;
    sum += line[me + 1] * out[65];
    sum += line[me + 2] * 3; // expect: finding out-of-bounds
    out[me] = me == 2 && sum == 24 || me < 2 ? sum : sum - (me == 63 ? 192 : 6 * me + 12);
    if (me > 2 && out[me] != 0) out[0] = -1;
}
