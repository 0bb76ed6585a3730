#define AT(x, y) board[(y) * width + (x)]

kernel void life(global const uchar *board, global uchar *next, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) {
        int l = x ? x - 1 : width - 1, r = (x + 1) % width, u = y ? y - 1 : height - 1, d = (y + 1) % height;
        int sum = AT(l, u) + AT(x, u) + AT(r, u) + AT(l, y) + AT(r, y) + AT(l, d) + AT(x, d) + AT(r, d);
        next[y * width + x] = (sum | AT(x, y)) == 3;
    }
}
