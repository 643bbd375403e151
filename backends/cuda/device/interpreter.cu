// The first tier: kernels, built ahead of time, that run any Program. One of them can run them all. The
// others each have one schedule, 32-bit indices, slots in shared memory, and members that combine one by one.
#include "backends/cuda/device/executor.cuh"
#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {

/// What the two Machines for schedules.cuh share.
template <class IndexType, int most_members, int lane_spacing>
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

  __device__ __forceinline__ State identity() const {
    State state;
#pragma unroll
    for (int i = 0; i < most_members; ++i) state.members[i] = code_.accumulators[i].identity;
    return state;
  }

  __device__ __forceinline__ void report() const { executor_.fault.report(launch_.arguments.geometry.fault); }

 protected:
  template <class Action>
  __device__ __forceinline__ void for_each_member(const Action& action) const {
#pragma unroll
    for (int i = 0; i < most_members; ++i) {
      if (i > 0 && i >= code_.accumulator_count) break;
      action(i);
    }
  }

  /// Calls `action(i, join)` for each member, with the function that combines its bits.
  template <class Action>
  __device__ __forceinline__ void for_each_join(const Action& action) const {
    for_each_member([&](int i) {
      const auto& member = code_.accumulators[i];
      if (member.combining == Combining::adding_doubles)
        return action(i, [](u64 a, u64 b) { return to_bits(from_bits<f64>(a) + from_bits<f64>(b)); });
      if (member.combining == Combining::adding_integers)
        return action(i, [](u64 a, u64 b) { return a + b; });
      action(i, [&](u64 a, u64 b) { return apply_to_bits(code_.combining_opcode, member.type, a, b); });
    });
  }

  __device__ __forceinline__ State combine_members(const State& left, const State& right) const {
    State total = left;
    for_each_join(
        [&](int i, const auto& join) { total.members[i] = join(left.members[i], right.members[i]); });
    return total;
  }

  const Interpretation& launch_;
  const Bytecode& code_;
  Slots slots_;
  Executor<Index, spacing> executor_;
};

class GeneralInterpreter : public Interpreter<i64, most_accumulators, 1> {
 public:
  using Interpreter::Interpreter;

  __device__ __forceinline__ void evaluate(const Group<Index>& group, State* lanes) {
    run(0, code_.combine_begin, group, nullptr);
    if (lanes == nullptr) return;
    for_each_member([&](int i) {
      const Register value = executor_.value_of(code_.accumulators[i].input);
#pragma unroll
      for (int lane = 0; lane < width; ++lane) lanes[lane].members[i] = value.lanes[lane];
    });
  }

  __device__ __forceinline__ State combine(const State& left, const State& right) {
    if (!code_.combines_by_steps) return combine_members(left, right);
    Register states[2 * most_accumulators];
    for_each_member([&](int i) {
      states[i].set([&](int) { return left.members[i]; });
      states[most_accumulators + i].set([&](int) { return right.members[i]; });
    });
    run(code_.combine_begin, code_.finish_begin, {0, 0, 0}, states);
    State total{};
    for_each_member(
        [&](int i) { total.members[i] = executor_.value_of(code_.accumulators[i].combined).lanes[0]; });
    return total;
  }

  __device__ __forceinline__ void finish(Index kept, const State& state) {
    Register states[most_accumulators];
    for_each_member([&](int i) { states[i].set([&](int) { return state.members[i]; }); });
    run(code_.finish_begin, code_.end, {kept, 0, 1}, states);
  }

 private:
  struct Outcome {
    Register result;
    Fault fault;
  };

  /// The loops have many calls of this. A group without points leaves the coordinates alone.
  static __device__ __noinline__ Outcome run_apart(const Interpretation& launch, Slots slots, int begin,
                                                   int end, Group<Index> group, const Register* states) {
    Executor<Index, spacing> executor(launch, slots);
    if (group.count > 0) executor.points.move_to(group);
    executor.run(begin, end, states);
    return {executor.result, executor.fault};
  }

  __device__ __forceinline__ void run(int begin, int end, const Group<Index>& group, const Register* states) {
    const Outcome outcome = run_apart(launch_, slots_, begin, end, group, states);
    executor_.result = outcome.result;
    if (outcome.fault.site != 0) executor_.fault = outcome.fault;
  }
};

/// A Machine that only merges one member of several results.
template <class Join, int results>
struct MemberMerger {
  using State = Pack<u64, results>;
  const Join& join;

  __device__ __forceinline__ State combine(State left, const State& right) const {
#pragma unroll
    for (int i = 0; i < results; ++i) left.items[i] = join(left.items[i], right.items[i]);
    return left;
  }
};

/// A thread has one result of a row, into which its lanes are combined in order, or a column's for each lane.
template <int most_members, int lane_spacing = 1>
class QuickInterpreter : public Interpreter<i32, most_members, lane_spacing> {
  using Base = Interpreter<i32, most_members, lane_spacing>;
  using Base::code_, Base::executor_;

 public:
  using Base::Base, Base::width;
  using typename Base::State;

  __device__ __forceinline__ void evaluate(const Group<i32>& group, State* /*lanes*/) {
    executor_.points.move_to(group);
    executor_.run(0, code_.combine_begin);
  }

  __device__ __forceinline__ State combine(const State& left, const State& right) const {
    return this->combine_members(left, right);
  }

