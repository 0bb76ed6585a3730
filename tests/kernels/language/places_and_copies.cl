typedef struct { int values[4]; int after; } Row;
typedef struct { int a; } Box;

int twice(int n, __typeof__(n) unused, char bytes[sizeof(n)]) { return 2 * n; }
int difference(Box left, Box right) { return left.a - right.a; }

kernel void k(global int *out) {
    int one = out[0] + 1;
    int4 v = (int4)(1, 2, 3, 4);
    v.hi[one] = 9;
    v.wzyx[one] += 10;
    vstore4(v, 0, out);                                              // expect: values 1 2 13 9
    out[4] = v.zx[one];                                              // expect: values 1

    Row row = {{5, 6, 7, 8}};
    out[5] = (&row.values[3 + one])[-1];                             // expect: values 8
    out[6] = twice(4, 0, 0);                                         // expect: values 8
    out[7] = difference(({ Box b = {5}; b; }), ({ Box b = {2}; b; }));  // expect: values 3
    Box box = {1};
    out[8] = difference(({ box; }), ({ box.a = 7; box; }));          // expect: values -6
}
// no spirv: clang 15 miscompiles an index into a swizzle
