#define TILE 16

kernel void matmul(global const float *A, global const float *B, global float *C, int N) {
    local float from_a[TILE][TILE], from_b[TILE][TILE];
    int column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < N; start += TILE) {
        from_a[y][x] = A[row * N + start + x];
        from_b[y][x] = B[(start + y) * N + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += from_a[y][k] * from_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    C[row * N + column] = sum;
}
