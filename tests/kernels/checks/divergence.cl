// global: 4
// local: 4
// out: 4
kernel void k(global int *out) {
    if (get_local_id(0) < 3) barrier(CLK_LOCAL_MEM_FENCE); // expect: finding barrier-divergence
}
