// The first tier: kernels, built ahead of time, that run any Program. One of them can run them all. The
// others each have one schedule, 32-bit indices, slots in shared memory, and no call between a loop and its
// body.
#include "backends/cuda/device/executor.cuh"
#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {

struct Outcome {
  Register result;
  Fault fault;
};

/// A reduction's loops have many calls of this. A group without points leaves the coordinates alone.
template <class Index>
__device__ __noinline__ Outcome run_section(const Interpretation& launch, Slots slots, int begin, int end,
                                            Group<Index> group, const u64* states) {
  Executor<Index, 1> executor(launch, slots);
  if (group.count > 0) executor.points.move_to(group);
  executor.run(begin, end, states);
  return {executor.result, executor.fault};
}

/// The Machine of schedules.cuh.
template <class IndexType, int most_members, int lane_spacing = 1>
class Interpreter {
 public:
  using Index = IndexType;
  struct State {
    u64 members[most_members];
  };
  static constexpr int width = standard_width;
  static constexpr int spacing = lane_spacing;
  static constexpr int unroll = 1;

  __device__ __forceinline__ Interpreter(const Interpretation& launch, u64* block_slots)
      : launch_(launch), code_(launch.code), slots_{block_slots + threadIdx.x}, executor_(launch, slots_) {}

  __device__ __forceinline__ void evaluate(const Group<Index>& group, State* lanes) {
    if constexpr (sizeof(Index) == 8) {
      const Outcome outcome = run_section(launch_, slots_, 0, code_.combine_begin, group, nullptr);
      executor_.result = outcome.result;
      if (outcome.fault.site != 0) executor_.fault = outcome.fault;
    } else {
      executor_.points.move_to(group);
      executor_.run(0, code_.combine_begin);
    }
    if (lanes == nullptr) return;
#pragma unroll
    for (int i = 0; i < most_members; ++i) {
      if (!has_member(i)) break;
      const Register value = executor_.value_of(code_.accumulators[i].input);
#pragma unroll
      for (int lane = 0; lane < width; ++lane) lanes[lane].members[i] = value.lanes[lane];
    }
  }

  __device__ __forceinline__ State identity() const {
    State state;
#pragma unroll
    for (int i = 0; i < most_members; ++i) state.members[i] = code_.accumulators[i].identity;
    return state;
  }

  __device__ __forceinline__ State combine(const State& left, const State& right) {
    if (sizeof(Index) == 8 && code_.combines_by_steps) return combine_by_steps(left, right);
    State total = left;
#pragma unroll
    for (int i = 0; i < most_members; ++i) {
      if (!has_member(i)) break;
      visit_combining(i,
                      [&](const auto& join) { total.members[i] = join(left.members[i], right.members[i]); });
    }
    return total;
  }

  /// One member at a time, so that the lanes' states need no registers, and share one choice of operation.
  template <int results>
  __device__ __forceinline__ void accumulate(const Group<Index>& group, State (&totals)[results]) {
    evaluate(group, nullptr);
#pragma unroll
    for (int i = 0; i < most_members; ++i) {
      if (!has_member(i)) break;
      const Register value = executor_.value_of(code_.accumulators[i].input);
      visit_combining(i, [&](const auto& join) {
#pragma unroll
        for (int lane = 0; lane < width; ++lane) {
          u64& total = totals[lane % results].members[i];
          if (results > 1 || lane < group.count) total = join(total, value.lanes[lane]);
        }
      });
    }
  }

  __device__ __forceinline__ void finish(Index kept, const State& state) {
    const State copy = state;  // Only this needs an address.
    run_section<Index>(launch_, slots_, code_.finish_begin, code_.end, {kept, 0, 1}, copy.members);
    executor_.points.forget();
  }

  __device__ __forceinline__ void report() const { executor_.fault.report(launch_.arguments.geometry.fault); }

 private:
  __device__ __forceinline__ bool has_member(int i) const { return i == 0 || i < code_.accumulator_count; }

  /// Calls `visit` with the function that combines the bits of member i.
  template <class Visit>
  __device__ __forceinline__ void visit_combining(int i, const Visit& visit) const {
    const auto& member = code_.accumulators[i];
    if (member.combining == Combining::adding_doubles)
      return visit([](u64 a, u64 b) { return to_bits(from_bits<f64>(a) + from_bits<f64>(b)); });
    if (member.combining == Combining::adding_integers) return visit([](u64 a, u64 b) { return a + b; });
    visit([&](u64 a, u64 b) { return apply_to_bits(code_.combining_opcode, member.type, a, b); });
  }

  __device__ __forceinline__ State combine_by_steps(const State& left, const State& right) {
    u64 states[2 * most_accumulators];
    memcpy(states, &left, sizeof left);
    memcpy(states + most_accumulators, &right, sizeof right);
    executor_.result =
        run_section<Index>(launch_, slots_, code_.combine_begin, code_.finish_begin, {0, 0, 0}, states)
            .result;
    State total{};
#pragma unroll
    for (int i = 0; i < most_members; ++i) {
      if (!has_member(i)) break;
      total.members[i] = executor_.value_of(code_.accumulators[i].combined).lanes[0];
    }
    return total;
  }

  const Interpretation& launch_;
  const Bytecode& code_;
  Slots slots_;
  Executor<Index, spacing> executor_;
};

template <int most_members>
constexpr bool accumulates_itself<Interpreter<i32, most_members>> = true;

extern __shared__ u64 shared_slots[];

extern "C" __global__ void __launch_bounds__(block_threads, 2)
    trine_interpret(const __grid_constant__ Interpretation launch) {
  const auto& [code, arguments] = launch;
  u64* slots = shared_slots;
  if (code.spilled_slots != nullptr) {
    slots = static_cast<u64*>(code.spilled_slots) +
            size_t{blockIdx.x} * (code.value_slots + 2 * code.outer_axes) * (slot_bytes / sizeof(u64));
  }
  Interpreter<i64, most_accumulators> interpreter(launch, slots);
  switch (code.schedule) {
    case Schedule::grid:
    case Schedule::map: run_map(interpreter, arguments.geometry); break;
    case Schedule::rows: reduce_rows(interpreter, arguments.geometry); break;
    case Schedule::columns: reduce_columns(interpreter, arguments.geometry); break;
  }
  interpreter.report();
}

/// A thread's points lie a warp apart, so that a warp's accesses are whole cache lines at any alignment.
extern "C" __global__ void __launch_bounds__(block_threads, 4)
    trine_interpret_map(const __grid_constant__ Interpretation launch) {
  Interpreter<i32, 1, warp_threads> interpreter(launch, shared_slots);
  run_map(interpreter, launch.arguments.geometry);
  interpreter.report();
}

extern "C" __global__ void __launch_bounds__(block_threads, 3)
    trine_interpret_rows(const __grid_constant__ Interpretation launch) {
  Interpreter<i32, most_accumulators> interpreter(launch, shared_slots);
  reduce_rows(interpreter, launch.arguments.geometry);
  interpreter.report();
}

extern "C" __global__ void __launch_bounds__(block_threads, 3)
    trine_interpret_columns(const __grid_constant__ Interpretation launch) {
  Interpreter<i32, most_column_accumulators> interpreter(launch, shared_slots);
  reduce_columns(interpreter, launch.arguments.geometry);
  interpreter.report();
}

}  // namespace trine::cuda
