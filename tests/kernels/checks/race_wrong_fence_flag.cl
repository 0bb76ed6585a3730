// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 8
kernel void k(global int *out) {
    local int shared[4];
    int i = get_local_id(0);
    out[i] = i; // expect: finding data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[i] = out[3 - i]; // expect: finding data-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[4 + i] = shared[3 - i]; // expect: finding data-race
}
