#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

// Long enough to hide the cost of a step, and short enough for the live values to stay in the first cache.
constexpr int standard_lanes = 512;

/// An instruction with its kernel, and with a place for its result in a thread's workspace.
struct Step {
  trine_instruction instruction;  ///< Inputs that a computation lacks are value 0.
  std::uint32_t value = 0;
  std::size_t size = 0;  ///< Of one lane of the result.
  std::size_t place = 0;
  Compute compute = nullptr;  ///< Null for what touches memory, checks, or only steers.
  void* function = nullptr;
  std::size_t chunk_place = 0;     ///< For a load: where a single repeated element goes.
  bool reader_prefetches = false;  ///< For a load: a kernel that takes it uses `Source::ahead`.
  bool takes_next = false;         ///< It also reads the imaginary part, which is the next value.
  std::size_t next_place = 0;
  std::uint32_t mask = 0;  ///< The value that says which lanes are active.
  /// The step after which to go on: from the end of a loop, or if this step leaves no lane active.
  std::optional<std::size_t> jump = std::nullopt;
};

/// A constant or scalar: one chunk, filled once.
struct Uniform {
  std::uint32_t value;
  std::size_t size;
  std::size_t place;
};

/// One member of a reduction's state.
struct Member {
  std::size_t size;
  std::size_t place;
  std::uint32_t input;       ///< The body value that `accumulate` takes in.
  Absorb absorb = nullptr;   ///< If every member has one, a row's state is a single chunk.
  FoldChunk fold = nullptr;  ///< For that chunk.
};

/// A Program, laid out for running a tile at a time.
struct TileProgram {
  explicit TileProgram(const trine_program& source);

  const trine_program& program;
  const Kernels& kernels;
  const Compute add_offsets = kernels.arithmetic(TRINE_OP_add, TRINE_TYPE_i64);
  const Compute select_offsets = kernels.select(TRINE_TYPE_i64);
  const Compute less_bytes = kernels.arithmetic(TRINE_OP_less, TRINE_TYPE_u8);
  /// The number of an extra value, with 1 in every lane: the mask outside all regions.
  const std::uint32_t everywhere = program.instruction_count;
  /// And of one with 0, of any type.
  const std::uint32_t zero = program.instruction_count + 1;
  const bool has_loop;
  const std::int64_t least_threaded_points;  ///< Unless it has a loop.
  int lanes = 0;                             ///< In a full tile.
  std::size_t workspace_bytes = 0;

  std::vector<Uniform> uniforms;
  std::vector<Moves> moves;  ///< For each operand.
  std::vector<Step> body;
  /// Merges the body's results into the state. It is `combine`, with a widening cast folded in where it can
  /// be.
  std::vector<Step> accumulate;
  std::vector<Step> combine;
  std::vector<Step> finish;
  std::vector<Member> members;
  std::vector<std::uint32_t> outputs;        ///< The body's values that sinks or members take.
  bool ends_in_sink = false;                 ///< The body's last step computes the only result of a map.
  bool combines_in_place = false;            ///< The steps write the state themselves.
  std::vector<std::uint32_t> state_readers;  ///< The accumulator and incoming instructions.
  std::array<std::size_t, TRINE_MAX_ACCUMULATORS>
      scratch{};  ///< Places for 8 bytes a lane, next to each other.
};

}  // namespace trine::openmp
