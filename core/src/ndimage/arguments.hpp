// Checks and conversions of the arguments that many of the functions share.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include <trine/ndimage.hpp>

#include "base/fail.hpp"

namespace trine::ndimage {

using Weights = std::vector<std::complex<double>>;

/// In the order given, and counted from the start. By default they are all.
Shape chosen_axes(const Axes& axes, const Array& input, const char* operation);

/// A value for each of `count` axes.
template <class T>
std::vector<T> each_of(const PerAxis<T>& given, std::size_t count, const char* what, const char* operation) {
  if (given.values.size() == 1) return std::vector<T>(count, given.values[0]);
  if (given.values.size() != count)
    detail::fail<ShapeError>("{}: {} has {} values, for {} axes", operation, what, given.values.size(),
                             count);
  return given.values;
}

/// A value for each of the input's axes. Those that are not among `axes` get `other`.
template <class T>
std::vector<T> spread(const PerAxis<T>& given, const Shape& axes, const Array& input, T other,
                      const char* what, const char* operation) {
  const std::vector<T> values = each_of(given, axes.size(), what, operation);
  std::vector<T> all(input.shape().size(), other);
  for (std::size_t i = 0; i < axes.size(); ++i) all[axes[i]] = values[i];
  return all;
}

/// The elements of a small array. A compiled function's replay checks that they are still the same.
Weights read_weights(const Array& array);
std::vector<double> read_reals(const Array& array, const char* what, const char* operation);

/// Throws TypeError if it is complex.
void require_real(DType dtype, const char* what, const char* operation);

/// Whether each element is not zero.
Array as_mask(Array x);

/// The dtypes in which a weighted sum is taken, and given.
struct Precision {
  Precision(DType input, bool has_complex_weights, std::optional<DType> wanted, const Scalar& cval,
            const char* operation);

  DType working;
  DType output;
};

}  // namespace trine::ndimage
