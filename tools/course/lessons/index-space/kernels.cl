// Doubles each of n numbers.
kernel void flawed(global int *data, int n) {
    int i = get_global_id(0);
    data[i] = 2 * data[i];
}

// The work-items past the end do nothing.
kernel void fixed(global int *data, int n) {
    int i = get_global_id(0);
    if (i < n)
        data[i] = 2 * data[i];
}
