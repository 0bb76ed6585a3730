// The largest size is the required one, though no sub-group here is as large.
// options: -cl-std=CL3.0
// global: 40
// local: 40
// expect: values 64 40 1 780
__attribute__((intel_reqd_sub_group_size(64)))
kernel void k(global int *out) {
    int4 seen = (int4)(get_max_sub_group_size(), get_sub_group_size(), get_num_sub_groups(),
                       sub_group_reduce_add((int)get_local_id(0)));
    if (get_sub_group_local_id() == 0) vstore4(seen, get_sub_group_id(), out);
}
