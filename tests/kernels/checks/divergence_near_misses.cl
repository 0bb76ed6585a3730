// Work-groups may differ from each other in the barriers that they reach.
// global: 6
// local: 2
// expect: values 0 0 1 1 2 2
kernel void k(global int *out) {
    for (int round = 0; round < get_group_id(0); round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)]++;
    }
}
