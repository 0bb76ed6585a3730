// options: -cl-std=CL3.0
// global: 8
// local: 8
// expect: values 1 0 3 2 5 4 7 6
// expect: values 6 6 6 6 22 22 22 22
// expect: values 1 0xaa 0 0xaa 0 0xaa 0 0xaa
// expect: values 0 1 2 4 6 9 12 16
kernel void k(global int *out) {
    int id = get_sub_group_local_id();
    out[id] = sub_group_shuffle_xor(id, 1);
    out[8 + id] = sub_group_clustered_reduce_add(id, 4);
    if (id & 1) {
        out[16 + id] = sub_group_ballot(1).x;
        out[24 + id] = sub_group_non_uniform_scan_inclusive_add(id);
    } else {
        out[16 + id] = sub_group_elect() != 0;
        out[24 + id] = sub_group_non_uniform_scan_exclusive_add(id) + id;
    }
}
