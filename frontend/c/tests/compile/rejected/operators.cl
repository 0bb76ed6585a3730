struct pair { int a, b; };
void f(global int *g, local int *l, constant int *c, const int fixed, struct pair pair) {
    int4 v = 0; float4 x = 0; char4 small = 0; int array[2];
    v + x;
    small + 1;
    x % x;
    1 << v;
    ~1.0f;
    x++;
    pair + 1;
    g == l;
    g + g;
    v ? small : small;
    fixed ? pair : 1;
    if (v) {}
    fixed = 1;
    *c = 1;
    array = 0;
    v.xx = 1;
    1 = 2;
    &v.x;
    v.xs1;
    v.s4;
    v.xyzwx;
    pair.c;
    fixed[0];
    g[1.0f];
    g = l;
    (local int *)g;
    x = v;
    (int4)(1, 2, 3);
    (int4)(x.xy, 1, 2);
    struct { const int a; } frozen = {1};
    frozen = frozen;
}
