// options: -cl-std=CL3.0
// global: 4
// local: 4
// out: 4
kernel void k(global int *out) {
    int i = get_local_id(0);
    if (i > 0) out[i] = work_group_reduce_add(i); // expect: finding barrier-divergence
}
