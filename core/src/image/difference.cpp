#include <cmath>
#include <cstdint>

#include <trine/elementwise.hpp>
#include <trine/image.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "image/layout.hpp"

namespace trine::image {

using namespace detail;

namespace {

/// The least value of the dtype from the threshold on, so that comparing in that narrow dtype is exact.
Scalar rounded_up(double threshold, DType dtype) {
  if (is_integer(dtype) && threshold < 0x1p64) return static_cast<std::uint64_t>(std::ceil(threshold));
  if (dtype != float32) return threshold;
  const auto nearest = static_cast<float>(threshold);
  return nearest < threshold ? std::nextafter(nearest, INFINITY) : nearest;
}

}  // namespace

Array difference(Array a, Array b, DifferenceOptions options) {
  constexpr const char* operation = "difference";
  const std::size_t axis = height_axis(a, operation);
  require_same_device(a, b, operation);
  if (a.shape() != b.shape())
    fail<ShapeError>("{}: the images' shapes {} and {} differ", operation, to_string(a.shape()),
                     to_string(b.shape()));
  if (a.dtype() != b.dtype())
    fail<TypeError>("{}: the images' dtypes {} and {} differ", operation, name(a.dtype()), name(b.dtype()));
  if (!(options.threshold >= 0))
    fail<ValueError>("{}: the threshold cannot be {}", operation, options.threshold);
  Shape axes;
  for (auto k = static_cast<std::int64_t>(axis); k < a.ndim(); ++k) axes.push_back(k);

  const DType dtype = a.dtype() == bool_ ? uint8 : computed_in(a.dtype());
  a = in_dtype(std::move(a), dtype);
  b = in_dtype(std::move(b), dtype);
  Array gaps = is_inexact(dtype)
                   ? abs(a - b)
                   : in_dtype(maximum(a, b) - minimum(a, b), integer_of_size(itemsize(dtype), false));
  if (options.threshold > 0) gaps = where(gaps < rounded_up(options.threshold, gaps.dtype()), 0, gaps);
  if (is_integer(dtype) && itemsize(dtype) == 8) return sum(std::move(gaps), axes, {.dtype = float64});
  // Signed, so that two scores can be subtracted.
  return in_dtype(sum(std::move(gaps), axes), is_inexact(dtype) ? component_of(dtype) : int64);
}

}  // namespace trine::image
