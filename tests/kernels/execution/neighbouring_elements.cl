// Accesses to neighbouring elements keep their order, and each has its own faults.
// global: 4
// out: 11
// expect: values 1 20 0 2 21 1 3 22 2 0 23
kernel void k(global int *out) {
    int id = get_global_id(0);
    global int *own = out + 3 * id;
    own[1] = 20 + id;
    own[2] = 3 - id; // expect: finding out-of-bounds
    own[0] = id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int first = own[0];
    int last = own[2]; // expect: finding out-of-bounds
    int middle = own[1];
    if (id == 3) own[0] = last + middle - 23;
    else own[2] = first, own[0] = own[2] + 1 + (last + id - 3);
}
