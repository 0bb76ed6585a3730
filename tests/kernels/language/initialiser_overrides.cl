typedef struct { int a, b; } Pair;
typedef struct { Pair first, second; constant int *pointer; } Outer;
typedef union { Pair pair; int row[3]; } Either;

constant int five = 5;
constant Outer base = {{1, 2}, {3, 4}, &five};
constant Outer fixed[2] = {[0] = base, [0].second = {.b = 9}, [0].pointer = 0, [1] = base};

kernel void k(global int *out) {
    Outer given = {{1 + out[0], 2}, {3, 4}};
    Outer kept[1] = {[0] = given, [0].first.a = 7, [0].second = {.b = 8}};
    vstore4((int4)(kept->first.a, kept->first.b, kept->second.a, kept->second.b), 0, out);
    // expect: values 7 2 0 8
    out[4] = fixed[0].first.b + 10 * fixed[0].second.a + fixed[0].second.b;  // expect: values 11
    out[5] = fixed[0].pointer ? -1 : *fixed[1].pointer;                      // expect: values 5

    Either changed = {.row = {1, 2, 3}, .pair.a = 4};
    Either added = {.pair.a = 4, .pair.b = 5};
    out[6] = changed.pair.a + changed.pair.b;                                // expect: values 4
    out[7] = added.pair.a + added.pair.b;                                    // expect: values 9

    Pair ranged[3] = {[1].b = 6, [0 ... 2] = {.a = 1}};
    int grid[2][3] = {[0 ... 1][1 ... 2] = 2, [1][2] = 3};
    out[8] = ranged[1].a + ranged[1].b;                                      // expect: values 1
    out[9] = grid[0][0] + grid[0][1] + grid[1][1] + 10 * grid[1][2];         // expect: values 34
}
// no spirv: clang 15 refuses it
