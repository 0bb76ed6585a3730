// The sum never repeats, but the loop that lacks its step is endless all the same.
// global: 4
// out: 4
kernel void k(global long *out) {
    long sum = 0;
    for (int row = 0; row < get_global_id(0); ) sum += out[0] + 1; // expect: finding endless-wait
    if (sum) out[get_global_id(0)] = sum;
}
