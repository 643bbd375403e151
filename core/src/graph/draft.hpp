// The work of one call as it was planned, with no address in it.
//
// Memory is named by *buffers*. A buffer is one block from the time that a storage gets it until that storage
// dies, so no two temporaries share one, whichever blocks they had. Only true dependences are left.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/job.hpp"
#include "graph/plan_cache.hpp"

namespace trine::detail {

struct Draft {
  enum class Role : std::uint8_t {
    temporary,
    outer,      ///< The block that a storage had before the call. Offsets count from the slot's anchor.
    result,     ///< The block of a storage that the call leaves behind.
    successor,  ///< It takes the place of an outer storage's block.
    constant,   ///< Only uploads write to it.
  };

  struct Buffer {
    std::int64_t bytes = 0;
    Role role = Role::temporary;
    std::uint32_t slot = 0;   ///< Its place among the call's outer storages, or among its results.
    bool varies = false;      ///< Its values depend on outer storages or on variables.
    bool may_fail = false;    ///< They depend on a check.
    bool is_written = false;  ///< By anything but an upload.
    bool starts_unset = false;
    bool is_written_before_error = false;  ///< It is outer, and written before a step that may fail.
  };

  struct Kernel {
    struct Operand {
      std::int64_t element_bytes;
      bool is_written;
      bool is_gathered;  ///< Any element of its buffer may be touched.
    };

    std::size_t word_count() const { return operands.size() + scalar_count; }

    std::shared_ptr<const Variant> variant;
    std::shared_ptr<Prepared> prepared;
    std::vector<Operand> operands;
    std::size_t rank;
    std::size_t scalar_count;
    std::int64_t cost;           ///< Of a point.
    std::uint32_t latest_sizes;  ///< Most commands can share those of the one before.
  };

  struct Command {
    std::uint32_t kernel;
    std::uint32_t sizes;  ///< Where its extents begin. The strides follow.
    /// Where its addresses begin, each as an offset and a buffer. The scalars follow.
    std::uint32_t words;
    bool joins_level;  ///< At first, only the further pieces of a pass do.
  };

  struct Use {
    std::uint32_t buffer;
    std::int64_t offset;
    bool writes;
  };

  struct Step {
    enum class Kind : std::uint8_t {
      commands,
      stages,
      guarded,  ///< One pass that has checks or a loop.
      job,
      upload,
      raise,    ///< Raises the failure of an earlier check.
      succeed,  ///< From here on, the outer storages are to have the blocks of their successors.
    };

    Kind kind;
    std::uint32_t first = 0;  ///< Its commands.
    std::uint32_t end = 0;
    std::vector<FaultSite> sites = {};
    std::function<void(const Job::Arguments&)> action = {};
    std::vector<Use> uses = {};
    std::vector<trine_word> scalars = {};
  };

  std::span<const std::int64_t> extents_of(const Command& command) const {
    return {sizes.data() + command.sizes, kernels[command.kernel].rank};
  }
  std::span<trine_word> addresses_of(const Command& command) {
    return {words.data() + command.words, kernels[command.kernel].operands.size()};
  }
  std::span<const trine_word> addresses_of(const Command& command) const {
    return {words.data() + command.words, kernels[command.kernel].operands.size()};
  }
  std::int64_t points_of(const Command& command) const {
    std::int64_t points = 1;
    for (const std::int64_t extent : extents_of(command)) points *= extent;
    return points;
  }

  /// What it takes on the host, once it has been made into scripts.
  std::int64_t bytes() const {
    const std::size_t lists = buffers.size() * sizeof(Buffer) + kernels.size() * sizeof(Kernel) +
                              commands.size() * (sizeof(Command) + sizeof(trine_script_command)) +
                              sizes.size() * sizeof(std::int64_t) + words.size() * sizeof(trine_word) +
                              steps.size() * sizeof(Step);
    return static_cast<std::int64_t>(lists) + other_bytes;
  }

  DeviceState* device = nullptr;   ///< Null if there is no work.
  std::vector<Buffer> buffers{1};  ///< The first stands for no memory.
  std::vector<Kernel> kernels;
  std::vector<Command> commands;
  std::vector<std::int64_t> sizes;
  std::vector<trine_word> words;
  std::vector<Step> steps;
  std::vector<std::uint64_t> values{0};  ///< What the scalars' parameters were in the recorded call.
  std::int64_t other_bytes = 0;
  /// Whether it writes or loops, which it must not do on values whose checks have failed.
  bool needs_sound_inputs = false;
  /// False if the order of atomic updates may change the bits from run to run.
  bool is_repeatable = true;
};

}  // namespace trine::detail
