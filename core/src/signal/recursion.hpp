// Runs a cascade of recursive sections along an axis.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include <trine/array.hpp>

namespace trine::detail {

using Coefficients = std::vector<std::complex<double>>;

struct Cascade {
  std::int64_t sections;
  std::int64_t order;
  Coefficients coefficients;  ///< For each section b[0..order], and then a[0..order], where a[0] is 1.
};

/// A signal, and its filter's state if that is followed: the signal's other axes, and then (sections, order).
struct Filtering {
  Array values;
  std::optional<Array> state;
};

/// The values are floating, and complex if the cascade or the state is. They keep their dtype.
Filtering run_cascade(const Cascade& cascade, Filtering flow, std::size_t axis, const char* operation);

}  // namespace trine::detail