  /// If the grid has several rows of blocks, each takes one step, and the last to do so combines them all.
  /// Returns whether this block has the totals.
  template <class GroupAt, int results>
  __device__ __forceinline__ bool take_steps(int start, int step, int end, const GroupAt& group_at,
                                             State (&totals)[results]) {
    const int helpers = static_cast<int>(gridDim.y);
    const auto staged = [&](int helper, int member) {
      const int state = (blockIdx.x * helpers + helper) * code_.accumulator_count + member;
      return code_.staged_states + state * (width * block_threads) + threadIdx.x;
    };
    const auto accumulate = [&](int i, const auto& join, const Register& value, int count) {
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        u64& total = totals[lane % results].members[i];
        if (results > 1 || lane < count) total = join(total, value.lanes[lane]);
      }
    };
#pragma unroll 1
    for (int point = start + blockIdx.y * step; point < end; point += helpers * step) {
      evaluate(group_at(point), nullptr);
      this->for_each_join([&](int i, const auto& join) {
        const Register value = executor_.value_of(code_.accumulators[i].input);
        if (helpers == 1) return accumulate(i, join, value, executor_.points.count());
#pragma unroll
        for (int lane = 0; lane < width; ++lane)
          staged(blockIdx.y, i)[lane * block_threads] = value.lanes[lane];
      });
    }
    if (helpers == 1) return true;
    const Geometry& geometry = this->launch_.arguments.geometry;
    if (!is_last_block(geometry.tickets + geometry.tiles + blockIdx.x, helpers)) return false;
    this->for_each_join([&](int i, const auto& join) {
#pragma unroll 1
      for (int first = 0; start + first * step < end; first += loads_in_flight) {
        Register values[loads_in_flight];
#pragma unroll
        for (int next = 0; next < loads_in_flight; ++next)
          values[next].set([&](int lane) {
            return __ldcg(staged(min(first + next, helpers - 1), i) + lane * block_threads);
          });
#pragma unroll
        for (int next = 0; next < loads_in_flight; ++next) {
          const int point = start + (first + next) * step;
          if (point < end) accumulate(i, join, values[next], group_at(point).count);
        }
      }
    });
    return true;
  }

  template <int results>
  __device__ __forceinline__ void merge_team(int team, int spacing, State (&states)[results]) const {
    this->for_each_join([&]<class Join>(int i, const Join& join) {
      MemberMerger<Join, results> merger{join};
      Pack<u64, results> members[1];
#pragma unroll
      for (int result = 0; result < results; ++result) members[0].items[result] = states[result].members[i];
      cuda::merge_team(merger, team, spacing, members);
#pragma unroll
      for (int result = 0; result < results; ++result) states[result].members[i] = members[0].items[result];
    });
  }

  template <int results>
  __device__ __forceinline__ void finish_all(int kept, int count, const State (&totals)[results]) {
    Register states[most_members];
    this->for_each_member(
        [&](int i) { states[i].set([&](int lane) { return totals[lane % results].members[i]; }); });
    executor_.points.move_to({kept, 0, count});
    executor_.run(code_.finish_begin, code_.end, states);
  }

 private:
  static constexpr int loads_in_flight = 3;
};

template <int most_members>
constexpr bool works_in_bulk<QuickInterpreter<most_members>> = true;

/// Reads the steps all at once, where a thread would miss the cache for one after another. The result is
/// true, but the compiler cannot know that, and so keeps the load.
__device__ __forceinline__ bool warm_cache(const Bytecode& code) {
  constexpr unsigned sector_bytes = 32;
  const unsigned offset = threadIdx.x * sector_bytes;
  return offset >= code.bytes ||
         (__ldg(reinterpret_cast<const u8*>(code.steps) + offset) & unknown_zero) == 0;
}

extern __shared__ u64 shared_slots[];

extern "C" __global__ void __launch_bounds__(block_threads, 2)
    trine_interpret(const __grid_constant__ Interpretation launch) {
  const auto& [code, arguments] = launch;
  u64* slots = shared_slots;
  if (code.spilled_slots != nullptr) {
    slots = static_cast<u64*>(code.spilled_slots) +
            size_t{blockIdx.x} * (code.value_slots + 2 * code.outer_axes) * (slot_bytes / sizeof(u64));
  }
  GeneralInterpreter interpreter(launch, slots);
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
  if (!warm_cache(launch.code)) return;
  QuickInterpreter<1, warp_threads> interpreter(launch, shared_slots);
  run_map(interpreter, launch.arguments.geometry);
  interpreter.report();
}

extern "C" __global__ void __launch_bounds__(block_threads, 3)
    trine_interpret_rows(const __grid_constant__ Interpretation launch) {
  if (!warm_cache(launch.code)) return;
  QuickInterpreter<most_accumulators> interpreter(launch, shared_slots);
  reduce_rows(interpreter, launch.arguments.geometry);
  interpreter.report();
}

extern "C" __global__ void __launch_bounds__(block_threads, 3)
    trine_interpret_columns(const __grid_constant__ Interpretation launch) {
  if (!warm_cache(launch.code)) return;
  QuickInterpreter<most_column_accumulators> interpreter(launch, shared_slots);
  reduce_columns(interpreter, launch.arguments.geometry);
  interpreter.report();
}

}  // namespace trine::cuda
