#include <algorithm>
#include <numbers>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/sequences.hpp>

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

Array logspace(Operand start, Operand stop, std::int64_t count, LogspaceOptions options) {
  if (count < 0) fail<ValueError>("logspace: the count {} is negative", count);
  std::optional<Device> device = options.device;
  Shape shape;
  for (Operand* operand : {&start, &stop, &options.base}) {
    if (Access::scalar(*operand)) continue;
    device = Access::array(*operand).device();
    shape = broadcast_pair(shape, Access::array(*operand).shape(), "logspace");
  }
  const Array places = reshape(arange(count, int64, device ? *device : default_device()),
                               joined(count, Shape::filled(shape.size(), 1)));
  const auto in_double = [&](Operand& operand) {
    const Array values = exact_array_beside(operand, places, "logspace");
    return in_dtype(values, result_type(values.dtype(), float64));
  };
  const Array first = in_double(start);
  const Array last = in_double(stop);
  const std::int64_t gaps = std::max<std::int64_t>(options.endpoint ? count - 1 : count, 1);
  Array exponents = where(places == gaps, last, places * ((last - first) / gaps) + first);
  Array powers = moveaxis(pow(in_double(options.base), std::move(exponents)), 0, options.axis);
  return options.dtype ? in_dtype(std::move(powers), *options.dtype) : powers;
}

}  // namespace trine
