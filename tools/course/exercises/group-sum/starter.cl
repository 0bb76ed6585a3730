#define GROUP 128

kernel void group_sum(global const int *in, global int *sums, int n) {
    int i = get_global_id(0), id = get_local_id(0);
    if (id == 0) {
        int sum = 0;
        for (int j = i; j < i + GROUP && j < n; j++)
            sum += in[j];
        sums[get_group_id(0)] = sum;
    }
}
