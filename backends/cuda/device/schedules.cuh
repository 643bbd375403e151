// The loops of every kernel. Both tiers run these, so they combine the same values in the same order.
//
// A Machine has: Index, State, width, spacing and unroll; evaluate(group, states), which runs the body and
// stores its results or gives each lane's state; identity(); combine(a, b); and finish(kept, state).
#pragma once

#include "backends/cuda/device/access.cuh"

namespace trine::cuda {

template <class Index>
__device__ __forceinline__ int count_from(Index first, Index end, int width) {
  return end - first < width ? static_cast<int>(end - first) : width;
}

__device__ __forceinline__ int divided_by_power_of_two(int value, int divisor) {
  return value >> (__ffs(divisor) - 1);
}

/// In a script's graph, a small kernel may start before the previous one has ended, and must call this before
/// it touches an array. It also lets the next kernel start so.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  if (u64{gridDim.x} * (gridDim.y * gridDim.z) > most_early_blocks) return;
  asm volatile("griddepcontrol.wait;" : : : "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// True for a Machine whose commands share a grid: x picks the command, and y its block. Commands that read
/// the same data then do so at the same time.
template <class Machine>
constexpr bool shares_grid = false;

template <class Machine>
__device__ __forceinline__ unsigned block_number() {
  return shares_grid<Machine> ? blockIdx.y : blockIdx.x;
}

template <class Machine>
__device__ __forceinline__ unsigned block_count() {
  return shares_grid<Machine> ? gridDim.y : gridDim.x;
}

template <class Machine>
__device__ __forceinline__ void run_map(Machine& machine, const Geometry& geometry) {
  using Index = typename Machine::Index;
  const auto size = static_cast<Index>(geometry.kept);
  constexpr int width = Machine::width;
  constexpr int spacing = Machine::spacing;
  const auto in_tile = static_cast<int>(threadIdx.x / spacing * spacing * width + threadIdx.x % spacing);
  for (long long tile = block_number<Machine>(); tile < geometry.tiles; tile += block_count<Machine>()) {
    const Index first = static_cast<Index>(tile) * (block_threads * width) + in_tile;
    const int count = (count_from(first, size, width * spacing) + spacing - 1) / spacing;
    if (first < size) machine.evaluate({first, 0, count}, nullptr);
  }
}

/// The machine has `evaluate_at(coordinates)`, for up to three axes.
template <class Machine>
__device__ __forceinline__ void run_grid(Machine& machine, const Geometry& geometry) {
  using Index = typename Machine::Index;
  constexpr int rank = Machine::kept_rank;
  const Index along[3] = {
      static_cast<Index>(blockIdx.x) * static_cast<Index>(blockDim.x) + static_cast<Index>(threadIdx.x),
      static_cast<Index>(geometry.first_y) + static_cast<Index>(blockIdx.y * blockDim.y + threadIdx.y),
      static_cast<Index>(geometry.first_z) + static_cast<Index>(blockIdx.z * blockDim.z + threadIdx.z)};
  Index coordinates[rank];
  bool inside = true;
#pragma unroll
  for (int axis = 0; axis < rank; ++axis) {
    coordinates[axis] = along[rank - 1 - axis];
    inside = inside && coordinates[axis] < static_cast<Index>(machine.words[axis]);
  }
  if (inside) machine.evaluate_at(coordinates);
}

/// What another thread of the block gave as its own. All must call this, and agree on `in_own_warp`.
template <class Value>
__device__ __forceinline__ Value value_of_thread(const Value& own, unsigned thread, bool in_own_warp) {
  constexpr int words = (sizeof(Value) + 3) / 4;
  unsigned bits[words] = {};
  memcpy(bits, &own, sizeof own);
  if (in_own_warp) {
#pragma unroll
    for (int i = 0; i < words; ++i) bits[i] = __shfl_sync(0xffffffffU, bits[i], static_cast<int>(thread));
  } else {
    __shared__ unsigned exchange[words][block_threads];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < words; ++i) exchange[i][threadIdx.x] = bits[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < words; ++i) bits[i] = exchange[i][thread % block_threads];
  }
  Value result;
  memcpy(&result, bits, sizeof result);
  return result;
}

/// A thread's share of one tile and split.
template <class Index>
struct Share {
  Index tile;
  int split;
  int member;   ///< Its place in its team.
  int spacing;  ///< Between the thread numbers of the team's members.
  Index kept;   ///< The first of the team's results.
  int count;    ///< Of results; at most 0 past the end.
};

/// Whether this block is the last of so many to get here, and so sees all that they have written.
__device__ __forceinline__ bool is_last_block(unsigned* ticket, unsigned blocks) {
  __threadfence();
  __syncthreads();
  const unsigned last = blocks - 1;
  const bool is_last = __syncthreads_or(threadIdx.x == 0 && atomicInc(ticket, last) == last) != 0;
  if (is_last) __threadfence();
  return is_last;
}

/// True for a Machine that pays for each call of its functions, and so is asked for much at once. It has
/// take_steps, merge_team and finish_all, which do in the same order what the loops here would.
template <class Machine>
constexpr bool works_in_bulk = false;

/// True for a Machine whose teams never span warps, so that merging needs no barrier or shared memory.
template <class Machine>
constexpr bool merges_within_warps = false;

/// Leaves the team's totals with its first member. The tree is fixed.
template <class Machine, int results>
__device__ __forceinline__ void merge_team(Machine& machine, int team, int spacing,
                                           typename Machine::State (&states)[results]) {
#pragma unroll 1
  for (int half = team / 2; half > 0; half /= 2) {
    const int distance = half * spacing;
    const bool in_own_warp = merges_within_warps<Machine> || distance < warp_threads;
#pragma unroll
    for (auto& state : states)
      state = machine.combine(state, value_of_thread(state, threadIdx.x + distance, in_own_warp));
  }
}

/// Merges each team's states, then those of the splits, and finishes the results.
template <class Machine, int results>
__device__ __forceinline__ void conclude(Machine& machine, const Geometry& geometry,
                                         const Share<typename Machine::Index>& share,
                                         typename Machine::State (&states)[results]) {
  using State = typename Machine::State;
  const auto partial = [&](int split, int result) {
    return reinterpret_cast<State*>(geometry.partials) + split * geometry.kept + share.kept + result;
  };
#pragma unroll 1
  for (bool merging_splits = false;; merging_splits = true) {
    if constexpr (works_in_bulk<Machine>) {
      machine.merge_team(geometry.team, share.spacing, states);
    } else {
      merge_team(machine, geometry.team, share.spacing, states);
    }
    if (merging_splits || geometry.splits == 1) break;
#pragma unroll
    for (int result = 0; result < results; ++result) {
      if (share.member == 0 && result < share.count) *partial(share.split, result) = states[result];
      states[result] = machine.identity();
    }
    if (!is_last_block(geometry.tickets + share.tile, geometry.splits)) return;
    constexpr int loads_in_flight = Machine::unroll > 1 && results == 1 ? 8 : Machine::unroll;
#pragma unroll loads_in_flight
    for (int split = share.member; split < geometry.splits; split += geometry.team) {
#pragma unroll
      for (int result = 0; result < results; ++result) {
        if (result < share.count) states[result] = machine.combine(states[result], *partial(split, result));
      }
    }
  }
  if constexpr (works_in_bulk<Machine>) {
    if (share.member == 0 && share.count > 0) machine.finish_all(share.kept, share.count, states);
  } else {
#pragma unroll
    for (int result = 0; result < results; ++result) {
      if (share.member == 0 && result < share.count) machine.finish(share.kept + result, states[result]);
    }
  }
}

/// Calls `take(point, true)` for each point from `first` below `end_of_whole`, in batches so that their loads
/// overlap, and `take(point, false)` for the points that are left below `end`.
template <int unroll, class Index, class Take>
__device__ __forceinline__ void for_each_step(Index first, Index step, Index end_of_whole, Index end,
                                              const Take& take) {
  Index point = first;
  if constexpr (unroll > 1) {
#pragma unroll 1
    for (; point + (unroll - 1) * step < end_of_whole; point += unroll * step) {
#pragma unroll
      for (int i = 0; i < unroll; ++i) take(point + i * step, true);
    }
  }
#pragma unroll 1
  for (; point < end; point += step) take(point, false);
}

template <class Index>
__device__ __forceinline__ Share<Index> share_of_rows(const Geometry& geometry, Index tile, int split) {
  const int thread = static_cast<int>(threadIdx.x);
  const Index kept = tile * divided_by_power_of_two(block_threads, geometry.team) +
                     divided_by_power_of_two(thread, geometry.team);
  return {tile, split, thread & (geometry.team - 1), 1, kept, kept < geometry.kept ? 1 : 0};
}

template <class Machine>
__device__ __forceinline__ void reduce_tile_of_rows(Machine& machine, const Geometry& geometry,
                                                    typename Machine::Index tile, int split) {
  using Index = typename Machine::Index;
  constexpr int width = Machine::width;
  const auto length = static_cast<Index>(geometry.reduced);
  const Share<Index> share = share_of_rows(geometry, tile, split);
  typename Machine::State total[1] = {machine.identity()};
  const Index start = (share.split * geometry.team + share.member) * width;
  const Index step = geometry.splits * geometry.team * width;
  if constexpr (works_in_bulk<Machine>) {
    const auto group_at = [&](Index first) {
      return Group<Index>{share.kept, first, count_from(first, length, width)};
    };
    if (!machine.take_steps(start, step, share.count > 0 ? length : 0, group_at, total)) return;
  } else if (share.count > 0) {
    const auto take = [&](Index first, bool whole) {
      const int count = whole ? width : count_from(first, length, width);
      typename Machine::State lanes[width];
      machine.evaluate({share.kept, first, count}, lanes);
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        if (lane < count) total[0] = machine.combine(total[0], lanes[lane]);
      }
    };
    for_each_step<Machine::unroll, Index>(start, step, length - (width - 1), length, take);
  }
  conclude(machine, geometry, share, total);
}

