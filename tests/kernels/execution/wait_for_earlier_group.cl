// options: -cl-std=CL3.0
// global: 640
// local: 64
// expect: values 10 1023
kernel void k(global int *out) {
    global atomic_int *turn = (global atomic_int *)out;
    if (get_local_id(0) != 0) return;
    while (atomic_load(turn) != get_group_id(0)) {}
    out[1] = 2 * out[1] + 1;
    atomic_fetch_add(turn, 1);
}
