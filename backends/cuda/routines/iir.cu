// Each thread filters one chunk of one line. transition.hpp says how the chunks are joined; where there are
// many, groups of them are joined first, and so on.
#include <mutex>
#include <vector>

#include "backends/common/transition.hpp"
#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

using plugin::Precise;
using std::int64_t;

constexpr int warp = 32;
constexpr int block = 128;
constexpr int tile_steps = 16;
constexpr int most_states = TRINE_FEW_IIR_STATES;
constexpr int64_t lines_that_need_no_cut = 1 << 15;
constexpr int64_t most_chunks = 1 << 17;
constexpr int64_t shortest_chunk = 64;
constexpr int64_t group_size = 16;
constexpr int64_t largest_last_group = 64;

/// Padded with zeros to an order that is known when it is compiled, so that the states stay in registers.
template <int order>
struct Sections {
  static constexpr int room = order == 2 ? most_states / 2 : 1;
  double b[room][order + 1];
  double a[room][order + 1];
};

template <class T>
struct Pass {
  trine_iir_sizes sizes;
  int64_t chunk;
  int64_t chunks;
  const T* values;
  const double* starts;  ///< (lines, chunks, states), or null for zeros.
  T* results;            ///< Null in the pass that only finds the end states.
  double* ends;          ///< Of every chunk in that pass, and otherwise of every line; or null.
};

/// The next samples of a warp's chunks. Contiguous lines pass through it, so that memory is used in runs.
template <class T>
struct Staging {
  T samples[warp][tile_steps + 1];
  int64_t offsets[warp];
  int counts[warp];
};

template <int order, class T>
__device__ __forceinline__ void filter_tile(const Sections<order>& sections, int used, int count,
                                            double (&state)[Sections<order>::room][order],
                                            T (&samples)[tile_steps]) {
#pragma unroll
  for (int s = 0; s < Sections<order>::room; ++s) {
    if (s >= used) break;
#pragma unroll
    for (int i = 0; i < tile_steps; ++i) {
      if (i >= count) break;
      const double x = samples[i];
      const double y = fma(x, sections.b[s][0], state[s][0]);
#pragma unroll
      for (int k = 1; k <= order; ++k)
        state[s][k - 1] =
            fma(y, -sections.a[s][k], fma(x, sections.b[s][k], k < order ? state[s][k % order] : 0));
      samples[i] = y;
    }
  }
}

template <class T, int order>
__global__ void __launch_bounds__(block) filter_chunks(const Pass<T> pass, const Sections<order> sections) {
  __shared__ Staging<T> all_staging[block / warp];
  Staging<T>& staging = all_staging[threadIdx.x / warp];
  const int lane = threadIdx.x % warp;
  const int step = lane % tile_steps;
  const auto [outer, length, inner, used, true_order, unused] = pass.sizes;
  const int64_t tasks = outer * pass.chunks * inner;

  for (int64_t task = first_item(); task - lane < tasks; task += item_step()) {
    const int64_t slab = task / inner / pass.chunks;
    const int64_t chunk = task / inner % pass.chunks;
    const int64_t line = slab * inner + task % inner;
    const int64_t own_states = (line * pass.chunks + chunk) * used * true_order;
    int64_t offset = (slab * length + chunk * pass.chunk) * inner + task % inner;
    const int64_t own_length = task < tasks ? min(pass.chunk, length - chunk * pass.chunk) : 0;

    double state[Sections<order>::room][order];
#pragma unroll
    for (int k = 0; k < Sections<order>::room * order; ++k) {
      const bool given = pass.starts != nullptr && task < tasks && k < used * true_order;
      state[k / order][k % order] = given ? pass.starts[own_states + k] : 0;
    }

    for (int64_t done = 0; done < pass.chunk; done += tile_steps, offset += tile_steps * inner) {
      const int count = static_cast<int>(max(min(own_length - done, int64_t{tile_steps}), int64_t{0}));
      double samples[tile_steps];
      if (inner == 1) {
        staging.offsets[lane] = offset;
        staging.counts[lane] = count;
        __syncwarp();
        T loaded[tile_steps];
#pragma unroll
        for (int i = 0; i < tile_steps; ++i) {
          const int row = i * (warp / tile_steps) + lane / tile_steps;
          loaded[i] = step < staging.counts[row] ? pass.values[staging.offsets[row] + step] : 0;
        }
#pragma unroll
        for (int i = 0; i < tile_steps; ++i)
          staging.samples[i * (warp / tile_steps) + lane / tile_steps][step] = loaded[i];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < tile_steps; ++i) samples[i] = staging.samples[lane][i];
      } else {
#pragma unroll
        for (int i = 0; i < tile_steps; ++i) samples[i] = i < count ? pass.values[offset + i * inner] : 0;
      }

      // With a constant count there are no branches between the samples. Longer sections have work enough.
      if (order == 2 && count == tile_steps) {
        filter_tile(sections, used, tile_steps, state, samples);
      } else {
        filter_tile(sections, used, count, state, samples);
      }

      if (pass.results == nullptr) continue;
      if (inner == 1) {
#pragma unroll
        for (int i = 0; i < tile_steps; ++i) staging.samples[lane][i] = static_cast<T>(samples[i]);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < tile_steps; ++i) {
          const int row = i * (warp / tile_steps) + lane / tile_steps;
          if (step < staging.counts[row])
            pass.results[staging.offsets[row] + step] = staging.samples[row][step];
        }
        __syncwarp();
      } else {
#pragma unroll
        for (int i = 0; i < tile_steps; ++i) {
          if (i < count) pass.results[offset + i * inner] = static_cast<T>(samples[i]);
        }
      }
    }

    if (pass.ends == nullptr || task >= tasks || (pass.results != nullptr && chunk + 1 < pass.chunks))
      continue;
    double* ends = pass.ends + (pass.results == nullptr ? own_states : line * used * true_order);
