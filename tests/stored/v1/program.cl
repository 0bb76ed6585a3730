#define TWICE(x) (2 * (x))
typedef struct { float4 weights; char tag[3]; } Table;
typedef union { uint word; uchar bytes[4]; } Bits;
constant Table table = {(float4)(1, 2, 3, 4), "ab"};
constant char *constant tag = table.tag;
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
global int calls = 4;
int tripled(int x);

static int pick(const int *from, int i) {
    switch (i) {
    case 0: return from[0];
    case 1: return TWICE(from[1]);
    default: return to_private(from) ? from[i] : -1;
    }
}

kernel void picture(read_only image2d_t from, write_only image2d_t to, sampler_t sampler, Table t) {
    write_imagef(to, (int2)(get_image_width(from) - 1, 0),
                 read_imagef(from, nearest, (int2)(0)) + read_imagef(from, sampler, t.weights.xy));
    printf("%v2hlf %s\n", t.weights.xy, "done");
}

#line 100 "renamed.cl"
__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k(global int *restrict out) {
    local atomic_int total;
    local int copied[2];
    int lid = get_local_id(0), numbers[8] = {5, 6, 7};
    if (lid == 0) atomic_init(&total, 0);
    event_t event = async_work_group_copy(copied, out, 2, 0);
    wait_group_events(1, &event);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    Table copy = table;
    for (int i = 0; i < 4; i++) atomic_fetch_add(&total, convert_int_rte(copy.weights[i]));
    mem_fence(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = work_group_reduce_add(atomic_load(&total)), next = sub_group_broadcast(lid, 1);
    if (lid > 0) return;
    Bits bits = {0x04030201};
    volatile half small = 1.5h;
    global int *again = (global int *)((uintptr_t)out + 4);
    out[0] = sum + copied[1];
    *again = pick(numbers, next) + pick(numbers, next + 1);
    out[2] = (int)exp2(4.0) + (int)fma((float)small, 2.0f, 1.0f) + (tag[1] - 'a');
    out[3] = tripled(bits.bytes[2]) + 10 / ++calls;
}
