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
// In additions: below this, waking the other threads takes longer than the work.
constexpr std::int64_t least_threaded_work = std::int64_t{1} << 17;

/// An instruction with its kernel, and with a place for its result in a thread's workspace.
struct Step {
  /// Inputs that a computation lacks are value 0. A pointwise gather outside all regions has become a load.
  trine_instruction instruction;
  std::uint32_t value = 0;
  std::size_t size = 0;  ///< Of one lane of the result.
  std::size_t place = 0;
  Compute compute = nullptr;  ///< Null for what touches memory, checks, or only steers.
  void* function = nullptr;
  std::size_t chunk_place = 0;     ///< For a load: where a single repeated element goes.
  bool reads_in_place = false;     ///< For a load: nothing writes its elements while the value lives.
  bool reader_prefetches = false;  ///< For a load: a kernel that takes it uses `Source::ahead`.
  bool takes_next = false;         ///< It also reads the imaginary part, which is the next value.
  std::size_t next_place = 0;
  std::uint32_t mask = 0;  ///< The value that says which lanes are active.
  /// The step after which to go on: from the end of a loop, or if this step leaves no lane active.
  std::optional<std::size_t> jump = std::nullopt;
  /// A real sink of its value, which it may write itself unless that has a conflict.
  std::optional<std::uint32_t> sink = std::nullopt;
  std::optional<Moves> pointwise_moves = std::nullopt;  ///< For a pointwise scatter: those of one component.
};

/// A constant or scalar: one chunk, filled once.
struct Uniform {
  std::uint32_t value;
  std::size_t size;
  std::size_t place;
  std::uint64_t bits;                   ///< Of a constant.
  std::optional<std::uint32_t> scalar;  ///< Or the number of the argument.
};

/// A value of the body that a sink or a member takes.
struct Output {
  std::uint32_t value;
  std::optional<std::uint32_t> dense_sink;  ///< That sink, if it is real and contiguous.
};

/// One member of a reduction's state.
struct Member {
  std::size_t size;
  std::size_t place;
  std::uint32_t input;       ///< The body value that `accumulate` takes in.
  Absorb absorb = nullptr;   ///< If every member has one, a row's state is a single chunk.
  FoldChunk fold = nullptr;  ///< For that chunk.
};

/// The operands of a program that only sums their products, or the elements of one, in doubles.
struct Factors {
  std::uint32_t first;
  std::optional<std::uint32_t> second;
  std::size_t size;  ///< Of an element.
  ProductKernels kernels;
};

/// A Program, laid out for running a tile at a time.
struct TileProgram {
  explicit TileProgram(const trine_program& source);

  /// Whether it reduces its only axis, into a state that is a single chunk.
  bool absorbs_one_row() const {
    return program.kept_rank == 0 && program.reduced_rank == 1 && members[0].absorb != nullptr;
  }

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
  const bool has_tally;
  const bool is_divergent;
  const std::int64_t point_cost;             ///< In additions.
  const std::int64_t least_threaded_points;  ///< Unless it has a loop.
  const std::int64_t least_streamed_points;  ///< From here, contiguous sinks are written past the cache.
  /// Rows of a map that are this long are better taken one at a time, in place, than copied into tiles.
  std::int64_t least_row_in_place = INT64_MAX;
  int lanes = 0;  ///< In a full tile.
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
  std::optional<Factors> factors;
  std::vector<Output> outputs;
  bool sinks_are_dense = false;  ///< Every output has a dense sink.
  /// For each sink, the operands that are still to be read or written after its step. If one has the sink's
  /// address, the sink must wait for the end of the body.
  std::vector<std::vector<std::uint32_t>> conflicts;
  bool combines_in_place = false;            ///< The steps write the state themselves.
  std::vector<std::uint32_t> state_readers;  ///< The accumulator instructions.
  std::vector<std::uint32_t> incoming_readers;
  std::array<std::size_t, TRINE_MAX_ACCUMULATORS>
      scratch{};  ///< Places for 8 bytes a lane, next to each other.
};

}  // namespace trine::openmp
