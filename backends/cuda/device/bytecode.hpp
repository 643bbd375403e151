// A Program in the form that the interpreter kernel reads.
#pragma once

#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {

/// An instruction whose values are slots. Other fields mean what they do in the Program, but in a step
/// that begins, leaves or ends a region, `b` is the step at its other end; an end's `c` is that step's
/// opcode.
struct alignas(16) Step {
  unsigned char opcode;
  unsigned char type;
  unsigned char input_type;
  unsigned char components : 4;  ///< Of the operand, if there is one.
  unsigned char access : 4;
  unsigned short slot;
  unsigned short c;
  unsigned a;
  unsigned b;
};

/// A step of this opcode writes slot a to component c of operand b.
constexpr unsigned char store_opcode = 255;
/// One slot of a whole block: 4 bytes for each lane of each thread.
constexpr int slot_bytes = 4 * standard_width * block_threads;

/// The combine sections that the interpreter knows by heart, since one runs for every point.
enum class Combining : unsigned char { by_steps, adding_integers, adding_doubles };

struct Bytecode {
  const Step* steps;
  /// Room for each block's slots if they are too many for shared memory; otherwise null.
  void* spilled_slots;
  int slot_count;
  int combine_begin;
  int finish_begin;
  int end;

  Schedule schedule;
  int kept_rank;
  int reduced_rank;
  int scalars_begin;  ///< Among the words.
  bool along_reduced;
  bool ragged;
  static constexpr int spacing = 1;
  Combining combining;

  int accumulator_count;
  struct {
    u64 identity;
    unsigned short input;
    unsigned short combined;
    bool wide;
  } accumulators[most_accumulators];
};

constexpr int interpreter_words = 480;

/// The one parameter of the interpreter's kernels.
struct Interpretation {
  Bytecode code;
  Arguments<interpreter_words> arguments;
};

}  // namespace trine::cuda
