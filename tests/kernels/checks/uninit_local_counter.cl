// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 1
kernel void k(global int *out) {
    local int count;
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[0] = count; // expect: finding uninitialized
}
