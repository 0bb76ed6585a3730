// options:
#pragma OPENCL FP_CONTRACT OFF
#define EACH(i) for (int i = 0; i < 4; i++)

void f(int n) {
    #pragma OPENCL FP_CONTRACT ON
    #pragma unroll // warns: a loop must follow
    int sum = 0;
    #pragma unroll 4
    EACH(i) sum += i;
    #pragma unroll 0 // warns: must be positive
    while (n) n--;
    if (n)
        #pragma nounroll
        do n--; while (n);
    #pragma OPENCL FP_CONTRACT OFF // warns: before everything else
}
#pragma OPENCL FP_CONTRACT ON
