// options: -cl-std=CL3.0
// env: REFCL_CHECK=1
// global: 4
// local: 4
// out: 4
kernel void k(global int *out) {
    int i = get_local_id(0), value;
    if (i < 3) value = i;
    out[i] = work_group_broadcast(value, 1);
    out[i] += work_group_scan_exclusive_add(value);
    out[i] += work_group_reduce_add(value); // expect: finding uninitialized
}
