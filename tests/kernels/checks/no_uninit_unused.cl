// Undefined values that are copied and computed with, to no effect.
// global: 4
// local: 4
// expect: values 1 2 3 3
kernel void k(global int *out) {
    local int shared[5];
    int i = get_local_id(0), own[2];
    own[0] = i;
    shared[i] = own[0];
    if (i == 0) shared[4] = own[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = shared[i + 1] * 1;
    out[i] = i < 3 ? next : i;
}
