__device__ __forceinline__ float root(float x) { return sqrtf(x) + __expf(x); }

__global__ void sum(global int *total) {
    __shared__ float4 tile[64];
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[i] = make_float4(0, 0, 0, 0);
    __syncthreads();
    atomicAdd(total, 1);
}
