// env: REFCL_CHECK=1
// global: 8
// local: 8
// out: 8
kernel void k(global int *out) {
    volatile local int count;
    int i = get_local_id(0);
    if (i == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count); // expect: finding data-race
    if (i == 7) out[i] = count; // expect: finding data-race
}
