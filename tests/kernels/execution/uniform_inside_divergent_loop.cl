// The counters are equal in all lanes that are in the loops, and differ after them.
// global: 6
// expect: values 0 1 2 10 11 12
int position(int wanted) {
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 3; column++)
            if (3 * row + column == wanted) return 10 * row + column;
    return -1;
}

kernel void k(global int *out) { out[get_global_id(0)] = position(get_global_id(0)); }
