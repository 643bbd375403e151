// Thrust's algorithms, with their default policy: a sum allocates its own workspace.
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>
#include <cuda/std/functional>

#include "bench/hand_formulas.hpp"

namespace trine::bench {
namespace {

template <Kind kind>
struct Element {
  const float *a, *b, *c;
  __device__ float operator()(std::int64_t i) const { return element<kind>(a, b, c, i); }
};

struct Difference {
  __device__ std::uint64_t operator()(unsigned char a, unsigned char b) const {
    return counted_difference(a, b);
  }
};

template <Kind kind>
void tabulate(const Buffers& buffers) {
  const auto input = [&](int number) { return static_cast<const float*>(buffers.inputs[number]); };
  auto* out = static_cast<float*>(buffers.output);
  thrust::tabulate(thrust::device, out, out + buffers.points, Element<kind>{input(0), input(1), input(2)});
}

template <class T>
void put(const Buffers& buffers, T total) {
  hand_cuda().copy(buffers.output, &total, sizeof total);
}

}  // namespace

bool run_with_thrust(Kind kind, const Buffers& buffers) {
  const auto* floats = static_cast<const float*>(buffers.inputs[0]);
  const auto* bytes = static_cast<const unsigned char*>(buffers.inputs[0]);
  switch (kind) {
    case Kind::add: tabulate<Kind::add>(buffers); return true;
    case Kind::pow: tabulate<Kind::pow>(buffers); return true;
    case Kind::sin: tabulate<Kind::sin>(buffers); return true;
    case Kind::black_scholes: tabulate<Kind::black_scholes>(buffers); return true;
    case Kind::sum:
      put(buffers, thrust::reduce(thrust::device, floats, floats + buffers.points));
      return true;
    case Kind::motion:
      put(buffers, thrust::inner_product(thrust::device, bytes, bytes + buffers.points,
                                         static_cast<const unsigned char*>(buffers.inputs[1]),
                                         std::uint64_t{0}, ::cuda::std::plus<>(), Difference()));
      return true;
    default: return false;
  }
}

}  // namespace trine::bench
