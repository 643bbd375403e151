// A Program in the form that the interpreter kernel reads.
#pragma once

#include <trine/opcodes.h>

#include "backends/cuda/device/launch.hpp"

#ifdef __CUDACC__
#define TRINE_ON_BOTH __host__ __device__ __forceinline__
#else
#define TRINE_ON_BOTH
#endif

namespace trine::cuda {

/// A field of a word that the members of a union share. Nvcc takes many instructions to read a bit-field.
template <unsigned shift, unsigned count, class T = unsigned>
struct Bits {
  static constexpr unsigned mask = (1U << count) - 1;
  unsigned word;

  TRINE_ON_BOTH operator T() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T>(word >> shift & mask);
  }
  Bits& operator=(T value) {
    word = (word & ~(mask << shift)) | (static_cast<unsigned>(value) & mask) << shift;
    return *this;
  }
};

/// Where a step finds an input.
enum class Origin : unsigned char {
  held,  ///< It is the previous step's result, or not needed.
  slot,
  operand,
  scalar,
  constant,
};

union Source {
  Bits<0, 3, Origin> origin;
  Bits<3, 2> size_log;  ///< Of the value's bytes.
  // These four describe an operand.
  Bits<5, 1> packed;
  Bits<6, 2> components;
  Bits<8, 1> component;
  Bits<9, 3> update;
  Bits<12, 20> index;  ///< The slot, the constant, or the word at which the scalar or the operand begins.
};

constexpr unsigned wide_size_log = 3;
constexpr unsigned no_slot = 0xffff;

/// Fetches two inputs into registers, and leaves its result in the first, where the next step may use it.
struct alignas(16) Step {
  union {
    Bits<0, 11> action;
    Bits<11, 1> is_wide;  ///< Whether the result has 8 bytes.
    Bits<12, 4> input_type;
    Bits<16, 16> slot;  ///< That keeps the result, if a later step needs it.
  };
  Source first;
  Source second;
  union {
    Source third;     ///< A third input, or the operand of a step that does more than load it.
    unsigned number;  ///< A check's site, an accumulator's member, a long opcode, or the step to jump to.
  };
};

// What steps do is numbered without gaps, so that one jump reaches its code. A structural opcode is its own
// action.
constexpr unsigned store_action = TRINE_OP_add;       ///< Writes the first input to an operand.
constexpr unsigned repeat_action = store_action + 1;  ///< Ends a loop.
constexpr unsigned long_action = store_action + 2;

TRINE_ON_BOTH constexpr unsigned cast_action(unsigned to, unsigned from) {
  return long_action + 1 + to * TRINE_TYPE_COUNT + from;
}

TRINE_ON_BOTH constexpr unsigned arithmetic_action(unsigned opcode, unsigned type) {
  return cast_action(TRINE_TYPE_COUNT + opcode - TRINE_OP_add, type);
}

/// Copies of these for each lane would only slow the build and crowd the instruction cache.
TRINE_ON_BOTH constexpr bool is_long(unsigned opcode, bool is_wide) {
  const bool is_short =
      !is_wide && (opcode == TRINE_OP_exp || opcode == TRINE_OP_log || opcode == TRINE_OP_erf);
  return (opcode >= TRINE_OP_nextafter && !is_short) || opcode == TRINE_OP_floor_divide ||
         opcode == TRINE_OP_remainder || opcode == TRINE_OP_threefry;
}

/// One slot of a whole block: 4 bytes for each lane of each thread.
constexpr int slot_bytes = 4 * standard_width * block_threads;
/// For the kernel that has only that schedule, whose threads hold a state for each lane.
constexpr int most_column_accumulators = 2;

/// How a member of two states is combined, if that is one operation.
enum class Combining : unsigned char { adding_doubles, adding_integers, by_opcode };

struct Bytecode {
  const Step* steps;
  const u64* constants;  ///< They follow the steps.
  /// Room for each block's slots if they are too many for shared memory; otherwise null.
  void* spilled_slots;
  /// Where the blocks that each take one step of a small reduction leave their points' states.
  u64* staged_states;
  unsigned bytes;   ///< Of the steps and the constants.
  int value_slots;  ///< The coordinates on the outer axes come after these.
  int combine_begin;
  int finish_begin;
  int end;

  Schedule schedule;
  int kept_rank;
  int reduced_rank;
  /// An operand's strides are given with those of the outer axes first. The inner axis, along which a
  /// thread's points lie, is the last, or -1 if there is none.
  int inner_axis;
  int outer_axes;
  bool along_reduced;
  bool combines_by_steps;
  unsigned char combining_opcode;

  int accumulator_count;
  struct {
    u64 identity;
    Source input;
    Source combined;
    Combining combining;
    unsigned char type;
  } accumulators[most_accumulators];
};

constexpr int interpreter_words = 480;

/// The one parameter of the interpreter's kernels.
struct Interpretation {
  Bytecode code;
  Arguments<interpreter_words> arguments;
};

}  // namespace trine::cuda
