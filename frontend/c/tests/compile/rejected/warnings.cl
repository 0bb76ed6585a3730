// options: -Werror
int f(global int *ints, global const int *fixed, int n) __attribute__((unheard_of));
int f(global int *ints, global const int *fixed, int n) {
    global float *floats = ints;
    ints = fixed;
    ints = n;
    n = ints;
    n = ints == floats;
    n /= 0;
    int two[2] = {1, 2, 3};
    char cut[2] = "abc";
    if (n) return 1;
}
