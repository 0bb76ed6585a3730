// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 4
kernel void k(global int *out) {
    local int shared[4];
    int i = get_local_id(0);
    shared[i] = i; // expect: finding data-race
    int sum = work_group_reduce_add(i);
    out[i] = sum + shared[3 - i]; // expect: finding data-race
}
