// env: REFCL_CHECK=1
// global: 64
// local: 64
// out: 64
kernel void k(global int *out) {
    local int first[64], second[64];
    int i = get_local_id(0);
    first[i] = i; // expect: finding data-race
    int value = first[63 - i]; // expect: finding data-race
    second[i] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = second[i ^ 1]; // expect: finding data-race
    second[i] = value; // expect: finding data-race
    out[i] = value;
}
