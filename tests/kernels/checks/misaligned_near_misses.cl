// expect: values 0 1 2 0x300
typedef struct __attribute__((packed)) { char tag; short value; } Packed;
kernel void k(global int *out) {
    vstore2((int2)(1, 2), 0, out + 1);
    ((global Packed *)(out + 3))->value = 3;
}
