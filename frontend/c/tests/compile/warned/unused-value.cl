// options: -cl-std=CL1.2
#define SUM(a, b) a + b
kernel void k(global int *o, int n) {
    int i = 0;
    for (; i < n; i + 1) o[i] = 1; // warns: as in 'k += 1'
    int2 v = (1, 2); // warns: a vector needs its type
    SUM(i, n);
    n && o[0]++;
    (void)(i + 1);
    o[0] = ({ i + 1; });
    v = (int2)(1, 2);
    o[0] = (i++, 2) + sizeof(1, i);
}
