// The value passes through a private array, a struct copy and local memory.
// env: REFCL_CHECK=1
// global: 2
// local: 2
// out: 2
typedef struct { float values[2]; } Pair;
kernel void k(global float *out) {
    local float shared[2];
    int i = get_local_id(0);
    Pair pair, copies[2];
    pair.values[0] = 1;
    copies[i] = pair;
    shared[i] = copies[i].values[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[0];
    out[i] = shared[1]; // expect: finding uninitialized
}
