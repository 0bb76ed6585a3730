// options:
constant char shared[] = "%f";

void f(int i, uint u, long n, float x, float4 v, uchar4 bytes, global int *p, constant char *unknown) {
    printf("%d", get_global_id(0)); // warns: '%d' cannot print a value of type 'ulong'; use '%lu'
    printf("%lx", i); // warns: use '%x'
    printf("%d", x); // warns: use '%f'
    printf(shared, i); // warns: use '%d'
    printf("%s", p); // warns: use '%p'
    printf("%p", n); // warns: use '%ld'
    printf("%f", v); // warns: use '%v4hlf'
    printf("%v4f", v); // warns: use '%v4hlf'
    printf("%v2hlf", v); // warns: use '%v4hlf'
    printf("%v4hx", bytes); // warns: use '%v4hhx'
    printf("%hld", i); // warns: the length has no meaning in '%hld'
    printf("%lf", x); // warns: the length has no meaning
    printf("%#d", i); // warns: the flag '#'
    printf("%.2c", i); // warns: the precision
    printf("%d %d", i); // warns: '%d' has no argument
    printf("%d", i, i); // warns: no conversion for this argument
    printf("%y", i); // warns: '%y' is not a conversion
    printf("%d %u %#x %c %hhd %ld %lu %zu 100%%", u, i, i, i, (char)i, n, n, get_global_id(0));
    printf("%+08.3f %g %2.2v4hlf %#v4hhx %-5s %p", x, 1.0, v, bytes, "text", p);
    printf(unknown, i);
}
