#define LARGER(a, b) ({ __typeof__(a) left = (a), right = (b); left > right ? left : right; })
int __attribute__((overloadable)) kind(int x) { return 1; }
int __attribute__((overloadable)) kind(float2 x) { return 2; }
inline int twice(int x) { return 2 * x; }

kernel void k(global int *out) {
    int n = 4;
    out[0] = LARGER(n++, 2);                          // expect: values 4
    out[1] = kind(n) * 10 + kind((float2)(0));        // expect: values 12
    out[2] = __builtin_expect(twice(n), 0);           // expect: values 10
    out[3] = __builtin_popcount(255);                 // expect: values 8
}
// no spirv: clang gives a plain `inline` function no definition
