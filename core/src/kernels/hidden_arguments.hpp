// The arrays that a launch passes after the user's arguments: tables of constants, local arrays that are
// large or that lanes share, and the log of `print`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <trine/tracing.hpp>

namespace trine::detail {

class DeviceState;

/// In a scratch array, this many neighbouring points interleave their elements, so that a warp or a vector
/// that reads one index reads whole lines.
constexpr std::int64_t interleaved_points = 32;

struct HiddenArgument {
  enum class Kind : std::uint8_t { constants, scratch, shared, log };

  Kind kind;
  DType dtype;
  std::int64_t size;       ///< The number of constants or of cells, or of each point's elements.
  std::string bytes = {};  ///< Of the constants.

  /// In a launch of this many points.
  Shape shape(std::int64_t points) const {
    if (kind == Kind::constants || kind == Kind::log) return size;
    if (kind == Kind::shared) return {points, size};
    return {(points - 1) / interleaved_points + 1, size, interleaved_points};
  }
};

/// A trace's constants, by their place and device. The runtime's lock guards the map, but must not be held
/// when an array is dropped; that is why the trace does not own them.
using Uploads = std::map<std::pair<std::size_t, const DeviceState*>, Array>;

void append_hidden(std::span<const HiddenArgument> hidden, Uploads& uploads, std::int64_t points,
                   DeviceState& device, const char* kernel, std::vector<tracing::Argument>& arguments);

}  // namespace trine::detail
