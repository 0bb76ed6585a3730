// A bad read gives zero and a bad write is dropped.
// global: 2
// expect: values 8 1
kernel void k(global int *out) {
    int id = get_global_id(0), own[1] = {7};
    out[id] = own[id] + 1;      // expect: finding out-of-bounds
    out[id + 2] = 9;            // expect: finding out-of-bounds
}
