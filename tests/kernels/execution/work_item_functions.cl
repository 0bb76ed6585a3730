// global: 4 2
// local: 2 2
// offset: 10 20
// expect: values 0 1 100 101 10 11 110 111
// expect: values 2 4 2 20 1 0
kernel void k(global int *out) {
    size_t x = get_global_id(0) - 10, y = get_global_id(1) - 20;
    out[4 * y + x] = 100 * get_group_id(0) + 10 * get_local_id(1) + get_local_id(0);
    if (x + y > 0) return;
    out[8] = get_work_dim();
    out[9] = get_global_size(0);
    out[10] = get_num_groups(0);
    out[11] = get_global_offset(1);
    out[12] = get_local_size(2);
    out[13] = get_global_id(2);
}
