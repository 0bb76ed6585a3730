kernel void k(global int *out) {
    printf("%d|%5u|%-4x|%+03d|%c\n", -1, 2u, 255, 7, 'z');  // expect: prints -1|    2|ff  |+07|z
    printf("%.2f %e %g %a\n", 2.5f, 1e3f, 1e-5f, 0.5f);     // expect: prints 2.50 1.000000e+03 1e-05 0x1p-1
    printf("%v4hhd %.1v2hlf\n", (char4)(1, -2, 3, 4), (float2)(1, 2));  // expect: prints 1,-2,3,4 1.0,2.0
    out[0] = printf("%s %ld%%\n", "up", 1L << 40);          // expect: prints up 1099511627776%
    // expect: values 0
}
