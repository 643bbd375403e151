// The kernel that runs a sequence (see sequence.hpp). Its commands are too small to hide any latency, so
// unlike the main interpreter it gives each thread one point, and issues a point's loads together.
#include "backends/common/dispatch.hpp"
#include "backends/cuda/device/scatter.cuh"
#include "backends/cuda/device/schedules.cuh"
#include "backends/cuda/device/sequence.hpp"

namespace trine::cuda {

extern __shared__ __align__(16) u64 shared_words[];

template <class Record>
__device__ __forceinline__ Record record_at(unsigned first_word) {
  u64 words[words_of<Record>];
#pragma unroll
  for (unsigned i = 0; i < words_of<Record>; ++i) words[i] = shared_words[first_word + i];
  Record record;
  memcpy(&record, words, sizeof record);
  return record;
}

/// Where a thread finds its values and the command's accesses, and the point that it is at.
struct Point {
  unsigned slots;
  unsigned uniforms;
  unsigned accesses;
  int coordinates[sequence_rank];

  __device__ __forceinline__ void move_to(const CommandHeader& command, unsigned number) {
#pragma unroll
    for (int axis = sequence_rank - 1; axis > 0; --axis) {
      const unsigned outer = __umulhi(2 * number, command.reciprocals[axis - 1]);
      coordinates[axis] = static_cast<int>(number - outer * command.extents[axis - 1]);
      number = outer;
    }
    coordinates[0] = static_cast<int>(number);
  }

  __device__ __forceinline__ u64& slot(unsigned number) const { return shared_words[slots + number]; }
  __device__ __forceinline__ u64 value(unsigned place) const {
    return shared_words[place + (place < first_uniform ? slots : uniforms - first_uniform)];
  }
  __device__ __forceinline__ PointAccess access(unsigned number) const {
    return record_at<PointAccess>(accesses + number * words_of<PointAccess>);
  }

  __device__ __forceinline__ int offset(const PointAccess& access) const {
    int sum = 0;
#pragma unroll
    for (int axis = 0; axis < sequence_rank; ++axis) sum += coordinates[axis] * access.strides[axis];
    return sum;
  }

  template <class T>
  __device__ __forceinline__ T* address(const PointAccess& access, i64 further = 0) const {
    const int bytes = access.element_bytes;
    const u64 address = access.address + i64{offset(access)} * bytes + further * bytes;
    return static_cast<T*>(__cvta_global_to_generic(address));
  }
};

/// Any step but a branch.
__device__ __noinline__ u64 compute(const Point point, unsigned step_word, u64 a, u64 b) {
  const auto step = record_at<PointStep>(step_word);
  u64 result = 0;
  switch (step.opcode) {
    case TRINE_OP_variable: break;
    case TRINE_OP_read: return a;
    case TRINE_OP_assign: return b;
    case TRINE_OP_select: return from_bits<u8>(a) != 0 ? b : point.value(step.c);
    case TRINE_OP_position: return static_cast<u64>(i64{point.offset(point.access(step.target))});
    case TRINE_OP_gather:
      visit_size(step.type, [&]<class T>(Tag<T>) {
        result = *point.address<T>(point.access(step.target), from_bits<i64>(a));
      });
      break;
    case TRINE_OP_scatter:
      visit_type(step.type, [&]<class T>(Tag<T>) {
        T* component = point.address<T>(point.access(step.target), from_bits<i64>(a));
        result = to_bits(scatter(step.c, component, from_bits<T>(b)));
      });
      break;
    case TRINE_OP_fma: {
      const auto in_type = [&]<class T>(Tag<T>) -> u64 {
        return to_bits(scalar::fma(from_bits<T>(a), from_bits<T>(b), from_bits<T>(point.value(step.c))));
      };
      return step.type == TRINE_TYPE_f32 ? in_type(Tag<f32>{}) : in_type(Tag<f64>{});
    }
    case TRINE_OP_cast:
      visit_cast(step.type, step.input_type, [&]<class To, class From>(Tag<To>, Tag<From>) {
        result = to_bits(cast<To>(from_bits<From>(a)));
      });
      break;
    default:
      visit_arithmetic(step.opcode, step.input_type, [&]<class Operation, class T>(Operation, Tag<T>) {
        result = to_bits(Operation::apply(from_bits<T>(a), from_bits<T>(b)));
      });
  }
  return result;
}

/// What every step needs, in whole registers: unpacking a PointStep would take longer than its arithmetic.
struct StepHead {
  __device__ __forceinline__ explicit StepHead(unsigned word) {
    const PointStep& step = *reinterpret_cast<const PointStep*>(shared_words + word);
    shortcut = static_cast<unsigned>(step.shortcut);
    slot = step.slot;
    a = step.a;
    b = step.b;
  }

