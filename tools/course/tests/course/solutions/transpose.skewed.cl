kernel void transpose(global const int *in, global int *out, int width, int height) {
    local int tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    tile[y][x ^ y] = column < width && row < height ? in[row * width + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    column += y - x, row += x - y;
    if (column < width && row < height) out[column * height + row] = tile[x][x ^ y];
}
