#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <trine/program.h>

#include "backends/common/tiers.hpp"
#include "backends/openmp/compiled/compiler.hpp"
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
    if (meter_.earns_compiling(program_, arguments)) start_compiler();
  }
  /// Whether `run` may be called, for a launch of these extents whose tiles run along the innermost axis.
  bool is_ready_for(const std::int64_t* extents) {
    if (delivery_->arrived) [[unlikely]]
      take_delivery();
    return function_ != nullptr && extents[support::innermost_axis(program_)] >= shortest_row_;
  }
  /// Once it is ready: whether its outputs are the members of the state, which it updates.
  bool merges() const { return merges_; }
  /// An output goes to its buffer, or if that is null, to its dense sink. The launch has `points` in all.
  void run(const Tile& tile, const ThreadArguments& arguments, std::int64_t points, bool streams,
           char* const* outputs, Block* blocks) const;

 private:
  struct Call;
  using Function = void (*)(Call*);
  /// Where the background thread leaves the library. Loading it is left to a launch, for which `fork` waits.
  struct Delivery {
    std::string library;
    int shortest_row = 0;
    bool merges = false;
    std::atomic<bool> arrived{false};
  };

  void start_compiler();
  void take_delivery();
  void load(const std::string& library);

  const trine_program& program_;
  const TileProgram& tiles_;
  // These two are set before the function is.
  int shortest_row_ = 1;
  bool merges_ = false;
  plugin::WorkMeter meter_;
  const std::shared_ptr<Delivery> delivery_ = std::make_shared<Delivery>();
  std::optional<LoadedLibrary> library_;
  std::vector<void*> functions_;  ///< For each instruction, what its code calls.
  std::atomic<Function> function_{nullptr};
};

}  // namespace trine::openmp
