// Each lane of a vector filters one chunk of one line. transition.hpp says how the chunks are joined.
#include <algorithm>
#include <array>
#include <bit>

#include "backends/common/transition.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/openmp/simd.hpp"
#include "backends/openmp/vector/routines.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using Vector = Simd<double>::Vector;

constexpr int64_t lanes = Simd<double>::lanes;
constexpr int64_t tile_steps = 128;
// The cut depends on the sizes alone, so that the bits do not change with the threads.
constexpr int64_t lines_that_need_no_cut = 64;
constexpr int64_t most_chunks = 1024;
constexpr int64_t shortest_chunk = 1024;

template <class T>
struct Pass {
  const trine_iir_sizes& sizes;
  int64_t chunk;
  int64_t chunks;
  const T* values;
  const double* starts;  ///< (lines, chunks, states), or null for zeros.
  T* results;            ///< Null in the pass that only finds the end states.
  double* ends;          ///< As `starts`, which it may be; or null.
};

void filter_tile(Vector* tile, int64_t steps, Vector* state, const trine_iir_sizes& sizes) {
  const auto run = [&, b = sizes.coefficients, sections = sizes.sections](int order) {
    for (int64_t i = 0; i < steps; ++i) tile[i] = plugin::filter_sample(tile[i], state, b, sections, order);
  };
  sizes.order == 2 ? run(2) : run(sizes.order);
}

template <class T>
void filter_group(const Pass<T>& pass, int64_t first_task, int64_t tasks) {
  const int64_t inner = pass.sizes.inner;
  const int64_t states = int64_t{pass.sizes.sections} * pass.sizes.order;
  std::array<int64_t, lanes> offset{};
  std::array<int64_t, lanes> left{};
  Vector state[TRINE_FEW_IIR_STATES] = {};
  for (int64_t lane = 0; lane < tasks; ++lane) {
    const int64_t line = (first_task + lane) / pass.chunks;
    const int64_t start = (first_task + lane) % pass.chunks * pass.chunk;
    offset[lane] = (line / inner * pass.sizes.length + start) * inner + line % inner;
    left[lane] = std::min(pass.chunk, pass.sizes.length - start);
    for (int64_t k = 0; pass.starts != nullptr && k < states; ++k)
      state[k][lane] = pass.starts[(first_task + lane) * states + k];
  }
  Vector tile[tile_steps];
  for (int64_t running = tasks; running > 0;) {
    int64_t steps = tile_steps;
    for (const int64_t count : left) steps = count > 0 ? std::min(steps, count) : steps;
    if (running < lanes) std::fill_n(tile, steps, Vector{});
    for (int64_t lane = 0; lane < tasks; ++lane) {
      if (left[lane] == 0) continue;
      for (int64_t i = 0; i < steps; ++i) tile[i][lane] = pass.values[offset[lane] + i * inner];
    }
    filter_tile(tile, steps, state, pass.sizes);
    for (int64_t lane = 0; lane < tasks; ++lane) {
      if (left[lane] == 0) continue;
      for (int64_t i = 0; pass.results != nullptr && i < steps; ++i)
        pass.results[offset[lane] + i * inner] = static_cast<T>(tile[i][lane]);
      offset[lane] += steps * inner;
      if ((left[lane] -= steps) > 0) continue;
      --running;
      for (int64_t k = 0; k < states; ++k) {
        if (pass.ends != nullptr) pass.ends[(first_task + lane) * states + k] = state[k][lane];
        // Left to fade, it would turn subnormal and slow the other lanes.
        state[k][lane] = 0;
      }
    }
  }
}

template <class T>
void run_pass(const Pass<T>& pass, const cpu::Team& team) {
  const int64_t tasks = pass.sizes.outer * pass.sizes.inner * pass.chunks;
  const auto cost = static_cast<double>(pass.chunk * (lanes + pass.sizes.sections * pass.sizes.order));
  team.for_each_range((tasks + lanes - 1) / lanes, cost, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin * lanes; task < end * lanes; task += lanes)
      filter_group(pass, task, std::min(lanes, tasks - task));
  });
}

template <class T>
void filter_lines(const trine_routine_call& call, const cpu::Team& team) {
  const trine_iir_sizes& sizes = call.iir;
  const int64_t lines = sizes.outer * sizes.inner;
  const int64_t states = int64_t{sizes.sections} * sizes.order;
  const auto* values = static_cast<const T*>(call.data[0]);
  const auto* first = static_cast<const double*>(call.data[1]);
  auto* results = static_cast<T*>(call.data[2]);
  auto* last = static_cast<double*>(call.data[3]);

  const auto chunk = static_cast<int64_t>(
      std::bit_ceil<std::uint64_t>(std::max(lines * sizes.length / most_chunks, shortest_chunk)));
  const int64_t chunks = (sizes.length + chunk - 1) / chunk;
  plugin::Transition transition(sizes);
  if (lines >= lines_that_need_no_cut || chunks < 4 || !transition.lengthen(chunk))
    return run_pass<T>({sizes, sizes.length, 1, values, first, results, last}, team);

  const cpu::Scratch<double> between(lines * chunks * states);
  run_pass<T>({sizes, chunk, chunks, values, nullptr, nullptr, between.data()}, team);
  for (int64_t line = 0; line < lines; ++line) {
    std::array<double, TRINE_FEW_IIR_STATES> state{};
    if (first != nullptr) std::copy_n(first + line * states, states, state.begin());
    transition.carry(state.data(), &between[line * chunks * states], chunks);
  }
  run_pass<T>({sizes, chunk, chunks, values, between.data(), results, between.data()}, team);
  for (int64_t line = 0; last != nullptr && line < lines; ++line)
    std::copy_n(&between[((line + 1) * chunks - 1) * states], states, last + line * states);
}

}  // namespace

void iir(const trine_routine_call& call, const cpu::Team& team) {
  if (!plugin::has_few_real_states(call)) return cpu::filter_whole_lines(call, team);
  call.type == TRINE_TYPE_f32 ? filter_lines<float>(call, team) : filter_lines<double>(call, team);
}

}  // namespace trine::openmp
