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
      : geometry_(geometry), share_(share_of_rows(geometry, tile, 0)) {}

  template <class Machine, int steps, class Load>
  __device__ __forceinline__ auto hold(const Load& load) const {
    Pack<decltype(load(group<Machine>(0))), steps> held;
#pragma unroll
    for (int step = 0; step < steps; ++step) held.items[step] = load(group<Machine>(step));
    return held;
  }

  /// Stores the row's result, and returns it in every lane: to read it back would stall the whole team.
  template <class Machine, class Evaluate>
  __device__ __forceinline__ auto reduce(Machine& machine, const Evaluate& evaluate) const {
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
    merge_team(machine, geometry_.team, 1, total);
    decltype(machine.finish(0, total[0])) result{};
    if (share_.member == 0) result = machine.finish(row<Machine>(), total[0]);
    __syncwarp();  // The team may also read the result from memory.
    return repeated<standard_width>(
        value_of_thread(result, threadIdx.x - share_.member, geometry_.team <= warp_threads));
  }

  template <class Machine, class Evaluate>
  __device__ __forceinline__ void map(Machine& /*machine*/, const Evaluate& evaluate) const {
    if (share_.count <= 0) return;
#pragma unroll
    for (int step = 0; step < steps_in_a_row; ++step) {
      if (is_inside(step)) evaluate(step, group<Machine>(step), nullptr);
    }
  }

 private:
  __device__ __forceinline__ int column(int step) const {
    return (step * geometry_.team + share_.member) * standard_width;
  }

  /// A team is the smallest that covers its row, so half the steps need no test. What is the same at every
  /// step is then computed once, in the first.
  __device__ __forceinline__ bool is_inside(int step) const {
    return step < steps_in_a_row / 2 || column(step) < static_cast<int>(geometry_.reduced);
  }

  /// Teams past the last row repeat it, so that they need no branch.
  template <class Machine>
  __device__ __forceinline__ auto row() const {
    return static_cast<typename Machine::Index>(min(share_.kept, geometry_.kept - 1));
  }

  /// Likewise, a step outside the row takes points that exist.
  template <class Machine>
  __device__ __forceinline__ Group<typename Machine::Index> group(int step) const {
    using Index = typename Machine::Index;
    const Index along = is_inside(step) ? column(step) : 0;
    if (Machine::reduced_rank > 0) return {row<Machine>(), along, standard_width};
    return {row<Machine>() * static_cast<Index>(geometry_.reduced) + along, 0, standard_width};
  }

  const Geometry& geometry_;
  Share<long long> share_;
};

}  // namespace trine::cuda
