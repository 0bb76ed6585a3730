// The sum never repeats, but the loop that lacks its step is endless all the same.
// global: 4
// out: 4
kernel void k(global long *out) {
    long sum = 0;
    for (int row = 0; row <= get_global_id(0); ) // expect: finding endless-wait
        for (int column = 0; column < get_global_size(0); column++) sum += column;
    out[get_global_id(0)] = sum;
}
