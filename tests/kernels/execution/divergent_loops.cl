// The steps that 1 to 10 take to reach 1 in the Collatz sequence.
// global: 10
// expect: values 0 1 7 2 5 8 16 3 19 6
kernel void k(global int *out) {
    uint n = get_global_id(0) + 1, steps = 0;
    for (;; steps++) {
        if (n == 1) break;
        if (n % 2 == 0) {
            n /= 2;
            continue;
        }
        n = 3 * n + 1;
    }
    out[get_global_id(0)] = steps;
}
