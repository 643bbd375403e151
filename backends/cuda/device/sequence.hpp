// A sequence: tiny commands that one block runs in turn, so that they share a launch.
//
// The kernel's one parameter holds all of it, programs included, so nothing has to outlive the call that
// launches it. The kernel copies that to the start of its shared memory, and offsets count 8-byte words from
// there:
//
//   SequenceHeader
//   for each command: CommandHeader, PointAccess..., uniforms, and at a program's first use its code
//   the states of a reduction's points, from `most_sequence_words` on
//   each thread's slots
//
// A program's code is a PointReduction if it reduces, its PointSteps, and one spare step to prefetch.
#pragma once

#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {

/// The sizes of the two kernels' parameters. A graph's node takes longer to update with the larger.
constexpr unsigned short_sequence_words = 128;
constexpr unsigned most_sequence_words = 512;
constexpr int most_sequence_threads = 2 * block_threads;
constexpr int sequence_rank = 3;

/// A place is one of the thread's slots or, from this number on, one of the command's scalars and constants.
constexpr unsigned first_uniform = 128;
using Place = unsigned char;

struct alignas(8) SequenceHeader {
  unsigned first_slot;
  unsigned slots_per_thread;  ///< Odd, so that neighbouring threads use different banks.
};

struct alignas(8) CommandHeader {
  /// For the two inner axes, which have extent 1 if they are missing: 2^31 / extent, rounded up.
  unsigned reciprocals[sequence_rank - 1];
  unsigned short extents[sequence_rank - 1];
  unsigned short kept;
  unsigned short reduced;
  unsigned short next;  ///< 0 for the last command.
  unsigned short uniforms;
  unsigned short steps;
  bool waits;                ///< For the commands before it.
  unsigned char first_warp;  ///< So that commands that do not wait for each other run side by side.
  /// The accesses begin with the loads of 8, 4, 2 and 1 bytes; load number i fills slot i.
  unsigned char load_counts[4];
  unsigned char first_store;
  unsigned char store_count;
  unsigned char body_end;
  unsigned char team;  ///< As in Geometry, but 0 for a map.
};

/// One component of an operand.
struct alignas(8) PointAccess {
  u64 address;
  int strides[sequence_rank];
  unsigned char element_bytes;
  unsigned char component_bytes;
  Place stored;
};

/// The commonest steps. The kernel reaches them without the ten or so jumps that find any other step's code.
enum class Shortcut : unsigned char {
  add_f64,
  subtract_f64,
  multiply_f64,
  add_f32,
  subtract_f32,
  multiply_f32,
  divide_f64,
  divide_f32,
  widen,
  narrow,
  begin_if,
  none,
};

/// An instruction for one point. Loads, stores, scalars, constants and a reduction's states need none.
struct alignas(8) PointStep {
  Shortcut shortcut;
  unsigned char opcode;
  unsigned char type : 4;
  unsigned char input_type : 4;
  Place slot;
  Place a;
  Place b;
  unsigned char c;       ///< A place, or a scatter's update.
  unsigned char target;  ///< The number of an access, or of the step that follows a region.
};

/// The combine and finish steps find member i of the state in slot 2i, and that of the incoming one in the
/// next.
struct alignas(8) PointReduction {
  u64 identities[most_accumulators];
  Place inputs[most_accumulators];
  Place combined[most_accumulators];
  unsigned char member_count;
  bool adds_one_double;
  unsigned char finish_begin;
  unsigned char end;
};

}  // namespace trine::cuda
