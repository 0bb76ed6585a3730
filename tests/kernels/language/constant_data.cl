// global: 4
// expect: values 116 106 120 112
typedef struct { int weight; constant char *name; } Item;
constant int2 pairs[] = {(int2)(1, 2), (int2)(3, 4)};
constant Item items[2] = {{2 * 3, "lane"}, {7, "wave"}};

kernel void k(global int *out) {
    int id = get_global_id(0);
    Item item = items[id & 1];
    out[id] = item.weight + item.name[id] + pairs[id / 2].y;
}
