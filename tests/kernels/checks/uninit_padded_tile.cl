// A tile that is never wholly defined. The same reads are right twice, and then meet an undefined value.
// env: REFCL_CHECK=1
// global: 16 16
// local: 16 16
// out: 512
kernel void k(global int *out) {
    local int tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), sum = 0;
    for (int trip = 0; trip < get_work_dim() + 1; trip++) {
        tile[y][x] = tile[y][trip == 2 && x == 5 ? 16 : x] & (trip == 2 ? -1 : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[x][y];
        if (trip < 2) out[256 + y * 16 + x] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[y * 16 + x] = sum; // expect: finding uninitialized
}
