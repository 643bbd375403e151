#pragma once

#include <cstdint>

#include <trine/program.h>

#include "backends/common/tiers.hpp"
#include "backends/openmp/compiled/function.hpp"
#include "backends/openmp/tallies.hpp"
#include "backends/openmp/tile.hpp"
#include "backends/openmp/tile_program.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

/// The compiled tier of a program: its body as one function. It writes dense sinks itself. The interpreter's
/// code stores the other results and merges lanes with each other, so the order of a reduction does not
/// depend on the tier.
class CompiledBody {
 public:
  /// From here its scatters may go past the cache, and other threads then see them only after a fence.
  static constexpr std::int64_t least_streamed_points = std::int64_t{4} << 20;

  explicit CompiledBody(const TileProgram& tiles);

  /// Call it before each launch. Once the program has earned it, this starts the compiler, whose result even
  /// that launch takes up.
  void note_launch(const trine_arguments& arguments) {
    if (needs_scalar_code(arguments.extents)) return request_scalar_code();
    if (meter_.earns_compiling(program_, arguments)) request();
  }
  void request();
  /// Whether `run` may be called, for a launch of these extents whose tiles run along the innermost axis.
  bool is_ready_for(const std::int64_t* extents) {
    if (needs_scalar_code(extents)) return scalar_code_.address() != nullptr;
    return code_.address() != nullptr &&
           extents[support::innermost_axis(program_)] >= code_.traits().shortest_row;
  }
  /// Once it is ready: whether its outputs are the members of the state, which it updates.
  bool merges() const { return !has_scalar_code_ && code_.traits().merges; }
  /// An output goes to its buffer, or if that is null, to its dense sink. The launch has `points` in all.
  void run(const Tile& tile, const ThreadArguments& arguments, std::int64_t points, bool streams,
           char* const* outputs, Block* blocks);

 private:
  struct Call;
  using Function = void (*)(Call*);

  /// Whether the rows are too short for the vectors of `code_`, although a point may be a lot of work.
  bool needs_scalar_code(const std::int64_t* extents) const {
    return has_scalar_code_ && extents[support::innermost_axis(program_)] < shortest_divergent_row;
  }
  void request_scalar_code();

  const trine_program& program_;
  const TileProgram& tiles_;
  plugin::WorkMeter meter_;
  CompiledFunction code_;
  const bool has_scalar_code_;
  CompiledFunction scalar_code_;
};

}  // namespace trine::openmp
