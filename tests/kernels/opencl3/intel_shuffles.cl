// Each row has one function's results in the second of two sub-groups.
// options: -cl-std=CL3.0
// global: 8
// local: 8
// expect: values 7 6 5 4  5 4 7 6  7 104 105 106  107 4 5 6  -6 -7 -104 -105
__attribute__((intel_reqd_sub_group_size(4)))
kernel void k(global int *out) {
    int id = get_local_id(0), lane = get_sub_group_local_id();
    int rows[] = {
        intel_sub_group_shuffle(id, 3 - lane),
        intel_sub_group_shuffle_xor((long)id, 1),
        intel_sub_group_shuffle_down(id, id + 100, 3),
        intel_sub_group_shuffle_up(id + 100, id, 1),
        intel_sub_group_shuffle_down((float2)(0, -id), (float2)(0, -id - 100), 2).y,
    };
    if (id >= 4)
        for (int row = 0; row < 5; row++) out[4 * row + lane] = rows[row];
}
// no spirv: clang 15 refuses it
