kernel void matmul(global const float *A, global const float *B, global float *C, int M, int K, int N) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < M && j < N) {
        C[i * N + j] = 0;
        for (int k = K - 1; k >= 0; k--) C[i * N + j] = mad(A[i * K + k], B[k * N + j], C[i * N + j]);
    }
}
