// The loops of the kernels that run bundles (see bundle.hpp).
//
// A step's commands are too small to hide any latency, so each thread takes single points, and issues the
// loads of several before it uses any. Their Machines have a width of 1, and also: reduces, in_flight,
// Inputs, load(group), and evaluate(group, state, inputs).
#pragma once

// Operands' addresses come from shared memory, which `Operand::data` must know.
#define TRINE_BUNDLE

#include "backends/cuda/device/bundle.hpp"
#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {

/// Afterwards the whole block sees the page.
__device__ __forceinline__ void copy_page(const Bundle& bundle, unsigned number, u64* page) {
  constexpr unsigned in_flight = 4;
  const u64 first = u64{number} * bundle.page_words;
#pragma unroll 1
  for (unsigned word = threadIdx.x; word < bundle.page_words; word += in_flight * blockDim.x) {
    u64 constants[in_flight];
    unsigned entries[in_flight];
#pragma unroll
    for (unsigned i = 0; i < in_flight; ++i) {
      const u64 place = first + min(word + i * blockDim.x, bundle.page_words - 1);
      constants[i] = __ldg(bundle.constants + place);
      entries[i] = __ldg(bundle.entries + place);
    }
#pragma unroll
    for (unsigned i = 0; i < in_flight; ++i) {
      const unsigned place = word + i * blockDim.x;
      if (place < bundle.page_words) page[place] = constants[i] + bundle.table[entries[i]];
    }
  }
  __syncthreads();
}

/// For a bundle whose pages are Arguments.
template <int word_count>
__device__ __forceinline__ const Arguments<word_count>& arguments_of_block(const Bundle& bundle) {
  __shared__ Arguments<word_count> arguments;
  copy_page(bundle, blockIdx.x, reinterpret_cast<u64*>(&arguments));
  return arguments;
}

/// One thread's part in a command of a step.
struct Task {
  const u64* words;
  TaskHeader header;
  int thread;  ///< Among the command's.

  __device__ __forceinline__ int first_warp() const {
    return static_cast<int>(threadIdx.x - thread) / warp_threads;
  }

  /// A barrier for the command's threads alone. No two commands of several warps get the same number.
  __device__ __forceinline__ void wait() const {
    const unsigned threads = header.threads;
    if (threads == warp_threads) return __syncwarp();
    asm volatile("barrier.sync %0, %1;" : : "r"(1 + first_warp() / 2), "r"(threads) : "memory");
  }
};

/// Evaluates the points from `first` below `end`, and hands each one's number and state to `take`.
template <class Machine, class GroupAt, class Take>
__device__ __forceinline__ void for_each_point(Machine& machine, int first, int step, int end,
                                               const GroupAt& group_at, const Take& take) {
#pragma unroll 1
  for (; first < end; first += Machine::in_flight * step) {
    typename Machine::Inputs inputs[Machine::in_flight];
#pragma unroll
    for (int i = 0; i < Machine::in_flight; ++i) {
      if (i == 0 || first + i * step < end) inputs[i] = machine.load(group_at(first + i * step));
    }
#pragma unroll
    for (int i = 0; i < Machine::in_flight; ++i) {
      const int point = first + i * step;
      if (i > 0 && point >= end) break;
      typename Machine::State state;
      machine.evaluate(group_at(point), &state, inputs[i]);
      take(point, state);
    }
  }
}

/// A Machine that only merges, and only within a warp.
template <class Machine>
struct WarpMerger {
  using State = typename Machine::State;
  const Machine& machine;

  __device__ __forceinline__ State combine(const State& left, const State& right) const {
    return machine.combine(left, right);
  }
};

template <class Machine>
constexpr bool merges_within_warps<WarpMerger<Machine>> = true;

/// The levels of `merge_team`'s tree that span warps. `states` has the totals of all the command's threads.
template <class Machine>
__device__ __forceinline__ auto merge_warps(const Machine& machine, const typename Machine::State* states,
                                            int warps) {
  constexpr int most_warps = block_threads / warp_threads;
  typename Machine::State parts[most_warps];
#pragma unroll
  for (int warp = 0; warp < most_warps; ++warp) parts[warp] = states[(warp & (warps - 1)) * warp_threads];
#pragma unroll
  for (int half = most_warps / 2; half > 0; half /= 2) {
#pragma unroll
    for (int warp = 0; warp < half; ++warp) {
      if (half < warps) parts[warp] = machine.combine(parts[warp], parts[warp + half]);
    }
  }
  return parts[0];
}

