// Neither the stores to local memory nor the count hide that nothing will ever change.
// global: 64
// local: 8
// out: 65
kernel void k(global int *out) {
    local int told;
    int seen = 0, tries = 0;
    while (!seen) { // expect: finding endless-wait
        if (get_local_id(0) == 0) told = atomic_or(out, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        seen = told;
        barrier(CLK_LOCAL_MEM_FENCE);
        tries++;
    }
    out[1 + get_global_id(0)] = tries;
}
