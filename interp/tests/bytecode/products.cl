// The factors of a tiled product are read where they lie.
// needs: wide vectors
__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void k(global float *out) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    left[y][x] = right[y][x] = out[y * 16 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int i = 0; i < 16; i++) sum += left[y][i] * right[i][x]; // has: sum of 16 products
    out[y * 16 + x] = sum;
}
