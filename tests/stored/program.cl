// The source of the stored binaries, one for each version of the format. They never change.
typedef struct { float4 weights; char tag[3]; } Table;
constant Table table = {(float4)(1, 2, 3, 4), "ab"};
constant char *constant tag = table.tag;
global int calls;

static int twice(int x) { return 2 * x; }

kernel void k(global int *out) {
    local atomic_int total;
    atomic_init(&total, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    Table copy = table;
    for (int i = 0; i < 4; i++)
        atomic_fetch_add(&total, twice(convert_int(copy.weights[i])));
    *out = work_group_reduce_add(atomic_load(&total)) + (int)exp2(4.0) + tag[1] - 'a' + 5 / ++calls;
}
