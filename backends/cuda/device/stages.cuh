// The loops that take rows through several stages. They combine in the order of schedules.cuh.
#pragma once

#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {

/// A stage that reduces, over one of the bands. Afterwards the whole block sees its results.
template <class Machine>
__device__ __forceinline__ void reduce_band(Machine machine, Geometry geometry, const Bands& bands,
                                            long long band) {
  geometry.splits = 1;  // As it is already: the compiler can then drop the rest.
  const int tiles = bands.height * geometry.team / block_threads;
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile)
    reduce_tile_of_rows(machine, geometry, static_cast<typename Machine::Index>(band) * tiles + tile, 0);
  __syncthreads();
}

template <class Machine>
__device__ __forceinline__ void map_band(Machine machine, const Geometry& geometry, const Bands& bands,
                                         long long band) {
  using Index = typename Machine::Index;
  constexpr int width = Machine::width;
  const long long points = bands.height * bands.row_length;
  const auto end = static_cast<Index>(min((band + 1) * points, geometry.kept));
  for_each_step<Machine::unroll, Index>(
      static_cast<Index>(band * points) + static_cast<Index>(threadIdx.x) * width, block_threads * width,
      end - (width - 1), end, [&](Index first, bool whole) {
        machine.evaluate({first, 0, whole ? width : count_from(first, end, width)}, nullptr);
      });
}

/// A thread's steps along its row, written out so that their values stay in registers from stage to stage,
/// and what two stages both compute is computed once. The row's length is a multiple of the standard width.
class HeldRow {
 public:
  __device__ __forceinline__ HeldRow(const Geometry& geometry, long long tile)
      : geometry_(geometry), tile_(tile), share_(share_of_rows(geometry, tile, 0)) {
    geometry_.splits = 1;  // As it is already: the compiler can then drop the rest.
  }

  template <class Machine, int steps, class Load>
  __device__ __forceinline__ auto hold(const Load& load) const {
    Pack<decltype(load(group<Machine>(0))), steps> held;
#pragma unroll
    for (int step = 0; step < steps; ++step) held.items[step] = load(group<Machine>(step));
    return held;
  }

  /// Afterwards the whole block sees the results.
  template <class Machine, class Evaluate>
  __device__ __forceinline__ void reduce(Machine& machine, const Evaluate& evaluate) const {
    typename Machine::State total[1] = {machine.identity()};
#pragma unroll
    for (int step = 0; step < steps_in_a_row; ++step) {
      typename Machine::State lanes[standard_width];
      evaluate(step, group<Machine>(step), lanes);
      auto further = total[0];
#pragma unroll
      for (const auto& lane : lanes) further = machine.combine(further, lane);
      total[0] = is_inside(step) ? further : total[0];
    }
    conclude(machine, geometry_, share_of_rows(geometry_, static_cast<typename Machine::Index>(tile_), 0),
             total);
    __syncthreads();
  }

  template <class Machine, class Evaluate>
  __device__ __forceinline__ void map(Machine& /*machine*/, const Evaluate& evaluate) const {
#pragma unroll
    for (int step = 0; step < steps_in_a_row; ++step) {
      if (is_inside(step)) evaluate(step, group<Machine>(step), nullptr);
    }
  }

 private:
  __device__ __forceinline__ int column(int step) const {
    return (step * geometry_.team + share_.member) * standard_width;
  }

  __device__ __forceinline__ bool is_inside(int step) const {
    return column(step) < (share_.count > 0 ? static_cast<int>(geometry_.reduced) : 0);
  }

  /// A step outside the rows takes points that exist, so that it needs no branch.
  template <class Machine>
  __device__ __forceinline__ Group<typename Machine::Index> group(int step) const {
    using Index = typename Machine::Index;
    const auto row = static_cast<Index>(min(share_.kept, geometry_.kept - 1));
    const Index along = is_inside(step) ? column(step) : 0;
    if (Machine::reduced_rank > 0) return {row, along, standard_width};
    return {row * static_cast<Index>(geometry_.reduced) + along, 0, standard_width};
  }

  Geometry geometry_;
  long long tile_;
  Share<long long> share_;
};

}  // namespace trine::cuda
