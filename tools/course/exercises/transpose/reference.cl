#define TILE 32

kernel void transpose(global const int *in, global int *out, int width, int height) {
    // With one spare element to a row, each row starts one bank further on.
    local int tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (left + x < width && top + y < height)
        tile[y][x] = in[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < height && left + y < width)
        out[(left + y) * height + top + x] = tile[x][y];
}
