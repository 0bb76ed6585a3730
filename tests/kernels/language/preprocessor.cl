// options: -I kernels/language -D SCALE(x)=((x)*3) -DFLAG
#include "preprocessor.h"
#include <preprocessor.h>
#define TEXT(x) #x
#define EXPANDED_TEXT(x) TEXT(x)
#define SUM(first, ...) (first + add(__VA_ARGS__))
#define add(a, b) ((a) + (b))
_Pragma("OPENCL EXTENSION cl_khr_fp64 : enable")

kernel void k(global int *out) {
    int JOIN(it, em) = 4;
    out[0] = SCALE(item);                        // expect: values 12
    out[1] = sizeof EXPANDED_TEXT(FROM_HEADER);  // expect: values 5
    out[2] = SUM(1, 2, 3);                       // expect: values 6
#if defined FLAG && FLAG == 1 && !UNDEFINED && -1 < 0 && -1 > 0u
    out[3] = __LINE__;                           // expect: values 16
#elif 1 / 0
#error not reached
#endif
#line 500
    out[4] = __LINE__;                           // expect: values 500
}
