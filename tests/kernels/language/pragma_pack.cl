#pragma pack(push, 1)
typedef struct { char tag; int value; } Tight;
#pragma pack(push)
#pragma pack(2)
struct Loose { char tag; long value __attribute__((aligned(16))); };
#pragma pack(pop)
union Small { char bytes[5]; int value; };
#pragma pack(pop)
struct Natural { char tag; int value; };

kernel void k(global int *out) {
    out[0] = sizeof(Tight);                             // expect: values 5
    out[1] = sizeof(struct Loose);                      // expect: values 10
    out[2] = sizeof(union Small);                       // expect: values 5
    out[3] = sizeof(struct Natural);                    // expect: values 8
    ((global Tight *)(out + 4))[1].value = 0x01020304;  // expect: values 0 0x03040000 0x0102
}
