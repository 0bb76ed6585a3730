// options:
#define COUNT 4
struct Packet { int first[1], rest[1]; };

int f(int i, int given[2], struct Packet *packet) {
    int a[COUNT], rows[2][COUNT], *p;
    const int end = COUNT;
    a[4] = 1; // warns: index 4 is outside the array of 4 elements
    i = a[-1]; // warns: index -1
    i = a[end]; // warns: index 4
    i = rows[0][4]; // warns: index 4
    i = packet->first[1]; // warns: of 1 element
    p = &a[5]; // warns: index 5
    i = a[3] + given[2] + packet->rest[1] + sizeof(a[4]);
    p = &(a[4]);
    p = &rows[2][0];
    if (COUNT > 4) a[4] = 1;
    if (i > 0 && COUNT > 4 && i < 9) a[4] = 1;
    i = COUNT > 4 ? a[4] : 0;
    while (COUNT > 4) a[4] = 1;
    switch (i) {
    case 0:
        break;
        a[4] = 1;
    case 1:
        a[4] = 1; // warns: index 4
    }
    if (i) return 0;
    a[4] = 1; // warns: index 4
    if (COUNT == 4) return 0;
    return a[4];
}
