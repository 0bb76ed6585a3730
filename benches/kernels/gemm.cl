// A matrix product with tiles in local memory and a 4x4 block of sums for each work-item.
#define DEPTH 512
#define SIDE 32
kernel void k(global const float *in, global float *out) {
    local float left[8][SIDE], right[8][SIDE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_group_id(0) * SIDE, row = get_group_id(1) * SIDE;
    float sums[4][4] = {{0}};
    for (int step = 0; step < DEPTH; step += 8) {
        for (int i = x; i < SIDE; i += 8) {
            left[y][i] = in[(step + y) * DEPTH + row + i];
            right[y][i] = in[(DEPTH + step + y) * DEPTH + column + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int d = 0; d < 8; d++)
            for (int j = 0; j < 4; j++)
                for (int i = 0; i < 4; i++)
                    sums[j][i] = mad(left[d][y + 8 * j], right[d][x + 8 * i], sums[j][i]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
            out[(row + y + 8 * j) * 4 * get_global_size(0) + column + x + 8 * i] = sums[j][i];
}
