// options:
constant int table[] = {1, 2}, one = 1;
constant struct Pair { int a, b; } pair = {1, 2};
constant float4 vector = 2;

constant int element = table[1] + 1; // warns: cannot read an array
constant int member = pair.a; // warns: cannot read an array, a struct
constant struct Pair copy = pair; // warns: cannot read an array, a struct
constant float component = vector.x; // warns: or a component
enum { READ = table[0] }; // warns: cannot read an array
constant int *constant address = &table[1];
constant int two = one + 1;
constant float4 twice = vector * 2;
constant char letter = "abc"[1];
enum { FOLDED = (int)(2.0f * 2) };

void f(int n) {
    const int count = 2;
    const float scale = 2;
    int a[(int)(2.0f * 2)]; // warns: only from integer constants
    int b[(int)scale]; // warns: only from integer constants
    int c[1 ? 2 : n]; // warns: only from integer constants
    int d[count * one + (int)2.5f + FOLDED + sizeof(n * 1.0f) + true];
}