template <class Machine>
__device__ __forceinline__ void reduce_rows(Machine& machine, const Geometry& geometry) {
  using Index = typename Machine::Index;
  for (long long work = block_number<Machine>(); work < geometry.tiles * geometry.splits;
       work += block_count<Machine>()) {
    reduce_tile_of_rows(machine, geometry, static_cast<Index>(work) / geometry.splits,
                        static_cast<int>(static_cast<Index>(work) % geometry.splits));
  }
}

template <class Machine>
__device__ __forceinline__ void reduce_columns(Machine& machine, const Geometry& geometry) {
  using Index = typename Machine::Index;
  constexpr int width = Machine::width;
  const auto length = static_cast<Index>(geometry.reduced);
  const int teams = divided_by_power_of_two(block_threads, geometry.team);
  for (long long work = block_number<Machine>(); work < geometry.tiles * geometry.splits;
       work += block_count<Machine>()) {
    const Index tile = static_cast<Index>(work) / geometry.splits;
    const int thread = static_cast<int>(threadIdx.x);
    const Index kept = (tile * teams + (thread & (teams - 1))) * width;
    const Share<Index> share{tile,
                             static_cast<int>(static_cast<Index>(work) % geometry.splits),
                             divided_by_power_of_two(thread, teams),
                             teams,
                             kept,
                             count_from(kept, static_cast<Index>(geometry.kept), width)};
    typename Machine::State totals[width];
#pragma unroll
    for (auto& total : totals) total = machine.identity();
    const Index start = share.split * geometry.team + share.member;
    const Index step = geometry.splits * geometry.team;
    if constexpr (works_in_bulk<Machine>) {
      const auto group_at = [&](Index reduced) { return Group<Index>{kept, reduced, share.count}; };
      if (!machine.take_steps(start, step, share.count > 0 ? length : 0, group_at, totals)) continue;
    } else if (share.count > 0) {
      const auto take = [&](Index reduced, bool whole) {
        typename Machine::State lanes[width];
        machine.evaluate({kept, reduced, whole ? width : share.count}, lanes);
#pragma unroll
        for (int lane = 0; lane < width; ++lane) totals[lane] = machine.combine(totals[lane], lanes[lane]);
      };
      for_each_step<Machine::unroll, Index>(start, step, share.count == width ? length : 0, length, take);
    }
    conclude(machine, geometry, share, totals);
  }
}

}  // namespace trine::cuda
