kernel void matmul(global const float *A, global const float *B, global float *C,
                   int M, int K, int N) {
    int column = get_global_id(0), row = get_global_id(1);
    // Walk along a row of A and down a column of B.
}
