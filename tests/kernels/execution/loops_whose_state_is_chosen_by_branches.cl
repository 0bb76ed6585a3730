// Each loop carries a value that only its branches choose, and changes no shared memory. All end.
// global: 4
// local: 2
// expect: values 7 7 7 7  5 5 5 5  30000 30001 30002 30003
kernel void k(global int *out) {
    int id = get_global_id(0), state = out[id], steps = 0;
    while (state != 7) {
        switch (state) {
        case 0: state = 3; break;
        case 1: state = 6; break;
        case 2: state = 7; break;
        case 3: state = 5; break;
        case 4: state = 2; break;
        case 5: state = 1; break;
        default: state = 4;
        }
        steps++;
    }

    int ring[5] = {3, 4, 0, 1, 2}, at = id, length = 0;
    do {
        int before = 0;
        while (ring[before] != at) before++;
        at = before;
        length++;
    } while (at != id);

    // The count lives in private memory, and the registers are the same in every iteration.
    volatile int counts[2] = {0, 0};
    while (++counts[id & 1] != 30000 + id) {}

    out[id] = steps, out[4 + id] = length, out[8 + id] = counts[id & 1];
}
