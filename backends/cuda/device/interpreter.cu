// The first tier: kernels, built ahead of time, that run any Program.
// Values live in slots in shared memory, since registers cannot be indexed at run time.
#include "backends/common/dispatch.hpp"
#include "backends/cuda/device/bytecode.hpp"
#include "backends/cuda/device/scatter.cuh"
#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {
namespace {

constexpr int width = standard_width;
using Index = i64;

template <class T>
using Values = Pack<T, width>;

struct State {
  u64 members[most_accumulators];
};

/// One thread's slots. Each is 16 bytes, so an 8-byte type has two lanes in one slot and two in the next.
struct Slots {
  uint4* first;

  template <class T>
  __device__ __forceinline__ Values<T> get(unsigned slot) const {
    uint4 raw[sizeof(Word<T>) / 4];
#pragma unroll
    for (unsigned i = 0; i < sizeof(Word<T>) / 4; ++i) raw[i] = first[(slot + i) * block_threads];
    Word<T> bits[width];
    memcpy(bits, raw, sizeof raw);
    Values<T> values;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) values.items[lane] = from_bits<T>(bits[lane]);
    return values;
  }

  /// Sets each lane to `make(lane)`, after making them all.
  template <class Make>
  __device__ __forceinline__ void set(unsigned slot, const Make& make) const {
    decltype(to_bits(make(0))) bits[width];
#pragma unroll
    for (int lane = 0; lane < width; ++lane) bits[lane] = to_bits(make(lane));
    uint4 raw[sizeof bits / 16];
    memcpy(raw, bits, sizeof raw);
#pragma unroll
    for (unsigned i = 0; i < sizeof bits / 16; ++i) first[(slot + i) * block_threads] = raw[i];
  }

  template <class T>
  __device__ __forceinline__ Word<T>& lane(unsigned slot, int lane) const {
    constexpr int per_slot = 16 / sizeof(Word<T>);
    return reinterpret_cast<Word<T>*>(first + (slot + lane / per_slot) * block_threads)[lane % per_slot];
  }
};

template <class Operation, class T>
__device__ __forceinline__ void compute(const Slots& slots, const Step& step) {
  constexpr trine_opcode opcode = Operation::opcode;
  const unsigned second = Operation::arity == 2 ? step.b : step.a;
  constexpr bool is_short =
      sizeof(T) == 4 && (opcode == TRINE_OP_exp || opcode == TRINE_OP_log || opcode == TRINE_OP_erf);
  if constexpr ((opcode >= TRINE_OP_nextafter && !is_short) || opcode == TRINE_OP_floor_divide ||
                opcode == TRINE_OP_remainder || opcode == TRINE_OP_threefry) {
    // Four copies of each long function would only slow the build and crowd the instruction cache.
#pragma unroll 1
    for (int lane = 0; lane < width; ++lane) {
      slots.lane<T>(step.slot, lane) = to_bits(Operation::apply(from_bits<T>(slots.lane<T>(step.a, lane)),
                                                                from_bits<T>(slots.lane<T>(second, lane))));
    }
  } else {
    const Values<T> a = slots.get<T>(step.a);
    const Values<T> b = slots.get<T>(second);
    slots.set(step.slot, [&](int lane) { return Operation::apply(a.items[lane], b.items[lane]); });
  }
}

/// The commonest steps, without the three jumps that the others take to reach their code.
__device__ __forceinline__ bool compute_common(const Slots& slots, const Step& step) {
  if (step.type != TRINE_TYPE_f32) return false;
  if (step.opcode == TRINE_OP_multiply) return compute<operation::multiply, f32>(slots, step), true;
  if (step.opcode == TRINE_OP_add) return compute<operation::add, f32>(slots, step), true;
  if (step.opcode == TRINE_OP_subtract) return compute<operation::subtract, f32>(slots, step), true;
  return false;
}

class Interpreter {
 public:
  using Index = cuda::Index;
  using State = cuda::State;
  static constexpr int width = standard_width;
  static constexpr int spacing = Bytecode::spacing;
  static constexpr int unroll = 1;

  __device__ Interpreter(const Bytecode& code, const u64* words, uint4* slots)
      : code_(code), words_(words), slots_{slots} {}

