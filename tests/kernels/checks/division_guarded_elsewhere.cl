// The guard of a quotient by zero may be in another function or block.
// out: 16
int2 divide(int2 total, int2 count) { return total / count; }
int2 guard(int2 quotient, int2 count) { return count != 0 ? quotient : 0; }
int2 leak(int2 total, int2 count) { return total % count; } // expect: finding division-by-zero
kernel void k(global int *out) {
    int2 total = (int2)(12, 7), count = (int2)(out[0] + 3, out[1]);
    vstore2(count != 0 ? divide(total, count) : 0, 1, out);
    vstore2(guard(total / count, count), 2, out);
    int2 mean = total / count;
    for (int i = 0; i < count.x; i++) mean += i;
    if (out[0]) out[14] = 1;
    vstore2(mean & (count != 0), 3, out);
    int share = total.x / count.y;
    if (out[0]) out[15] = 1;
    out[8] = select(0, share, count.y != 0);
    vstore2(guard(leak(total, count), total), 5, out);
}
// expect: values 0 0 4 0 4 0 7 0 0
