// Joins of two series. Each has 1-d keys in ascending order, and values whose first axis is as long. Keys
// that are out of order, or NaN, throw ValueError, so a join waits for the device.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::series {

struct Joined {
  Array keys;
  Array left;   ///< The left series' values at those keys.
  Array right;  ///< The right series'.
};

/// A row for each pair of equal keys.
TRINE_API Joined inner_join(Array left_keys, Array left_values, Array right_keys, Array right_values);

/// The last right key up to the left one; the first from it on; or the closer of those, and the earlier in a
/// tie.
enum class Direction : std::uint8_t { backward, forward, nearest };

struct AsofOptions {
  ByName by_name = {};
  Direction direction = Direction::backward;
  std::optional<Scalar> tolerance = std::nullopt;  ///< The largest gap between keys that match.
  bool allow_exact_matches = true;
  std::optional<Scalar> fill =
      std::nullopt;  ///< Where nothing matches. By default NaN, so integers become float64.
};

/// A row for each left key.
TRINE_API Joined asof_join(Array left_keys, Array left_values, Array right_keys, Array right_values,
                           const AsofOptions& options = {});

}  // namespace trine::series
