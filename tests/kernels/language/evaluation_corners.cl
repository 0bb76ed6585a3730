typedef struct { int a, b[2]; } box;
box make(int x) { return (box){x, {x + 1, x + 2}}; }
int next(int *counter) { return ++*counter; }
int __attribute__((overloadable)) which(int x) { return 1; }
int __attribute__((overloadable)) which(float x) { return 2; }
int __attribute__((overloadable)) which(global int *p) { return 3; }
int __attribute__((overloadable)) max(box x, box y) { return max(x.a, y.a); }

kernel void k(global int *out) {
    int zero = out[0], counter = zero;
    *out++ = make(4).b[zero + 1];                    // expect: values 6
    *out++ = (zero ? make(1) : make(2)).a;           // expect: values 2
    *out++ = next(&counter) > next(&counter);        // expect: values 0
    *out++ = next(&counter) ?: 9;                    // expect: values 3
    *out++ = which((char)1) + 10 * which(1.0f);      // expect: values 21
    *out++ = max(make(7), make(8));                  // expect: values 8

    box swapped = {1, 2, 3};
    swapped = (box){swapped.b[1], {swapped.b[0], swapped.a}};
    *out++ = swapped.a * 10 + swapped.b[1];          // expect: values 31
    box overridden[] = {[0 ... 2] = {1, {2, 3}}, [1] = {4}, [2].b[1] = 5, 6};
    *out++ = overridden[1].b[0];                     // expect: values 0
    *out++ = overridden[2].b[0] + overridden[2].b[1]; // expect: values 7
    *out++ = overridden[3].a;                        // expect: values 6

    int8 wide = zero;
    wide.s01234765 = (int8)(1, 2, 3, 4, 5, 6, 7, 8);
    *out++ = wide.s5 + wide.hi.wzyx[zero + 1];       // expect: values 15
    int3 three = (int3)(1, 2, 3);
    three.hi = (int2)(9, 10);
    three[zero]++;
    *out++ = three.x + three.z;                      // expect: values 11
    *out++ = ((int2)(true)).y;                       // expect: values -1

    bool flag = zero;
    flag += 2;
    uchar byte = 250;
    byte -= 245.5f;
    *out++ = flag + byte;                            // expect: values 5
    __builtin_memset(&swapped, zero + 1, sizeof swapped);
    __builtin_memcpy(&counter, &swapped.b[1], sizeof counter);
    *out++ = counter;                                // expect: values 0x01010101
}
// no spirv: clang 15 refuses it