#pragma unroll
    for (int k = 0; k < Sections<order>::room * order; ++k) {
      if (k < used * true_order) ends[k] = state[k / order][k % order];
    }
  }
}

struct Carry {
  int64_t lines;
  int states;
  const Precise* transition;  ///< Over one member.
  double* members;            ///< (lines, count, states)
  int64_t count;
  int64_t group;
  int64_t groups;
};

/// A warp takes each group, and two threads each of its states, with half the terms each. Given `ends`, it
/// finds the group's end state from zero. Otherwise it replaces the members' end states by their first, from
/// the group's own `starts`.
template <int terms>
__global__ void __launch_bounds__(block) carry_states(const Carry carry, const double* starts, double* ends) {
  static_assert(2 * most_states == warp);
  const int row = threadIdx.x % most_states;
  const int first_term = threadIdx.x % warp / most_states * terms;
  const bool active = row < carry.states;
  const bool leads = active && first_term == 0;
  Precise factors[terms];
#pragma unroll
  for (int k = 0; k < terms; ++k) {
    const int column = first_term + k;
    factors[k] = active && column < carry.states ? carry.transition[row * carry.states + column] : Precise{};
  }

  for (int64_t task = first_item() / warp; task < carry.lines * carry.groups; task += item_step() / warp) {
    const int64_t first = task % carry.groups * carry.group;
    const auto count = static_cast<int>(min(carry.group, carry.count - first));
    double* member = carry.members + (task / carry.groups * carry.count + first) * carry.states + row;
    double state = leads && starts != nullptr ? starts[task * carry.states + row] : 0;
    double next_end = leads ? *member : 0;
    for (int i = 0; i < count; ++i, member += carry.states) {
      Precise sum{next_end};
      if (leads && i + 1 < count) next_end = member[carry.states];
      if (leads && ends == nullptr) *member = state;
#pragma unroll
      for (int k = 0; k < terms; ++k)
        sum = plugin::add_product(sum, factors[k], __shfl_sync(~0U, state, first_term + k));
      // Where the high parts nearly cancel, their sum is exact.
      state = (sum.high + __shfl_xor_sync(~0U, sum.high, most_states)) +
              (sum.low + __shfl_xor_sync(~0U, sum.low, most_states));
    }
    if (leads && ends != nullptr) ends[task * carry.states + row] = state;
  }
}

/// The kernel with the fewest terms that cover the states. Their number is a constant so that no branch parts
/// them.
template <int terms = 1>
auto carrier_for(int states) {
  if constexpr (2 * terms < most_states) {
    if (2 * terms < states) return carrier_for<terms + 1>(states);
  }
  return &carry_states<terms>;
}

/// Turns the end states of `count` members of each line into their first states.
void join(const Device& device, int64_t lines, int states, const Precise* transitions, double* members,
          int64_t count, const double* first_states) {
  const int64_t group = count > largest_last_group ? group_size : count;
  const Carry carry{lines, states, transitions, members, count, group, (count + group - 1) / group};
  const auto run = [&](const double* starts, double* ends) {
    launch_over<block>(device, lines * carry.groups * warp, carrier_for(states), carry, starts, ends);
  };
  if (carry.groups == 1) return run(first_states, nullptr);
  const DeviceBlock workspace = device.workspace(lines * carry.groups * states * sizeof(double));
  auto* groups = static_cast<double*>(workspace.get());
  run(nullptr, groups);
  join(device, lines, states, transitions + states * states, groups, carry.groups, first_states);
  run(groups, nullptr);
}