  __device__ __forceinline__ bool is(Shortcut other) const {
    return shortcut == static_cast<unsigned>(other);
  }
  __device__ __forceinline__ bool is_before(Shortcut other) const {
    return shortcut < static_cast<unsigned>(other);
  }

  unsigned shortcut;
  unsigned slot;
  unsigned a;
  unsigned b;
};

/// A jump takes longer than all three results do.
template <class T>
__device__ __forceinline__ u64 add_subtract_or_multiply(bool adds, bool subtracts, u64 a, u64 b) {
  const T sum = add(from_bits<T>(a), from_bits<T>(b));
  const T difference = subtract(from_bits<T>(a), from_bits<T>(b));
  const T product = multiply(from_bits<T>(a), from_bits<T>(b));
  return to_bits(adds ? sum : (subtracts ? difference : product));
}

/// Runs the steps from `word` on while they are of the first six shortcuts. A branch in this loop would
/// double its time.
__device__ __forceinline__ void run_arithmetic(const Point& point, StepHead& next, unsigned& word,
                                               unsigned end) {
  using enum Shortcut;
#pragma unroll 1
  while (word < end && next.is_before(divide_f64)) {
    const StepHead step = next;
    const u64 a = point.value(step.a);
    const u64 b = point.value(step.b);
    next = StepHead(++word);
    const u64 wide = add_subtract_or_multiply<f64>(step.is(add_f64), step.is(subtract_f64), a, b);
    const u64 narrow = add_subtract_or_multiply<f32>(step.is(add_f32), step.is(subtract_f32), a, b);
    point.slot(step.slot) = step.is_before(add_f32) ? wide : narrow;
  }
}

__device__ __forceinline__ void execute(const Point& point, unsigned steps, unsigned begin, unsigned end) {
  using enum Shortcut;
#pragma unroll 1
  for (unsigned word = steps + begin; word < steps + end; ++word) {
    StepHead step(word);
    run_arithmetic(point, step, word, steps + end);
    if (word == steps + end) break;
    const u64 a = point.value(step.a);
    const u64 b = point.value(step.b);
    u64& result = point.slot(step.slot);
    if (step.is(divide_f64)) {
      result = to_bits(divide(from_bits<f64>(a), from_bits<f64>(b)));
    } else if (step.is(none)) {
      result = compute(point, word, a, b);
    } else if (step.is(divide_f32)) {
      result = to_bits(divide(from_bits<f32>(a), from_bits<f32>(b)));
    } else if (!step.is(begin_if)) {
      result = step.is(widen) ? to_bits(cast<f64>(from_bits<f32>(a))) : to_bits(cast<f32>(from_bits<f64>(a)));
    } else if (from_bits<u8>(a) == 0) {
      word = steps + record_at<PointStep>(word).target - 1;
    }
  }
}

/// Makes the `count` loads from `first` on, and steps past them.
template <class T>
__device__ __forceinline__ void load(const Point& point, unsigned& first, unsigned count) {
  constexpr unsigned in_flight = 4;
  const unsigned end = first + count;
#pragma unroll 1
  for (; first < end; first = min(first + in_flight, end)) {
    T values[in_flight];
#pragma unroll
    for (unsigned i = 0; i < in_flight; ++i)
      values[i] = *point.address<T>(point.access(min(first + i, end - 1)));
#pragma unroll
    for (unsigned i = 0; i < in_flight; ++i) point.slot(min(first + i, end - 1)) = values[i];
  }
}

__device__ __forceinline__ void run_body(const Point& point, const CommandHeader& command) {
  unsigned loaded = 0;
  load<u64>(point, loaded, command.load_counts[0]);
  if (loaded < command.first_store) {
    load<u32>(point, loaded, command.load_counts[1]);
    load<u16>(point, loaded, command.load_counts[2]);
    load<u8>(point, loaded, command.load_counts[3]);
  }
  execute(point, command.steps, 0, command.body_end);
}

__device__ __forceinline__ void store(const Point& point, const CommandHeader& command) {
#pragma unroll 1
  for (unsigned number = 0; number < command.store_count; ++number) {
    const PointAccess access = point.access(command.first_store + number);
    const u64 bits = point.value(access.stored);
    void* component = point.address<void>(access);
    // Tests of single bits become predicates, where comparisons would become a chain of branches.
    const auto store_if = [&]<class T>(Tag<T>) {
      if ((access.component_bytes & sizeof(T)) != 0) *static_cast<T*>(component) = from_bits<T>(bits);
    };
    store_if(Tag<u64>{});
    store_if(Tag<u32>{});
    store_if(Tag<u16>{});
    store_if(Tag<u8>{});
  }
}

/// A Machine whose points have left their states in shared memory. The usual loop merges them, so the order
/// is the one that the command has alone.
template <bool adds_one_double>
struct Merger {
  using Index = int;
  static constexpr int width = standard_width;
  static constexpr int unroll = adds_one_double ? 2 : 1;
  static constexpr int most_members = adds_one_double ? 1 : most_accumulators;
  struct State {
    u64 members[most_members];
  };

