struct Entry { int key; int values[3]; };

kernel void k(global int *out) {
    int sparse[] = {[4] = 9, 10, [1] = 3};
    struct Entry table[2] = {[1].values[1] = 7, 8, [0] = {.key = out[0] + 2}};
    int flat[2][2] = {1, 2, 3};
    out[0] = sizeof sparse / sizeof *sparse;              // expect: values 6
    out[1] = sparse[0] + sparse[1] + sparse[5];           // expect: values 13
    out[2] = table[1].values[2] * table[0].key;           // expect: values 16
    out[3] = flat[1][0] + flat[1][1];                     // expect: values 3
    out[4] = ((struct Entry){.values = {4, 5}}).values[1];  // expect: values 5
    out[5] = ((int[]){6, 7, 8})[out[0] - 4];              // expect: values 8
}
