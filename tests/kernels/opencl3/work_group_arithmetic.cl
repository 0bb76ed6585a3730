// options: -cl-std=CL3.0
// global: 4
// local: 4
// expect: values 24 6 8 11 3 0 1 1
kernel void k(global int *out) {
    int id = get_local_id(0);
    int8 seen = (int8)(work_group_reduce_mul(id + 1), work_group_scan_exclusive_mul(id + 1.0f),
                       work_group_reduce_and(8 | id), work_group_scan_inclusive_or(8ul | id),
                       work_group_scan_exclusive_xor(id), work_group_reduce_logical_and(id),
                       work_group_reduce_logical_or(id), work_group_scan_inclusive_logical_xor(id));
    if (id == 3) vstore8(seen, 0, out);
}
// no spirv: clang 15 refuses it