  __device__ __forceinline__ void evaluate(const Group<Index>& group, State* lanes) {
    execute(0, code_.combine_begin, group);
    if (lanes == nullptr) return;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) lanes[lane] = read_state(false, lane);
  }

  __device__ __forceinline__ State identity() const {
    State state;
#pragma unroll
    for (int i = 0; i < most_accumulators; ++i) state.members[i] = code_.accumulators[i].identity;
    return state;
  }

  __device__ __forceinline__ State combine(const State& left, const State& right) {
    if (code_.combining != Combining::by_steps) {
      State total{};
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const u64 a = left.members[i];
        const u64 b = right.members[i];
        total.members[i] = code_.combining == Combining::adding_integers
                               ? a + b
                               : to_bits(from_bits<f64>(a) + from_bits<f64>(b));
      }
      return total;
    }
    states_[0] = left;
    states_[1] = right;
    execute(code_.combine_begin, code_.finish_begin, {0, 0, 1});
    return read_state(true, 0);
  }

  __device__ __forceinline__ void finish(Index kept, const State& state) {
    states_[0] = state;
    execute(code_.finish_begin, code_.end, {kept, 0, 1});
  }

  Fault fault;

 protected:
  __device__ __forceinline__ void map(const Group<Index>& group) {
    execute_inline<false>(0, code_.end, group);
  }

 private:
  __device__ __forceinline__ State read_state(bool combined, int lane) const {
    State state{};
#pragma unroll
    for (int i = 0; i < most_accumulators; ++i) {
      if (i >= code_.accumulator_count) break;
      const auto& member = code_.accumulators[i];
      const unsigned slot = combined ? member.combined : member.input;
      state.members[i] = member.wide ? slots_.lane<u64>(slot, lane) : slots_.lane<u32>(slot, lane);
    }
    return state;
  }

  /// A reduction's loops have many calls of this.
  __device__ __noinline__ void execute(int begin, int end, const Group<Index> group) {
    execute_inline<true>(begin, end, group);
  }

  template <bool may_reduce>
  __device__ __forceinline__ void execute_inline(int begin, int end, const Group<Index>& group) {
    const Slots slots = slots_;
    const Step* steps = code_.steps;
    unsigned active =
        (1U << group.count) - 1;  // A bit for each lane. A region's slot keeps those from before.
    for (int place = begin; place < end; ++place) {
      const Step step = reinterpret<Step>(__ldg(reinterpret_cast<const uint4*>(steps + place)));
      if (compute_common(slots, step)) continue;
      switch (step.opcode) {
        case TRINE_OP_constant: fill(slots, step, step.a | u64{step.b} << 32U); break;
        case TRINE_OP_scalar: fill(slots, step, words_[code_.scalars_begin + step.a]); break;
        case TRINE_OP_accumulator:
        case TRINE_OP_incoming:
          if constexpr (may_reduce)
            fill(slots, step, states_[step.opcode == TRINE_OP_incoming].members[step.a]);
          break;
        case TRINE_OP_load:
        case TRINE_OP_position:
        case TRINE_OP_gather:
        case store_opcode: access_operand(slots, step, group, active); break;
        case TRINE_OP_scatter: scatter_lanes(slots, step, group, active); break;
        case TRINE_OP_check_index: check_index(slots, step, active); break;
        case TRINE_OP_require:
          if (!require(slots, step, active)) return;
          break;
        case TRINE_OP_select:
          select(slots, step.type, step.slot, truths(slots, step.a), step.b, step.c);
          break;
        case TRINE_OP_fma:
          step.type == TRINE_TYPE_f32 ? multiply_add<f32>(slots, step) : multiply_add<f64>(slots, step);
          break;
        case TRINE_OP_variable: fill(slots, step, 0); break;
        case TRINE_OP_read: select(slots, step.type, step.slot, 0, step.a, step.a); break;
        case TRINE_OP_assign: select(slots, step.type, step.a, active, step.b, step.a); break;
        case TRINE_OP_begin_loop: slots.lane<u32>(step.slot, 0) = active; break;
        case TRINE_OP_begin_if:
        case TRINE_OP_loop_while: {
          const unsigned staying = active & truths(slots, step.a);
          if (step.opcode == TRINE_OP_begin_if) slots.lane<u32>(step.slot, 0) = active;
          active = staying;
          if (active == 0) place = static_cast<int>(step.b) - 1;
          break;
        }
        case TRINE_OP_end:
          if (active != 0 && step.c == TRINE_OP_begin_loop) {
            place = static_cast<int>(step.b);
          } else {
            active = slots.lane<u32>(step.a, 0);
          }
          break;
        case TRINE_OP_cast:
          visit_cast(step.type, step.input_type, [&]<class To, class From>(Tag<To>, Tag<From>) {
            const Values<From> values = slots.get<From>(step.a);
            slots.set(step.slot, [&](int lane) { return cast<To>(values.items[lane]); });
          });
          break;
        default:
          visit_arithmetic(step.opcode, step.input_type, [&]<class Operation, class T>(Operation, Tag<T>) {
            compute<Operation, T>(slots, step);
          });
      }
    }
  }

  static __device__ __forceinline__ void fill(const Slots& slots, const Step& step, u64 bits) {
    visit_size(step.type,
               [&]<class T>(Tag<T>) { slots.set(step.slot, [&](int) { return static_cast<T>(bits); }); });
  }

  static __device__ __forceinline__ bool has(unsigned lanes, int lane) { return (lanes >> lane & 1U) != 0; }

  static __device__ __forceinline__ unsigned truths(const Slots& slots, unsigned slot) {
    const Values<u8> condition = slots.get<u8>(slot);
    unsigned lanes = 0;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) lanes |= (condition.items[lane] != 0 ? 1U : 0U) << lane;
    return lanes;
  }

  static __device__ __forceinline__ void select(const Slots& slots, unsigned type, unsigned result,
                                                unsigned lanes, unsigned if_true, unsigned if_false) {
    visit_size(type, [&]<class T>(Tag<T>) {
      const Values<T> first = slots.get<T>(if_true);
      const Values<T> second = slots.get<T>(if_false);
      slots.set(result, [&](int lane) { return has(lanes, lane) ? first.items[lane] : second.items[lane]; });
    });
  }

  template <class T>
  static __device__ __forceinline__ void multiply_add(const Slots& slots, const Step& step) {
    const Values<T> a = slots.get<T>(step.a);
    const Values<T> b = slots.get<T>(step.b);
    const Values<T> c = slots.get<T>(step.c);
    slots.set(step.slot, [&](int lane) { return scalar::fma(a.items[lane], b.items[lane], c.items[lane]); });
  }

  __device__ __forceinline__ void check_index(const Slots& slots, const Step& step, unsigned active) {
    const Values<i64> index = slots.get<i64>(step.a);
    const Values<i64> extent = slots.get<i64>(step.b);
    slots.set(step.slot, [&](int lane) -> i64 {
      if (!has(active, lane)) return 0;
      return step.input_type == TRINE_TYPE_i64
                 ? fault.check(index.items[lane], extent.items[lane], step.c)
                 : fault.check(static_cast<u64>(index.items[lane]), extent.items[lane], step.c);
    });
  }

  __device__ __forceinline__ bool require(const Slots& slots, const Step& step, unsigned active) {
    const unsigned failed = active & ~truths(slots, step.a);
    if (failed == 0) return true;
    visit_type(step.input_type, [&]<class T>(Tag<T>) {
      fault.fail(step.c, from_bits<T>(slots.lane<T>(step.b, __ffs(static_cast<int>(failed)) - 1)));
    });
    return false;
  }

  __device__ __forceinline__ void access_operand(const Slots& slots, const Step& step,
                                                 const Group<Index>& group, unsigned active) const {
    const Operand<Index, Bytecode> operand(code_, words_, static_cast<int>(step.b));
    Values<Index> places = operand.offsets<width>(group);
    if (step.opcode == TRINE_OP_position)
      return slots.set(step.slot, [&](int lane) { return places.items[lane]; });
    if (step.opcode == TRINE_OP_gather) {
      const Values<i64> extra = slots.get<i64>(step.a);
#pragma unroll
      for (int lane = 0; lane < width; ++lane)
        places.items[lane] += has(active, lane) ? extra.items[lane] : 0;
    }
    const bool packed = static_cast<Access>(step.access) == Access::packed && group.count == width;
    visit_size(step.type, [&]<class T>(Tag<T>) {
      T* data = operand.data<T>();
      if (step.opcode == store_opcode) {
        store(slots, step, data, places, packed, group.count);
      } else if (packed) {
        const Values<T> values = *reinterpret_cast<const Values<T>*>(data + places.items[0]);
        slots.set(step.slot, [&](int lane) { return values.items[lane]; });
      } else {
        slots.set(step.slot, [&](int lane) { return data[places.items[lane] * step.components + step.c]; });
      }
    });
  }

  __device__ __forceinline__ void scatter_lanes(const Slots& slots, const Step& step,
                                                const Group<Index>& group, unsigned active) const {
    const Operand<Index, Bytecode> operand(code_, words_, TRINE_TARGET_OPERAND(step.c));
#pragma unroll 1
    for (int lane = 0; lane < width; ++lane) {
      if (!has(active, lane)) continue;
      const Index place = (code_.along_reduced ? operand.offset(group.kept, group.reduced + lane)
                                               : operand.offset(group.kept + lane, group.reduced)) +
                          static_cast<Index>(slots.lane<i64>(step.a, lane));
      visit_type(step.type, [&]<class T>(Tag<T>) {
        T* component = operand.data<T>() + place * step.components + TRINE_TARGET_COMPONENT(step.c);
        slots.lane<T>(step.slot, lane) = to_bits(
            scatter(TRINE_TARGET_UPDATE(step.c), component, from_bits<T>(slots.lane<T>(step.b, lane))));
      });
    }
  }

  template <class T>
  static __device__ __forceinline__ void store(const Slots& slots, const Step& step, T* data,
                                               const Values<Index>& places, bool packed, int count) {
    const Values<T> values = slots.get<T>(step.a);
    if (packed) {
      *reinterpret_cast<Values<T>*>(data + places.items[0]) = values;
      return;
    }
#pragma unroll
    for (int lane = 0; lane < width; ++lane) {
      if (lane < count) data[places.items[lane] * step.components + step.c] = values.items[lane];
    }
  }

  const Bytecode& code_;
  const u64* words_;
  Slots slots_;
  State states_[2];
};

