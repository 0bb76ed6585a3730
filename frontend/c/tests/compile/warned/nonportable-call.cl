// options: -cl-std=CL2.0
float mix(int a) { return a; }

void f(float x, float4 v, int i, global float *p, global volatile float *shaky, global half *h,
       global volatile int *counter, global const atomic_int *fixed) {
    fmax(x, 0.0); // warns: 'fmax' fits the arguments (float, double); refcl converts them to (double, double)
    sqrt(i); // warns: (int); refcl converts them to (float)
    fmax(x, 0);
    fmax(v, 0.0);
    pow(x, 2);
    native_sqrt(i);
    vload4(0, shaky); // warns: no overload for a pointer to 'volatile' memory
    vload4(0, p);
    atomic_inc(counter);
    to_global(counter);
    atomic_load(fixed); // warns: a 'const' atomic object
    prefetch((global void *)p, 1); // warns: anything but numbers
    prefetch(p, 1);
    vloada_half(0, h); // warns: use 'vload_half'
    vloada_half2(0, h);
    mix(x, x, x); // warns: the builtin 'mix', which the program hides
    mix(i);
}
