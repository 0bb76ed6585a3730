// A group of 40 has one sub-group of 32 work-items and one of 8.
// options: -cl-std=CL3.0
// global: 40
// local: 40
// expect: values 32 496 3 2 8 284 35 2
kernel void k(global int *out) {
    int id = get_local_id(0);
    int4 seen = (int4)(get_sub_group_size(), sub_group_reduce_add(id), sub_group_broadcast(id, 3),
                       get_num_sub_groups());
    if (get_sub_group_local_id() == 0) vstore4(seen, get_sub_group_id(), out);
}
