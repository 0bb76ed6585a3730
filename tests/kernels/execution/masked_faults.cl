// Lanes that do not take a branch must not suffer its faults.
// global: 4
// expect: values -1 12 6 4
kernel void k(global int *out) {
    int id = get_global_id(0);
    out[id] = id ? 12 / id : -1;
    if (id > 3) out[id + 1000] = 1;
}
