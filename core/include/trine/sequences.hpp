// Sequences that follow a formula: tapering windows, evenly spaced values, and powers of those.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

/// Symmetric windows, in float64.
TRINE_API Array bartlett(std::int64_t length, Device device = default_device());
TRINE_API Array blackman(std::int64_t length, Device device = default_device());
TRINE_API Array hamming(std::int64_t length, Device device = default_device());
TRINE_API Array hanning(std::int64_t length, Device device = default_device());
TRINE_API Array kaiser(std::int64_t length, double beta, Device device = default_device());

struct LinspaceOptions {
  ByName by_name = {};
  bool endpoint = true;
  std::optional<DType> dtype = std::nullopt;  ///< Integers are rounded down.
  std::int64_t axis = 0;                      ///< Where the new axis goes.
};

/// The `linspace` of each pair of ends, which broadcast together, computed in double precision.
TRINE_API Array linspace(Array start, Array stop, std::int64_t count, LinspaceOptions options = {});

struct LogspaceOptions {
  ByName by_name = {};
  bool endpoint = true;
  Operand base = 10.0;
  std::optional<DType> dtype = std::nullopt;
  std::int64_t axis = 0;  ///< Where the new axis goes, if the ends or the base are arrays.
  std::optional<Device> device = std::nullopt;  ///< If none of them is.
};

/// `count` powers of the base, with exponents from `start` to `stop`, computed in double precision.
TRINE_API Array logspace(Operand start, Operand stop, std::int64_t count = 50, LogspaceOptions options = {});

}  // namespace trine
