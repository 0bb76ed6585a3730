kernel void matmul(global const float *A, global const float *B, global float *C, int N) {
    local float a[256], b[256];
    int x = get_local_id(0), y = get_local_id(1), own = get_global_id(1) * N + get_global_id(0);
    float sum = 0;
    for (int tile = 0; tile < get_num_groups(0); tile++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        a[16 * y + x] = A[get_global_id(1) * N + 16 * tile + x];
        b[16 * y + x] = B[(16 * tile + y) * N + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        float part = 0;
        for (int k = 0; k < 16; k++) part = fma(a[16 * y + k], b[16 * k + x], part);
        sum += part;
    }
    C[own] = sum;
}
