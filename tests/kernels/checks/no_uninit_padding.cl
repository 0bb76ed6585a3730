// Padding, the rest of a union, and the fourth component of a 3-vector.
// global: 1
// local: 1
// out: 36
// expect: values 7
typedef struct { char tag; int value; } Padded;
typedef union { char small; long large; } Either;
Padded make(int value) {
    Padded made;
    made.tag = 1;
    made.value = value;
    return made;
}
kernel void k(global int *out) {
    local Padded shared;
    *out = 7;
    out += 4;
    shared = make(2);
    *(global Padded *)out = shared;
    Padded own = make(3);
    for (int i = 0; i < sizeof own; i++) ((global char *)(out + 2))[i] = ((char *)&own)[i];
    Either either;
    either.small = 4;
    *(global Either *)(out + 4) = either;
    float3 point;
    point.x = point.y = point.z = 5;
    *(global float3 *)(out + 8) = point;
    *(global float4 *)(out + 12) = as_float4(point);
    *(global float2 *)(out + 6) = point.hi;
    struct { float3 points[2]; } line;
    line.points[0] = line.points[1] = point;
    *(global __typeof__(line) *)(out + 16) = line;
}
// no spirv: clang 15 refuses it
