#pragma once

#include <array>
#include <string_view>

namespace egret::analyzer {

/// A folder that exists only in memory. It is searched last, so an installed header always wins.
inline constexpr std::string_view kFallbackFolder = "/egret-fallback-headers";

struct FallbackHeader {
  std::string_view name;
  std::string_view text;
};

/// The core of CUDA's runtime interface, for a machine without the toolkit.
inline constexpr std::string_view kCudaDeclarations = R"(
#pragma once
#pragma clang system_header
#include <math.h>
#include <stdlib.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern const __device__ dim3 threadIdx, blockIdx, blockDim, gridDim;
enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
typedef struct CUstream_st* cudaStream_t;
extern "C" {
cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
cudaError_t cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t cudaMemset(void*, int, size_t);
cudaError_t cudaFree(void*);
cudaError_t cudaSetDevice(int);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t);
}
template <class T> cudaError_t cudaMalloc(T**, size_t);
template <class T> cudaError_t cudaMallocManaged(T**, size_t);
template <class T, class U> __device__ T atomicAdd(T*, U);
)";

inline constexpr std::array<FallbackHeader, 5> kFallbackHeaders{{
    // GCC's header names a deallocator in an attribute, which Clang refuses.
    {"omp.h", "#define __malloc__(...)\n#include \"" EGRET_GCC_INCLUDE "/omp.h\"\n#undef __malloc__\n"},
    {"openacc.h", "#include \"" EGRET_GCC_INCLUDE "/openacc.h\"\n"},
    {"mpi.h", "#include <smpi/smpi.h>\n"},
    {"cuda_runtime.h", kCudaDeclarations},
    {"cuda.h", "#include <cuda_runtime.h>\n"},
}};

}  // namespace egret::analyzer
