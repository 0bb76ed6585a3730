#define TILE 16

kernel void matmul(global const float *A, global const float *B, global float *C, int N) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += A[row * N + k] * B[k * N + column];
    C[row * N + column] = sum;
}
