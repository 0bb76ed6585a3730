#include "item.h"

global int total = 5;
int tripled(int x);

kernel void other(void) {}

kernel void k(float scale, int3 steps, Item item, uint raw, global const short *listed,
              global const float *loaded, global const uchar *drawn, global const long *counted,
              global float *sums, global Item *items, global int *low, global int *high,
              global int *none, local int *words, local char *bytes, read_only image2d_t from,
              sampler_t sampler, write_only image2d_t to, global uint *order) {
    int i = get_global_id(0) - get_global_offset(0), lid = get_local_id(0);
    words[lid] = listed[i], bytes[lid] = drawn[i] & 15;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[i] += scale * loaded[i] + words[1 - lid] + bytes[lid] + counted[i];
    order[1 + i] = atomic_inc(order) < 4;
    if (i > 0) return;
    item.tag += !none + EXTRA;
    items[0] = item;
    low[32] = tripled(steps.z) + raw + get_max_sub_group_size();
    high[1] = high[0] + (total *= 2);
    write_imagef(to, (int2)(0, 0), read_imagef(from, sampler, (float2)(1.75f, 0.75f)));
}
