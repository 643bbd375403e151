// Lines are cut into chunks by their shape alone. One pass totals the chunks, the totals are scanned in the
// same way, and a last pass adds them in. CUB's scan is one pass, but rounds differently from run to run.
#include "backends/common/scan_ops.hpp"
#include "backends/cuda/routines/launch.cuh"
#include "backends/cuda/routines/scaled_product.cuh"

namespace trine::cuda {
namespace {

using std::int64_t;

constexpr int warp = 32;
constexpr int items_per_lane = 4;

template <class Ops>
struct Pass {
  const typename Ops::Value* values;
  typename Ops::Result* results;  ///< Null in the pass that only totals.
  typename Ops::Total* totals;    ///< (outer, chunks, inner)
  trine_scan_sizes sizes;
  int64_t chunk;
  int64_t chunks;
};

template <class T>
__device__ T from_lane(T value, int lane) {
  return __shfl_sync(~0U, value, lane);
}

template <class T>
__device__ scalar::Complex<T> from_lane(scalar::Complex<T> value, int lane) {
  return {from_lane(value.re, lane), from_lane(value.im, lane)};
}

template <class T>
__device__ Scaled<T> from_lane(Scaled<T> value, int lane) {
  return {from_lane(value.mantissa, lane), from_lane(value.exponent, lane)};
}

/// A thread for each chunk of each line.
template <class Ops>
__global__ void scan_by_threads(const Pass<Ops> pass) {
  const auto [outer, length, inner, skipped, opcode] = pass.sizes;
  for (int64_t task = first_item(); task < outer * pass.chunks * inner; task += item_step()) {
    const int64_t slab = task / inner / pass.chunks;
    const int64_t start = task / inner % pass.chunks * pass.chunk;
    const int64_t line = task % inner;
    const auto before =
        pass.results != nullptr && start > 0 ? pass.totals[task - inner] : Ops::identity(opcode);
    auto running = Ops::identity(opcode);
    for (int64_t i = start; i < min(start + pass.chunk, length); ++i) {
      running = Ops::combine(opcode, running, Ops::widen(pass.values[(slab * length + i) * inner + line]));
      if (pass.results != nullptr)
        pass.results[(slab * (skipped + length) + skipped + i) * inner + line] =
            Ops::narrow(Ops::combine(opcode, before, running));
    }
    if (pass.results == nullptr) pass.totals[task] = running;
  }
}

/// A warp for each chunk of each contiguous line.
template <class Ops>
__global__ void scan_by_warps(const Pass<Ops> pass) {
  const auto [outer, length, inner, skipped, opcode] = pass.sizes;
  const int lane = threadIdx.x % warp;
  for (int64_t task = first_item() / warp; task < outer * pass.chunks; task += item_step() / warp) {
    const int64_t row = task / pass.chunks;
    const int64_t start = task % pass.chunks * pass.chunk;
    const int64_t end = min(start + pass.chunk, length);
    auto before = pass.results != nullptr && start > 0 ? pass.totals[task - 1] : Ops::identity(opcode);
    for (int64_t first = start + lane * items_per_lane; first - lane * items_per_lane < end;
         first += warp * items_per_lane) {
      typename Ops::Total own[items_per_lane];
      auto running = Ops::identity(opcode);
#pragma unroll
      for (int i = 0; i < items_per_lane; ++i) {
        if (first + i < end)
          running = Ops::combine(opcode, running, Ops::widen(pass.values[row * length + first + i]));
        own[i] = running;
      }
#pragma unroll
      for (int gap = 1; gap < warp; gap *= 2) {
        const auto earlier = from_lane(running, lane - gap);
        if (lane >= gap) running = Ops::combine(opcode, earlier, running);
      }
      const auto earlier = from_lane(running, lane - 1);
      const auto lead = lane > 0 ? Ops::combine(opcode, before, earlier) : before;
#pragma unroll
      for (int i = 0; i < items_per_lane; ++i) {
        if (pass.results != nullptr && first + i < end)
          pass.results[row * (skipped + length) + skipped + first + i] =
              Ops::narrow(Ops::combine(opcode, lead, own[i]));
      }
      before = Ops::combine(opcode, before, from_lane(running, warp - 1));
    }
    if (pass.results == nullptr && lane == 0) pass.totals[task] = before;
  }
}

template <template <class> class Arithmetic, class Value>
void scan_lines(const Device& device, const void* values, void* results, const trine_scan_sizes& sizes) {
  using Ops = Arithmetic<Value>;
  using Total = typename Ops::Total;
  const bool by_warps = sizes.inner == 1 && sizes.length > warp;
  const int64_t threads_for_lines = sizes.outer * (by_warps ? warp : sizes.inner);
  const int64_t chunk = threads_for_lines >= 1 << 17 ? sizes.length : (by_warps ? 1024 : 32);
  const int64_t chunks = (sizes.length + chunk - 1) / chunk;
  const DeviceBlock totals =
      device.workspace(chunks > 1 ? sizes.outer * chunks * sizes.inner * sizeof(Total) : 0);
  const auto run_pass = [&](void* written) {
    const Pass<Ops> pass{static_cast<const typename Ops::Value*>(values),
                         static_cast<typename Ops::Result*>(written),
                         static_cast<Total*>(totals.get()),
                         sizes,
                         chunk,
                         chunks};
    launch_over(device, threads_for_lines * chunks, by_warps ? scan_by_warps<Ops> : scan_by_threads<Ops>,
                pass);
  };
  if (chunks > 1) {
    run_pass(nullptr);
    scan_lines<Arithmetic, Total>(device, totals.get(), totals.get(),
                                  {sizes.outer, chunks, sizes.inner, 0, sizes.opcode});
  }
  run_pass(results);
}

}  // namespace

void scan(const Device& device, const trine_routine_call& call) {
  scalar::visit_scan_type(call.type, call.components, [&]<class Value>(scalar::Scanning<Value>) {
    if constexpr (!std::is_integral_v<Value>) {
      if (call.scan.opcode == TRINE_OP_multiply)
        return scan_lines<Multiplying, Value>(device, call.data[0], call.data[1], call.scan);
    }
    scan_lines<scalar::Scanning, Value>(device, call.data[0], call.data[1], call.scan);
  });
}

}  // namespace trine::cuda