/// The transitions over a chunk, a group of them, and so on. None if the lines cannot be cut.
std::vector<Precise> transitions_for(const trine_iir_sizes& sizes, int64_t chunk, int64_t chunks) {
  plugin::Transition transition(sizes);
  std::vector<Precise> all;
  for (int64_t factor = chunk; transition.lengthen(factor); factor = group_size) {
    all.insert(all.end(), transition.entries().begin(), transition.entries().end());
    if (chunks <= largest_last_group) return all;
    chunks = (chunks + group_size - 1) / group_size;
  }
  return {};
}

/// They take the host longer than a short pass takes the GPU, and one filter is often run on block after
/// block.
std::vector<Precise> remembered_transitions(const trine_iir_sizes& sizes, int64_t chunk, int64_t chunks) {
  struct Last {
    std::mutex mutex;
    std::vector<double> key;
    std::vector<Precise> transitions;
  };
  static Last& last = *new Last;  // Never destroyed: a filter may run during the exit.
  std::vector<double> key(sizes.coefficients, sizes.coefficients + 2 * sizes.sections * (sizes.order + 1));
  key.insert(key.end(), {1.0 * sizes.order, 1.0 * chunk, 1.0 * chunks});
  const std::lock_guard lock(last.mutex);
  if (key != last.key) {
    last.transitions = transitions_for(sizes, chunk, chunks);
    last.key = std::move(key);
  }
  return last.transitions;
}

template <class T, int order>
void filter_lines(const Device& device, const trine_routine_call& call) {
  const trine_iir_sizes& sizes = call.iir;
  Sections<order> sections{};
  for (int s = 0; s < sizes.sections; ++s) {
    std::copy_n(sizes.coefficients + 2 * s * (sizes.order + 1), sizes.order + 1, sections.b[s]);
    std::copy_n(sizes.coefficients + (2 * s + 1) * (sizes.order + 1), sizes.order + 1, sections.a[s]);
  }
  const int64_t lines = sizes.outer * sizes.inner;
  const int states = sizes.sections * sizes.order;
  const auto* values = static_cast<const T*>(call.data[0]);
  const auto* first = static_cast<const double*>(call.data[1]);
  auto* results = static_cast<T*>(call.data[2]);
  auto* last = static_cast<double*>(call.data[3]);
  const auto run = [&](const Pass<T>& pass) {
    launch_over<block>(device, lines * pass.chunks, filter_chunks<T, order>, pass, sections);
  };

  int64_t chunk = shortest_chunk;
  while (lines * sizes.length / chunk > most_chunks) chunk *= 2;
  const int64_t chunks = (sizes.length + chunk - 1) / chunk;
  const auto run_uncut = [&] { run({sizes, sizes.length, 1, values, first, results, last}); };
  if (lines >= lines_that_need_no_cut || chunks < 4) return run_uncut();

  const DeviceBlock states_between = device.workspace(lines * chunks * states * sizeof(double));
  auto* between = static_cast<double*>(states_between.get());
  // This pass hides the time that new transitions take.
  run({sizes, chunk, chunks, values, nullptr, nullptr, between});
  const std::vector<Precise> transitions = remembered_transitions(sizes, chunk, chunks);
  if (transitions.empty()) return run_uncut();
  const DeviceBlock uploaded = device.workspace(transitions.size() * sizeof(Precise));
  device.start_upload(uploaded.get(), transitions.data(), transitions.size() * sizeof(Precise));
  join(device, lines, states, static_cast<const Precise*>(uploaded.get()), between, chunks, first);
  run({sizes, chunk, chunks, values, between, results, last});
}

template <class T>
void filter_by_order(const Device& device, const trine_routine_call& call) {
  if (call.iir.order <= 2) return filter_lines<T, 2>(device, call);
  if (call.iir.order <= 6) return filter_lines<T, 6>(device, call);
  filter_lines<T, most_states>(device, call);
}

}  // namespace

void iir(const Device& device, const trine_routine_call& call) {
  if (!plugin::has_few_real_states(call)) return filter_whole_lines(device, call);
  call.type == TRINE_TYPE_f32 ? filter_by_order<float>(device, call) : filter_by_order<double>(device, call);
}

}  // namespace trine::cuda