/// All the threads leave their points' states in shared memory. A team then combines those of each result, in
/// the order of `reduce_rows` or `reduce_columns` without splits, so the bits are those of the command alone.
template <class Machine>
__device__ __forceinline__ void reduce_task(Machine& machine, const Task& task) {
  using State = typename Machine::State;
  constexpr int width = Machine::along_reduced ? standard_width : 1;
  extern __shared__ u64 state_room[];
  State* states = reinterpret_cast<State*>(state_room + task.first_warp() * padded_words_of_a_warp);
  const auto state_of = [&](unsigned point) -> State& { return states[point + point / states_between_gaps]; };
  const TaskHeader& header = task.header;
  const int team = header.team;
  const int member = task.thread & (team - 1);
  const int own = divided_by_power_of_two(task.thread, team);
#pragma unroll 1
  for (int first = blockIdx.y * header.band; first < header.kept; first += gridDim.y * header.band) {
    const int results = min(int{header.band}, header.kept - first);
    State total[1] = {machine.identity()};
    int next = member * width;
#pragma unroll 1
    for (int begin = 0; begin < header.reduced; begin += header.span) {
      const int span = min(int{header.span}, header.reduced - begin);
      const auto group_at = [&](int point) {
        const int result = Machine::kept_rank == 0 ? 0 : static_cast<unsigned>(point) / span;
        return Group<int>{first + result, begin + point - result * span, 1};
      };
      for_each_point(machine, task.thread, header.threads, results * span, group_at,
                     [&](int point, const State& state) { state_of(point) = state; });
      task.wait();
      const auto take = [&](int point, bool whole) {
        State lanes[width];
#pragma unroll
        for (int lane = 0; lane < width; ++lane)
          lanes[lane] = state_of(own * span + (whole ? point + lane : min(point + lane, span - 1)));
#pragma unroll
        for (int lane = 0; lane < width; ++lane) {
          if (whole || point + lane < span) total[0] = machine.combine(total[0], lanes[lane]);
        }
        next += team * width;
      };
      if (own < results) for_each_step<2>(next - begin, team * width, span - (width - 1), span, take);
      task.wait();
    }
    if (team > warp_threads) {
      states[task.thread] = total[0];
      task.wait();
      if (own < results && member < warp_threads)
        total[0] = merge_warps(machine, states + task.thread, team / warp_threads);
      task.wait();
    }
    // Only the first warp of a team has anything left to merge.
    if (member >= warp_threads) continue;
    WarpMerger<Machine> merger{machine};
    merge_team(merger, min(team, warp_threads), 1, total);
    if (member == 0 && own < results) machine.finish(first + own, total[0]);
  }
}

template <class Machine>
__device__ __forceinline__ void run_task(const Task& task) {
  Machine machine{{task.words}};
  if constexpr (Machine::reduces) {
    reduce_task(machine, task);
  } else {
    const int threads = task.header.threads;
    for_each_point(
        machine, blockIdx.y * threads + task.thread, gridDim.y * threads, task.header.kept,
        [](int point) {
          return Group<int>{point, 0, 1};
        },
        [](int, const typename Machine::State&) {});
  }
}

/// For a bundle whose pages are steps. `run(machine, task)` calls `run_task` for the Machine of that number.
template <class Run>
__device__ __forceinline__ void run_steps(const Bundle& bundle, const Run& run) {
  // The assignments that are fetched ahead may lie past the last word.
  __shared__ u64 page[most_page_words + step_words];
#pragma unroll 1
  for (unsigned number = 0; number < bundle.pages_of_a_block; ++number) {
    copy_page(bundle, blockIdx.x + number, page);
    if (number == 0) wait_for_previous_kernel();
    const auto* assignments = reinterpret_cast<const Assignment*>(page + 1) + threadIdx.x / warp_threads;
    Assignment next = *assignments;
#pragma unroll 1
    for (auto steps = static_cast<unsigned>(page[0]); steps > 0; --steps) {
      const Assignment own = next;
      next = *(assignments += most_step_warps);
      if (own.machine != no_machine) {
        run(own.machine, Task{page + own.task + words_of<TaskHeader>,
                              *reinterpret_cast<const TaskHeader*>(page + own.task),
                              static_cast<int>(own.warp * warp_threads + threadIdx.x % warp_threads)});
      }
      __syncthreads();
    }
  }
}

}  // namespace trine::cuda
