// Runs the interpreter's steps for one thread's group of points.
#pragma once

#include "backends/common/dispatch.hpp"
#include "backends/cuda/device/points.cuh"
#include "backends/cuda/device/scatter.cuh"

namespace trine::cuda {

static __device__ __noinline__ u64 apply_to_bits(unsigned opcode, unsigned type, u64 a, u64 b) {
  u64 result = 0;
  visit_arithmetic(opcode, type, [&]<class Operation, class T>(Operation, Tag<T>) {
    result = to_bits(Operation::apply(from_bits<T>(a), from_bits<T>(b)));
  });
  return result;
}

static __device__ __noinline__ u64 scatter_bits(unsigned update, unsigned type, char* address, u64 bits) {
  __builtin_assume(__isGlobal(address));
  u64 old = 0;
  visit_type(type, [&]<class T>(Tag<T>) {
    old = to_bits(scatter(update, reinterpret_cast<T*>(address), from_bits<T>(bits)));
  });
  return old;
}

template <class Index, int spacing>
class Executor {
 public:
  __device__ __forceinline__ Executor(const Interpretation& launch, Slots slots)
      : points(launch, slots), code_(launch.code), words_(launch.arguments.words), slots_(slots) {}

  /// `states` are the members of a reduction's accumulator, and then those of the incoming state.
  __device__ __forceinline__ void run(int begin, int end, const Register* states = nullptr) {
    // A bit for each lane. A region's slot keeps those from before it.
    unsigned active = (1U << points.count()) - 1;
    Register& x = result;
    for (int place = begin; place < end;) {
      const Step step = reinterpret<Step>(__ldg(reinterpret_cast<const uint4*>(code_.steps) + place++));
      Register y = x;
      fetch<true>(step.first, x);
      fetch<true>(step.second, y);
      switch (step.action) {
        case store_action: points.store(step.third, x); break;
        case TRINE_OP_accumulator:
        case TRINE_OP_incoming:
          if (states != nullptr)
            x = states[(step.action == TRINE_OP_incoming ? most_accumulators : 0) + step.number];
          break;
        case TRINE_OP_position:
        case TRINE_OP_gather:
        case TRINE_OP_scatter: reach(step, active, x, y); break;
        case TRINE_OP_check_index: check_index(step, active, x, y); break;
        case TRINE_OP_require:
          if (!require(step, active & ~x.truths(), y)) return;
          break;
        case TRINE_OP_select: select(step, x, y); break;
        case TRINE_OP_fma:
          step.is_wide ? multiply_add<f64>(step, x, y) : multiply_add<f32>(step, x, y);
          break;
        case TRINE_OP_assign: x.take(active, y); break;
        case TRINE_OP_begin_loop: x.lanes[0] = active; break;
        case TRINE_OP_begin_if:
        case TRINE_OP_loop_while: {
          const unsigned staying = active & x.truths();
          x.lanes[0] = active;
          active = staying;
          if (active == 0) place = static_cast<int>(step.number);
          break;
        }
        case TRINE_OP_end:
        case repeat_action:
          if (active != 0 && step.action == repeat_action) {
            place = static_cast<int>(step.number);
          } else {
            active = x.get<u32>(0);
          }
          break;
        case long_action:
          x.set([&](int lane) {
            return apply_to_bits(step.number, step.input_type, x.lanes[lane], y.lanes[lane]);
          });
          break;
// clang-format off
#define TRINE_FOR_EACH_TYPE(X, with) \
  X(with, i8) X(with, i16) X(with, i32) X(with, i64) X(with, u8) X(with, u16) X(with, u32) X(with, u64) X(with, f32) X(with, f64)
#define TRINE_CAST(To, From) case cast_action(TRINE_TYPE_##To, TRINE_TYPE_##From): convert<To, From>(x); break;
#define TRINE_COMPUTE(name, T) case arithmetic_action(TRINE_OP_##name, TRINE_TYPE_##T): compute<operation::name, T>(x, y); break;
#define TRINE_CASTS(To, ...) TRINE_FOR_EACH_TYPE(TRINE_CAST, To)
#define TRINE_COMPUTES(name, ...) TRINE_FOR_EACH_TYPE(TRINE_COMPUTE, name)
        static_assert(TRINE_TYPE_COUNT == 10);
        TRINE_TYPES(TRINE_CASTS)
        TRINE_ARITHMETIC_OPCODES(TRINE_COMPUTES)
#undef TRINE_COMPUTES
#undef TRINE_CASTS
#undef TRINE_COMPUTE
#undef TRINE_CAST
#undef TRINE_FOR_EACH_TYPE
        // clang-format on
        default: break;
      }
      if (step.slot != no_slot) slots_.write(step.slot, step.is_wide, x);
    }
  }

