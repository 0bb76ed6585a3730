typedef struct { char tag; int4 lanes; short tail; } Padded;
typedef struct { int x, y; } Point;
typedef struct { Point corners[2]; } Box;

Point flipped(Point p) {
    int x = p.x;
    p.x = p.y;
    p.y = x;
    return p;
}

kernel void k(global int *out) {
    Box box = {{{1, 2}, {3, 4}}}, copy = box;
    copy.corners[1] = flipped(box.corners[0]);
    out[0] = sizeof(Padded);                        // expect: values 48
    out[1] = box.corners[0].x;                      // expect: values 1
    out[2] = flipped(box.corners[1]).x;             // expect: values 4
    *(global Box *)(out + 3) = copy;                // expect: values 1 2 2 1
}
