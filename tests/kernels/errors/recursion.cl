int factorial(int n) { return n ? n * factorial(n - 1) : 1; }  // expect: build-error

kernel void k(global int *out) { out[0] = factorial(out[0]); }
