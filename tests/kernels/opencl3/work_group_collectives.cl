// options: -cl-std=CL3.0
// global: 8
// local: 4
// expect: values 6 6 6 6 22 22 22 22
// expect: values 0 0 1 3 0 4 9 15
// expect: values 2 2 2 2 16 16 16 16
kernel void k(global int *out) {
    int id = get_global_id(0);
    out[id] = work_group_reduce_add(id);
    out[8 + id] = work_group_scan_exclusive_add(id);
    out[16 + id] = work_group_broadcast(id, 2) + 10 * !!work_group_any(id == 5);
}
