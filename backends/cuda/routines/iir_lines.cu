// Filters of any order, real or complex. A block takes a line, sample by sample, and its threads share the
// states. A section's states lie in a ring with one spare slot, so that none has to move.
#include "backends/common/scan_ops.hpp"
#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

using scalar::Complex;
using std::int64_t;

constexpr int shared_slots = 512;

/// `sum + sign * a * b`
__device__ double add_term(double sum, double sign, double a, double b) { return fma(sign * a, b, sum); }
__device__ Complex<double> add_term(Complex<double> sum, double sign, Complex<double> a, Complex<double> b) {
  return {add_term(add_term(sum.re, sign, a.re, b.re), -sign, a.im, b.im),
          add_term(add_term(sum.im, sign, a.re, b.im), sign, a.im, b.re)};
}

template <class T, class Number>
__global__ void filter_by_blocks(const trine_iir_sizes sizes, const Number* __restrict__ coefficients,
                                 const T* __restrict__ values, const Number* first, T* __restrict__ results,
                                 Number* last, Number* spilled) {
  using Ops = scalar::Scanning<T>;
  __shared__ Number shared[shared_slots];
  const auto [outer, length, inner, sections, order, unused] = sizes;
  const int slots = order + 1;
  Number* rings = spilled != nullptr ? spilled + int64_t{blockIdx.x} * sections * slots : shared;
  for (int64_t line = blockIdx.x; line < outer * inner; line += gridDim.x) {
    __syncthreads();
    for (int k = threadIdx.x; k < sections * order; k += blockDim.x)
      rings[k / order * slots + k % order] = first != nullptr ? first[line * sections * order + k] : Number{};
    int head = 0;
    int64_t place = line / inner * length * inner + line % inner;
    for (int64_t i = 0; i < length; ++i, place += inner, head = head == order ? 0 : head + 1) {
      Number x = Ops::widen(values[place]);
      __syncthreads();
      for (int section = 0; section < sections; ++section) {
        const Number* b = coefficients + 2 * section * slots;
        Number* ring = rings + section * slots;
        const Number y = add_term(ring[head], 1, b[0], x);
        for (int k = threadIdx.x + 1; k <= order; k += blockDim.x) {
          Number& state = ring[head + k - (head + k > order ? slots : 0)];
          state = add_term(add_term(k < order ? state : Number{}, 1, b[k], x), -1, b[slots + k], y);
        }
        x = y;
      }
      if (threadIdx.x == 0) results[place] = Ops::narrow(x);
    }
    __syncthreads();
    for (int k = threadIdx.x; last != nullptr && k < sections * order; k += blockDim.x)
      last[line * sections * order + k] = rings[k / order * slots + (head + k % order) % slots];
  }
}

template <class T, class Number>
void filter_as(const Device& device, const trine_routine_call& call) {
  constexpr int narrow = 32;
  constexpr int wide = 256;
  const trine_iir_sizes& sizes = call.iir;
  const int64_t blocks = std::min<int64_t>(sizes.outer * sizes.inner, 4096);
  const int64_t slots = int64_t{sizes.sections} * (sizes.order + 1);
  const bool spills = slots > shared_slots;
  const DeviceBlock workspace = device.workspace((2 + (spills ? blocks : 0)) * slots * sizeof(Number));
  auto* coefficients = static_cast<Number*>(workspace.get());
  device.start_upload(coefficients, sizes.coefficients, 2 * slots * sizeof(Number));
  const auto run = [&]<int block>() {
    launch_over<block>(device, blocks * block, filter_by_blocks<T, Number>, sizes, coefficients,
                       static_cast<const T*>(call.data[0]), static_cast<const Number*>(call.data[1]),
                       static_cast<T*>(call.data[2]), static_cast<Number*>(call.data[3]),
                       spills ? coefficients + 2 * slots : nullptr);
  };
  sizes.order <= 2 * narrow ? run.template operator()<narrow>() : run.template operator()<wide>();
}

}  // namespace

void filter_whole_lines(const Device& device, const trine_routine_call& call) {
  const bool single = call.type == TRINE_TYPE_f32;
  if (call.components == 1)
    return (single ? filter_as<float, double> : filter_as<double, double>)(device, call);
  (single ? filter_as<Complex<float>, Complex<double>> : filter_as<Complex<double>, Complex<double>>)(device,
                                                                                                      call);
}

}  // namespace trine::cuda
