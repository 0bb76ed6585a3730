typedef int T;

int shadowed(int T) { return T * 2; }

kernel void k(global int *out) {
    T a = 3;
    {
        T T = a + 1;
        out[0] = (T) - 1;       // expect: values 3
    }
    out[1] = (T) - 1;           // expect: values -1
    for (int T = 0; T < 2; T++) a += T;
    T *p = &a;
    out[2] = shadowed(*p);      // expect: values 8
}
// no spirv: LLVM's translator fails on it
