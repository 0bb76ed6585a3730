// options:
constant int min = 1; // warns: 'min' is already a builtin function
constant int ctz = 1, as_int = 1;
float dot(float a) { return a; }
int as_uint(float a) { return a; } // warns: already a builtin function
typedef unsigned char uint8; // warns: 'uint8' is already a type
typedef struct { float x, y; } float2; // warns: already a type
typedef unsigned int uint;
typedef int memory_scope;
enum { false }; // warns: 'false' is already a keyword
struct Options { int true; }; // warns: already a keyword
struct length { int max, uchar; };

void f(int step) {
    int length = step, ushort;
    int image2d_t; // warns: already a keyword
    int generic; // warns: reserved word
    typeof(step) copy; // warns: write '__typeof__'
    __typeof__(step) other;
}
