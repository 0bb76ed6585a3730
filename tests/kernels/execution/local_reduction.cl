// global: 512
// local: 128
// expect: values 8128 24512 40896 57280
kernel void k(global int *out) {
    local int partial[128];
    int me = get_local_id(0);
    partial[me] = get_global_id(0);
    for (int reach = 64; reach > 0; reach >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach) partial[me] += partial[me + reach];
    }
    if (me == 0) out[get_group_id(0)] = partial[0];
}