  Point& point;
  const CommandHeader& command;
  const PointReduction& reduction;

  template <class Action>
  __device__ __forceinline__ void for_each_member(const Action& action) const {
#pragma unroll
    for (int i = 0; i < most_members; ++i) {
      if (i == 0 || i < reduction.member_count) action(i);
    }
  }

  __device__ __forceinline__ u64& stored_member(unsigned number, int member) const {
    return shared_words[most_sequence_words + member * command.kept * command.reduced + number];
  }

  __device__ __forceinline__ void evaluate(const Group<Index>& group, State* lanes) const {
    const int first = group.kept * command.reduced + group.reduced;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) {
      lanes[lane] = {};
      if (lane < group.count)
        for_each_member([&](int i) { lanes[lane].members[i] = stored_member(first + lane, i); });
    }
  }

  __device__ __forceinline__ State identity() const {
    State state{};
    for_each_member([&](int i) { state.members[i] = reduction.identities[i]; });
    return state;
  }

  __device__ __forceinline__ State combine(const State& left, const State& right) const {
    if constexpr (adds_one_double) {
      return {{to_bits(from_bits<f64>(left.members[0]) + from_bits<f64>(right.members[0]))}};
    } else {
      for_each_member([&](int i) {
        point.slot(2 * i) = left.members[i];
        point.slot(2 * i + 1) = right.members[i];
      });
      execute(point, command.steps, command.body_end, reduction.finish_begin);
      State total{};
      for_each_member([&](int i) { total.members[i] = point.value(reduction.combined[i]); });
      return total;
    }
  }

  __device__ __forceinline__ void finish(Index kept, const State& state) const {
    for_each_member([&](int i) { point.slot(2 * i) = state.members[i]; });
    point.move_to(command, kept * command.reduced);
    execute(point, command.steps, reduction.finish_begin, reduction.end);
    store(point, command);
  }

  __device__ __forceinline__ void merge() {
    const Geometry geometry{
        command.kept, command.reduced, 1, command.team, 1, nullptr, nullptr, nullptr, 0, 0};
    // A warp that has no row left goes on to the next command.
    const unsigned warp_begin = threadIdx.x / warp_threads * warp_threads;
    for (unsigned first = 0; first + warp_begin < command.kept * command.team; first += blockDim.x)
      reduce_tile_of_rows(*this, geometry, static_cast<Index>(first / block_threads), 0);
  }
};

template <bool adds_one_double>
constexpr bool merges_within_warps<Merger<adds_one_double>> = true;

__device__ __noinline__ void run_sequence(const uint4* parameter, unsigned words) {
  if (2 * threadIdx.x < words) reinterpret_cast<uint4*>(shared_words)[threadIdx.x] = parameter[threadIdx.x];
  __syncthreads();
  const auto header = record_at<SequenceHeader>(0);
  Point point{header.first_slot + threadIdx.x * header.slots_per_thread};
  auto next = record_at<CommandHeader>(words_of<SequenceHeader>);
#pragma unroll 1
  for (unsigned at = words_of<SequenceHeader>; at != 0;) {
    const CommandHeader command = next;
    point.uniforms = command.uniforms;
    point.accesses = at + words_of<CommandHeader>;
    at = command.next;
    next = record_at<CommandHeader>(at);
    const bool reduces = command.team != 0;
    // Read in place, so that maps do not pay for it.
    const auto& reduction = reinterpret_cast<const PointReduction*>(shared_words + command.steps)[-1];
    Merger<false> by_steps{point, command, reduction};
    if (command.waits) __syncthreads();
#pragma unroll 1
    for (unsigned number = (threadIdx.x - command.first_warp * warp_threads) & (blockDim.x - 1);
         number < command.kept * command.reduced; number += blockDim.x) {
      point.move_to(command, number);
      run_body(point, command);
      if (reduces) {
        by_steps.for_each_member(
            [&](int i) { by_steps.stored_member(number, i) = point.value(reduction.inputs[i]); });
      } else {
        store(point, command);
      }
    }
    if (!reduces) continue;
    __syncthreads();
    reduction.adds_one_double ? Merger<true>{point, command, reduction}.merge() : by_steps.merge();
  }
}

extern "C" __global__ void __launch_bounds__(most_sequence_threads, 1)
    trine_short_sequence(const __grid_constant__ Pack<uint4, short_sequence_words / 2> sequence) {
  run_sequence(sequence.items, short_sequence_words);
}

extern "C" __global__ void __launch_bounds__(most_sequence_threads, 1)
    trine_sequence(const __grid_constant__ Pack<uint4, most_sequence_words / 2> sequence) {
  run_sequence(sequence.items, most_sequence_words);
}

}  // namespace trine::cuda
