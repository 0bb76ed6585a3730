// One element too far, in each address space. Bad reads give zero and bad writes are dropped.
// global: 4
// local: 4
// expect: values 2 3 4 0
constant int table[4] = {1, 2, 3, 4};
kernel void k(global int *out) {
    local int shared[4];
    int own[4] = {0};
    int i = get_global_id(0);
    shared[i + 1] = 1; // expect: finding out-of-bounds
    own[i - 1] = 1; // expect: finding out-of-bounds
    out[i] = table[i + 1]; // expect: finding out-of-bounds
    if (i == 3) out[4] = own[i]; // expect: finding out-of-bounds
}
