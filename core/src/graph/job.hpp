// Work that is no statement: a routine, a user's kernel, an upload or a check on the host.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "graph/faults.hpp"
#include "runtime/routines.hpp"
#include "validation/snapshot.hpp"

namespace trine::detail {

struct Job {
  struct Arguments {
    void* address(std::size_t array) const {
      return static_cast<char*>(arrays[array].block) + arrays[array].offset;
    }

    DeviceState& device;
    std::span<const RoutineBuffer> arrays;
    std::span<const std::uint64_t> scalars;
    /// The arrays' memory if the work is to be validated, and otherwise empty.
    std::span<const validation::Block> blocks;
  };

  void add_scalar(std::uint64_t bits, std::uint32_t parameter = 0) {
    scalars.push_back(bits);
    parameters.push_back(parameter);
  }

  /// It is called in an Unlocked scope. A recording keeps it, and calls it with other memory and from several
  /// threads at once, so it must own all that it uses, and no array.
  std::function<void(const Arguments&)> action;
  std::vector<std::uint64_t> scalars = {};
  std::vector<std::uint32_t> parameters = {};  ///< For each scalar, as in `Passed`.
  /// Whether failed checks in its arrays go on to those that it writes. Otherwise they are raised first.
  bool passes_faults = false;
  bool may_raise = false;     ///< For some values of its arrays.
  bool is_repeatable = true;  ///< As `Program::is_repeatable` says.
};

}  // namespace trine::detail
