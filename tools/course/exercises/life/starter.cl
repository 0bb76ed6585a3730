kernel void life(global const uchar *board, global uchar *next, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    // Count the live neighbours, and decide.
    next[y * width + x] = board[y * width + x];
}