/// Makes no call, so its members stay in registers.
struct MapInterpreter : Interpreter {
  using Interpreter::Interpreter;
  __device__ __forceinline__ void evaluate(const Group<Index>& group, State* /*lanes*/) { map(group); }
};

}  // namespace

extern "C" __global__ void __launch_bounds__(block_threads, 2)
    trine_interpret(const __grid_constant__ Interpretation parameter) {
  const auto& [code, arguments] = parameter;
  extern __shared__ uint4 shared_slots[];
  uint4* slots = shared_slots;
  if (code.spilled_slots != nullptr) {
    slots = static_cast<uint4*>(code.spilled_slots) + size_t{blockIdx.x} * code.slot_count * block_threads;
  }
  Interpreter interpreter(code, arguments.words, slots + threadIdx.x);
  switch (code.schedule) {
    case Schedule::grid:
    case Schedule::map: run_map(interpreter, arguments.geometry); break;
    case Schedule::rows: reduce_rows(interpreter, arguments.geometry); break;
    case Schedule::columns: reduce_columns(interpreter, arguments.geometry); break;
  }
  interpreter.fault.report(arguments.geometry.fault);
}

/// For maps whose slots are in shared memory. It needs half the registers, and is twice as quick.
extern "C" __global__ void __launch_bounds__(block_threads, 4)
    trine_interpret_map(const __grid_constant__ Interpretation parameter) {
  const auto& [code, arguments] = parameter;
  extern __shared__ uint4 shared_slots[];
  MapInterpreter interpreter(code, arguments.words, shared_slots + threadIdx.x);
  run_map(interpreter, arguments.geometry);
  interpreter.fault.report(arguments.geometry.fault);
}

}  // namespace trine::cuda
