// One thread for each result, or a grid-stride loop and an atomic for a sum; nvcc's default arithmetic.
#include <stdexcept>

#include "bench/hand_formulas.hpp"

namespace trine::bench {
namespace {

constexpr int block = 256;
constexpr int summing_blocks = 2048;

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

__device__ int thread_number() { return blockIdx.x * block + threadIdx.x; }

template <Kind kind>
__global__ void map(const float* a, const float* b, const float* c, float* out, int count) {
  const int i = thread_number();
  if (i < count) out[i] = element<kind>(a, b, c, i);
}

template <class T>
__device__ void add_block_total(T value, T* total) {
  __shared__ T of_warp[block / 32];
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(0xffffffffU, value, distance);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < block / 32; ++warp) value += of_warp[warp];
  atomicAdd(total, value);
}

__global__ void sum(const float* values, float* total, int count) {
  float own = 0;
  for (int i = thread_number(); i < count; i += summing_blocks * block) own += values[i];
  add_block_total(own, total);
}

__global__ void motion(const uchar4* a, const uchar4* b, unsigned long long* total, int count) {
  unsigned long long own = 0;
  for (int i = thread_number(); i < count; i += summing_blocks * block) {
    const uchar4 p = a[i];
    const uchar4 q = b[i];
    own += counted_difference(p.x, q.x) + counted_difference(p.y, q.y) + counted_difference(p.z, q.z) +
           counted_difference(p.w, q.w);
  }
  add_block_total(own, total);
}

__global__ void beamform(const float2* data, const long long* index, const float* coef, float2* out,
                         int count) {
  const int i = thread_number();
  if (i >= count) return;
  float2 total{0, 0};
  for (int channel = 0; channel < channels; ++channel) {
    const float2 sample = data[index[channel * count + i]];
    total.x += sample.x * coef[channel * count + i];
    total.y += sample.y * coef[channel * count + i];
  }
  out[i] = total;
}

/// Stands for a pointer to whatever the kernel takes.
struct Pointer {
  void* address;
  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }
};

void run(Kind kind, const Buffers& buffers) {
  const Pointer a{buffers.inputs[0]};
  const Pointer b{buffers.inputs[1]};
  const Pointer c{buffers.inputs[2]};
  const Pointer out{buffers.output};
  const int count = static_cast<int>(buffers.points);
  const int blocks = (count + block - 1) / block;
  switch (kind) {
    case Kind::add: map<Kind::add><<<blocks, block>>>(a, b, c, out, count); break;
    case Kind::pow: map<Kind::pow><<<blocks, block>>>(a, b, c, out, count); break;
    case Kind::sin: map<Kind::sin><<<blocks, block>>>(a, b, c, out, count); break;
    case Kind::black_scholes: map<Kind::black_scholes><<<blocks, block>>>(a, b, c, out, count); break;
    case Kind::beamform: beamform<<<blocks, block>>>(a, b, c, out, count); break;
    case Kind::sum:
      check(cudaMemsetAsync(buffers.output, 0, sizeof(float)));
      sum<<<summing_blocks, block>>>(a, out, count);
      break;
    case Kind::motion:
      check(cudaMemsetAsync(buffers.output, 0, sizeof(unsigned long long)));
      motion<<<summing_blocks, block>>>(a, b, out, count / 4);
      break;
  }
  check(cudaGetLastError());
  check(cudaStreamSynchronize(nullptr));
}

void* allocate(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes));
  return address;
}

void copy(void* destination, const void* source, std::size_t bytes) {
  check(cudaMemcpy(destination, source, bytes, cudaMemcpyDefault));
  check(cudaStreamSynchronize(nullptr));
}

}  // namespace

const Hand& hand_cuda() {
  static const Hand hand{allocate,       [](void* address) { cudaFree(address); }, copy, run, "Thrust",
                         run_with_thrust};
  return hand;
}

}  // namespace trine::bench
