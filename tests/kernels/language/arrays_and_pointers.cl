// global: 3
// expect: values 12 8 4 13 9 4 14 10 4
int row_sum(int (*row)[4]) { return (*row)[0] + (*row)[3]; }

kernel void k(global int *out) {
    int id = get_global_id(0), grid[3][4];
    for (int *cell = &grid[0][0], n = 0; n < 12; n++) *cell++ = n;
    int *row = grid[2], **indirect = &row;
    global int *mine = out + 3 * id;
    *mine++ = row_sum(grid + 1) + id + 1;
    *mine++ = id[*indirect];
    *mine = &grid[2][id] - &grid[1][id];
}
// no spirv: LLVM's translator fails on it
