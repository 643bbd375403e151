// Runs your own code on every backend, and compares the results. docs/validation.md is the guide.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

/// As in `allclose`, each float may differ by `atol`, plus `rtol` times its size on serial. Integers must be
/// equal, and NaN equals NaN.
struct ValidateOptions {
  ByName by_name = {};
  double rtol = 1e-5;
  /// By default, `rtol` times the median of that result's distinct sizes, since elements may cancel.
  std::optional<double> atol = {};
};

/// Of one result on one device, with the serial backend's.
struct Comparison {
  std::string device;
  std::int64_t result = 0;  ///< Its place among those that the function returns.
  bool agrees = false;
  double largest_difference = 0;  ///< Infinite if the shapes or dtypes differ.
  std::string description = {};
};

struct ValidationReport {
  std::vector<Comparison> comparisons;

  /// Whether they all agree.
  explicit operator bool() const {
    bool all = true;
    for (const Comparison& comparison : comparisons) all = all && comparison.agrees;
    return all;
  }
};

/// Calls the function once for each usable backend, whose first device is the default meanwhile. It must make
/// its arrays there: a result on another device throws DeviceError. Throws BackendError if only serial is
/// usable.
TRINE_API ValidationReport validate(const std::function<std::vector<Array>()>& function,
                                    ValidateOptions options = {});

template <std::invocable Function>
requires std::convertible_to<std::invoke_result_t<Function>, Array> ValidationReport
validate(const Function& function, ValidateOptions options = {}) {
  return validate([&] { return std::vector<Array>{function()}; }, options);
}

/// A line for each comparison.
TRINE_API std::string to_string(const ValidationReport& report);

}  // namespace trine
