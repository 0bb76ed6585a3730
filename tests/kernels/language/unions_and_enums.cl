enum Colour { RED, GREEN = 5, BLUE, ALL = RED | GREEN | BLUE };
union Bits { float real; uint word; uchar bytes[4]; };

kernel void k(global int *out) {
    union Bits bits = {1.0f};
    enum Colour colour = BLUE;
    int sized[ALL];
    out[0] = bits.word;                   // expect: values 0x3f800000
    bits.bytes[3] = 0xbf;
    out[1] = bits.real;                   // expect: values -1
    out[2] = colour;                      // expect: values 6
    out[3] = sizeof sized;                // expect: values 28
}
