// More accesses lie between the two than a log holds.
// env: REFCL_CHECK=1
// global: 128
// local: 64
// out: 129
kernel void k(global int *out) {
    local int shared[64];
    int i = get_local_id(0), id = get_global_id(0);
    shared[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int first = shared[0]; // expect: finding data-race
    if (id == 0) out[128] = 1; // expect: finding data-race
    for (int round = 0; round < 8000; round++) out[id] += shared[1 + i % 63];
    if (i == 5) shared[0] = first + 1; // expect: finding data-race
    if (id == 127) out[id] = out[128]; // expect: finding data-race
}
