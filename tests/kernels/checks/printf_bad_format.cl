// out: 1
constant char format[] = "%d %d";
kernel void k(global int *out) {
    printf(format, 1); // expect: finding printf
}
