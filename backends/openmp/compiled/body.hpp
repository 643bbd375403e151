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

namespace trine::openmp {

/// The compiled tier of a program: its body as one function. The interpreter's code still stores the results
/// and merges the states, so the order of a reduction does not depend on the tier.
class CompiledBody {
 public:
  /// `outputs` are the values that are wanted from the body.
  CompiledBody(const trine_program& program, const std::vector<std::uint32_t>& outputs);

  /// Call it before each launch. Once the program has earned it, this starts the compiler, whose result even
  /// that launch takes up.
  void note_launch(const trine_arguments& arguments);
  /// Whether `run` may be called, for a launch of these extents whose tiles run along the innermost axis.
  bool is_ready_for(const std::int64_t* extents);
  /// Other threads may see its stores only after a fence.
  void run(const Tile& tile, const ThreadArguments& arguments, char* const* outputs, Block* blocks) const;

 private:
  struct Call;
  using Function = void (*)(Call*);
  /// Where the background thread leaves the library. Loading it is left to a launch, for which `fork` waits.
  struct Delivery {
    std::string library;
    std::atomic<bool> arrived{false};
  };

  void load(const std::string& library);

  const trine_program& program_;
  const std::vector<std::uint32_t>& outputs_;
  const std::int64_t shortest_row_;
  plugin::WorkMeter meter_;
  const std::shared_ptr<Delivery> delivery_ = std::make_shared<Delivery>();
  std::optional<LoadedLibrary> library_;
  std::vector<void*> functions_;  ///< For each instruction, what its code calls.
  std::atomic<Function> function_{nullptr};
};

}  // namespace trine::openmp
