#include <algorithm>
#include <cfloat>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>
#include <trine/sequences.hpp>

#include "array/orders.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;

namespace {

using std::numbers::pi;

/// Evenly spaced from `-end` to `end`, and exactly symmetric. A single point is in the middle.
Array centred(std::int64_t length, double end, Device device) {
  if (length <= 1) return zeros(std::max<std::int64_t>(length, 0), float64, device);
  const auto gaps = static_cast<double>(length - 1);
  return end * (2.0 * arange(length, int64, device) - gaps) / gaps;
}

}  // namespace

Array bartlett(std::int64_t length, Device device) { return 1.0 - abs(centred(length, 1, device)); }

Array blackman(std::int64_t length, Device device) {
  if (length == 1) return ones(1, float64, device);  // The three terms would round to just below 1.
  const Array angles = centred(length, pi, device);
  return 0.42 + 0.5 * cos(angles) + 0.08 * cos(2.0 * angles);
}

Array hamming(std::int64_t length, Device device) { return 0.54 + 0.46 * cos(centred(length, pi, device)); }

Array hanning(std::int64_t length, Device device) { return 0.5 + 0.5 * cos(centred(length, pi, device)); }

Array kaiser(std::int64_t length, double beta, Device device) {
  const Array places = centred(length, 1, device);
  const Array peak = i0(full({}, beta, float64, device));
  eval(peak);  // Or every element would compute it.
  return i0(beta * sqrt(1.0 - places * places)) / peak;
}

Array linspace(Array start, Array stop, std::int64_t count, LinspaceOptions options) {
  if (count < 0) fail<ValueError>("linspace: the count {} is negative", count);
  const std::size_t rank = broadcast_pair(start.shape(), stop.shape(), "linspace").size();
  const Array places = reshape(arange(count, int64, start.device()), joined(count, Shape::filled(rank, 1)));
  const DType working = result_type(result_type(start.dtype(), stop.dtype()), float64);
  const Array first = in_dtype(std::move(start), working);
  const Array last = in_dtype(std::move(stop), working);
  const std::int64_t gaps = std::max<std::int64_t>(options.endpoint ? count - 1 : count, 1);
  const Array distance = where(first == last, 0, last - first);
  const Array step = distance / gaps;
  // The distance between finite ends may overflow, and a step may lose its digits by underflow.
  const Array halves = (places * ((last / 2 - first / 2) / gaps) + first / 2) * 2;
  Array values = where(abs(step) < DBL_MIN, places / gaps * distance, places * step) + first;
  values = where(places == gaps, last, where(isinf(distance), halves, std::move(values)));
  const DType dtype = options.dtype.value_or(working);
  if (is_integer(dtype)) values = floor(std::move(values));
  return moveaxis(row_major(in_dtype(std::move(values), dtype)), 0, options.axis);
}

Array logspace(Operand start, Operand stop, std::int64_t count, LogspaceOptions options) {
  if (count < 0) fail<ValueError>("logspace: the count {} is negative", count);
  std::optional<Device> device = options.device;
  Shape shape;
  for (Operand* operand : {&start, &stop, &options.base}) {
    if (Access::scalar(*operand)) continue;
    device = Access::array(*operand).device();
    shape = broadcast_pair(shape, Access::array(*operand).shape(), "logspace");
  }
  const Array model = zeros(0, float64, device ? *device : default_device());
  const auto spread = [&](Operand& operand) {
    return broadcast_to(exact_array_beside(operand, model, "logspace"), shape);
  };
  Array exponents = linspace(spread(start), spread(stop), count, {.endpoint = options.endpoint});
  Array powers = moveaxis(pow(spread(options.base), std::move(exponents)), 0, options.axis);
  return options.dtype ? in_dtype(std::move(powers), *options.dtype) : powers;
}

}  // namespace trine
