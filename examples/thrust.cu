// Hands an array to Thrust and takes Thrust's vector back, with no copy either way. The same code serves a
// GPU and the CPU, since Thrust runs on both.
#include <cmath>
#include <cstdint>
#include <iostream>
#include <memory>
#include <stdexcept>

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/transform.h>
#include <trine/trine.hpp>

namespace {

struct WholeRoot {
  __host__ __device__ int operator()(double square) const { return static_cast<int>(std::sqrt(square)); }
};

/// `order()` must keep Trine's later work behind what Thrust has started.
template <class Vector, class Policy, class Order>
trine::Array whole_roots(const trine::Array& squares, const Policy& policy, const Order& order) {
  // From Trine to Thrust. The elements are computed when `share` returns, and live as long as `shared`.
  const trine::Memory shared = trine::share(trine::ravel(squares));
  const auto* first = static_cast<const double*>(shared.data);
  const auto roots = std::make_shared<Vector>(squares.size());
  thrust::transform(policy, first, first + squares.size(), roots->begin(), WholeRoot());
  order();

  // From Thrust to Trine. The array owns the vector from here on.
  return trine::from_memory({.data = thrust::raw_pointer_cast(roots->data()),
                             .shape = squares.size(),
                             .strides = 1,
                             .owner = roots},
                            squares.device());
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

trine::Array whole_roots_on_gpu(const trine::Array& squares) {
  check(cudaSetDevice(trine::dlpack_device(squares.device()).number));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  // CUDA lets the work on a stream finish after the stream is destroyed.
  const std::shared_ptr<CUstream_st> owner(stream, cudaStreamDestroy);
  // Trine waits for the default stream by itself, but must be told of any other. This holds back the GPU, and
  // not the caller.
  const auto order = [&] {
    trine::wait_for_cuda_stream(squares.device(), reinterpret_cast<std::uintptr_t>(stream));
  };
  return whole_roots<thrust::device_vector<int>>(squares, thrust::cuda::par_nosync.on(stream), order);
}

}  // namespace

int main() try {
  constexpr std::int64_t count = 4'000'000;
  const trine::Array squares = trine::square(trine::arange(static_cast<double>(count)));
  const trine::Array roots = squares.device().uses_host_memory()
                                 ? whole_roots<thrust::host_vector<int>>(squares, thrust::host, [] {})
                                 : whole_roots_on_gpu(squares);

  const auto total = trine::sum(roots).item<std::int64_t>();
  if (total != count * (count - 1) / 2) throw std::runtime_error("the sum is wrong");
  const trine::Stats stats = trine::stats();
  std::cout << "thrust on " << roots.device() << ": the roots sum to " << total << ", and "
            << stats.bytes_uploaded + stats.bytes_downloaded << " bytes were copied\n";
} catch (const std::exception& error) {
  std::cerr << "thrust: " << error.what() << '\n';
  return 1;
}
