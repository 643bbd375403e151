#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/program.h>

#include "backends/common/tiers.hpp"
#include "backends/openmp/compiled/function.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// The compiled tier of small launches: one function that takes a launch's own arguments, and needs no tiles
/// and no interpreter. It does all of a map. Of a reduction it leaves the chunk of state that absorbing the
/// tiles would.
class DirectFunction {
 public:
  /// A launch of more points may be worth threads, and its set-up hardly counts.
  static constexpr std::int64_t most_points = 5999;

  explicit DirectFunction(const TileProgram& tiles);

  /// Whether the program can have such a function, for a launch of so many points.
  bool may_take(std::int64_t points) const { return points <= most_points_; }
  /// Call it before each such launch. Once the program has earned it, this starts the compiler.
  void note_launch(const trine_arguments& arguments) {
    if (meter_.earns_compiling(tiles_.program, arguments)) request();
  }
  void request();

  /// Whether `run` may be called, and is likely to beat the interpreter.
  bool is_ready_for(const std::int64_t* extents, std::int64_t points) {
    // With so few points, saving the set-up outweighs even code that goes a lane at a time.
    constexpr std::int64_t few_points = 128;
    if (!may_take(points) || code_.address() == nullptr) return false;
    const CodeTraits& traits = code_.traits();
    return points <= few_points || (traits.is_quicker && extents[innermost_axis_] >= traits.shortest_row);
  }
  /// Only a reduction needs the workspace, which is laid out as the interpreter's is.
  void run(const trine_arguments& arguments, char* workspace) {
    reinterpret_cast<Function>(code_.address())(arguments.extents, arguments.data, arguments.strides,
                                                arguments.scalars, code_.callees(), workspace);
  }

 private:
  using Function = void (*)(const std::int64_t* extents, void* const* data, const std::int64_t* strides,
                            const std::uint64_t* scalars, void* const* callees, char* workspace);

  const std::int64_t most_points_;
  const std::size_t innermost_axis_;
  CompiledFunction code_;
  const TileProgram& tiles_;
  plugin::WorkMeter meter_;
};

}  // namespace trine::openmp
