// options: -cl-std=CL3.0
global int table[3] = {4, 5};
global int *global cursor = &table[1];

int next_ticket(void) {
    static global int ticket = 40;
    return ++ticket;
}

kernel void k(global int *out) {
    *++cursor += 9;
    vstore3(vload3(0, table), 0, out);    // expect: values 4 5 9
    next_ticket();
    out[3] = next_ticket();               // expect: values 42
}
