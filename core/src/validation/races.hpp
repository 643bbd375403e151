// Finds two points, or two lanes, of which one writes an element that the other uses.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <trine/shape.hpp>

#include "validation/snapshot.hpp"

namespace trine::validation {

/// What of a user's kernel is watched.
struct Watched {
  struct Table {
    std::uint32_t operand;
    std::string name;
    bool is_shared;  ///< Each point has one of its own, for its lanes.
    Shape shape = {};
    Shape strides = {};
  };

  std::vector<Table> tables;
  /// By instruction, the place in the source of each gather and scatter that the user wrote.
  std::map<std::uint32_t, std::string> places;
};

/// Runs the launch on copies, and throws ValidationError at the first race. Call it in an Unlocked scope.
void require_no_race(detail::DeviceState& device, const ir::Program& program,
                     const trine_arguments& arguments, std::span<const Block> blocks, const Watched& watched,
                     const std::string& operation);

}  // namespace trine::validation
