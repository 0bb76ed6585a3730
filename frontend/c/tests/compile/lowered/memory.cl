typedef struct __attribute__((packed)) { bool flag; int items[4]; } record;
record copy(record from, global float3 *vector, uint i) {
    vector->zx = vector->xy;
    from.items[i] = from.flag;
    return from;
}
int cast(global char *bytes) { return *(global int *)&bytes[1]; }
