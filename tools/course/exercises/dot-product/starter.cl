#define GROUP 64

kernel void dot_product(global const int *a, global const int *b, global int *total, int n) {
    int sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    // This has a race: many work-items read the same total, and most of the sums are lost.
    total[0] += sum;
}
