// Apart, the arrays of these calls would pass the limit of 1 GiB for a work-group. Work-items that
// are in different calls at once keep their own elements.
// global: 1024
// local: 1024
// out: 1024
// expect: values 1030 1544 1032 1546
int narrow(int x) {
    uchar scratch[2048];
    scratch[x & 2047] = 3;
    return x + scratch[x & 2047];
}

int wide(int x) {
    long scratch[256];
    scratch[x & 255] = x;
    int inner = narrow(x) - x - 1;
    return scratch[x & 255] + inner;
}

#define EIGHT(s) s s s s s s s s
kernel void k(global int *out) {
    int id = get_global_id(0), x = id;
    EIGHT(EIGHT(EIGHT(x = wide(x);)))
    if (id & 1) {
        x = narrow(x) + 516;
    } else {
        x = wide(wide(wide(x)));
    }
    out[id] = x;
}