  /// A value that the latest run has made.
  __device__ __forceinline__ Register value_of(Source source) const {
    Register value = result;
    fetch<false>(source, value);
    return value;
  }

  Points<Index, spacing> points;
  Register result{};  ///< Of the latest step.
  Fault fault;

 private:
  static constexpr int width = standard_width;

  template <bool may_load>
  __device__ __forceinline__ void fetch(Source source, Register& value) const {
    const Origin origin = source.origin;
    if (origin == Origin::held) return;
    if (may_load && origin == Origin::operand) return points.load(source, value);
    if (origin == Origin::slot) return slots_.read(source.index, source.size_log == wide_size_log, value);
    fill(value, origin == Origin::scalar ? words_[source.index] : __ldg(code_.constants + source.index));
  }

  static __device__ __forceinline__ void fill(Register& value, u64 bits) {
    value.set([&](int) { return bits; });
  }

  template <class Operation, class T>
  static __device__ __forceinline__ void compute(Register& x, const Register& y) {
    if constexpr (Operation::template takes<T> && !is_long(Operation::opcode, sizeof(T) == 8))
      x.set([&](int lane) { return Operation::apply(x.get<T>(lane), y.get<T>(lane)); });
  }

  template <class To, class From>
  static __device__ __forceinline__ void convert(Register& x) {
    x.set([&](int lane) { return cast<To>(x.get<From>(lane)); });
  }

  __device__ __forceinline__ void select(const Step& step, Register& x, const Register& y) const {
    Register z = y;
    fetch<false>(step.third, z);
    x.set([&](int lane) { return x.get<u8>(lane) != 0 ? y.lanes[lane] : z.lanes[lane]; });
  }

  template <class T>
  __device__ __forceinline__ void multiply_add(const Step& step, Register& x, const Register& y) const {
    Register z = x;
    fetch<false>(step.third, z);
    x.set([&](int lane) { return scalar::fma(x.get<T>(lane), y.get<T>(lane), z.get<T>(lane)); });
  }

  __device__ __forceinline__ void check_index(const Step& step, unsigned active, Register& index,
                                              const Register& extent) {
    index.set([&](int lane) -> i64 {
      if (!Register::has(active, lane)) return 0;
      return step.input_type == TRINE_TYPE_i64
                 ? fault.check(index.get<i64>(lane), extent.get<i64>(lane), step.number)
                 : fault.check(index.get<u64>(lane), extent.get<i64>(lane), step.number);
    });
  }

  __device__ __forceinline__ bool require(const Step& step, unsigned failed, const Register& given) {
    if (failed == 0) return true;
    u64 bits = 0;
#pragma unroll
    for (int lane = width - 1; lane >= 0; --lane) {
      if (Register::has(failed, lane)) bits = given.lanes[lane];
    }
    visit_type(step.input_type, [&]<class T>(Tag<T>) { fault.fail(step.number, from_bits<T>(bits)); });
    return false;
  }

  /// The steps that take an operand's offsets: a position, a gather or a scatter.
  __device__ __forceinline__ void reach(const Step& step, unsigned active, Register& x,
                                        const Register& y) const {
    const Values<Index> own = points.offsets(step.third);
    if (step.action == TRINE_OP_position) return x.set([&](int lane) -> i64 { return own.items[lane]; });
    Values<i64> places;
#pragma unroll
    for (int lane = 0; lane < width; ++lane)
      places.items[lane] = own.items[lane] + (Register::has(active, lane) ? x.get<i64>(lane) : 0);
    if (step.action == TRINE_OP_gather) return points.load(step.third, places, false, x);
    x.set([&](int lane) -> u64 {
      if (!Register::has(active, lane)) return 0;
      return scatter_bits(step.third.update, step.input_type, points.address(step.third, places.items[lane]),
                          y.lanes[lane]);
    });
  }

  const Bytecode& code_;
  const u64* words_;
  Slots slots_;
};

}  // namespace trine::cuda
