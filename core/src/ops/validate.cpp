#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>
#include <trine/validate.hpp>

#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "support/text.hpp"

namespace trine {

using namespace detail;

namespace {

std::vector<Array> results_on(Device device, const std::function<std::vector<Array>()>& function) {
  const DeviceScope scope(device);
  std::vector<Array> results = function();
  if (results.empty()) throw ValueError("validate: the function returned no array");
  for (Array& result : results) {
    if (result.device() != device) {
      fail<DeviceError>(
          "validate: a result is on {} in the run for {}; make the inputs inside the function, or move them "
          "with to_device",
          result.device().name(), device.name());
    }
    result = copy(result.to_device("serial"));
  }
  return results;
}

Array gaps_between(const Array& a, const Array& b) {
  if (a.dtype() == bool_) return astype(a != b, float64);
  if (!is_inexact(a.dtype()))
    return astype(astype(maximum(a, b), uint64) - astype(minimum(a, b), uint64), float64);
  const auto between = [](const Array& x, const Array& y) {
    const Array gaps = abs(astype(x, float64) - y);
    return where((x == y) | (isnan(x) & isnan(y)), 0, where(isnan(gaps), HUGE_VAL, gaps));
  };
  return hypot(between(real(a), real(b)), between(imag(a), imag(b)));
}

/// The lower median of the distinct sizes above zero, so that neither an outlier nor a mask's fill sets it.
double typical_size(const Array& sizes) {
  const Array distinct = unique_values(sizes[sizes > 0]);
  return distinct.size() == 0 ? 0 : distinct[(distinct.size() - 1) / 2].item<double>();
}

Array allowed_gaps(const Array& expected, const ValidateOptions& options) {
  const Array sizes = ravel(hypot(astype(real(expected), float64), astype(imag(expected), float64)));
  const Array finite = where(isfinite(sizes), sizes, 0);
  return options.rtol * finite + (options.atol ? *options.atol : options.rtol * typical_size(finite));
}

std::string index_text(std::int64_t place, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) place /= std::exchange(shape[axis], place % shape[axis]);
  return to_string(shape);
}

void compare(const Array& actual, const Array& expected, const ValidateOptions& options,
             Comparison& comparison) {
  if (actual.shape() != expected.shape() || actual.dtype() != expected.dtype()) {
    comparison.largest_difference = HUGE_VAL;
    comparison.description =
        fmt::format("is {} {}, and on serial {} {}", name(actual.dtype()), to_string(actual.shape()),
                    name(expected.dtype()), to_string(expected.shape()));
    return;
  }
  const Array gaps = ravel(gaps_between(actual, expected));
  comparison.largest_difference = gaps.size() > 0 ? max(gaps).item<double>() : 0;
  if (comparison.largest_difference == 0) {
    comparison.agrees = true;
    comparison.description = "equals serial's";
    return;
  }
  const Array bounds = is_inexact(expected.dtype()) ? allowed_gaps(expected, options) : zeros_like(gaps);
  const Array too_far = gaps > bounds;
  comparison.agrees = !any(too_far).item<bool>();
  const auto worst = argmax(comparison.agrees ? gaps : where(too_far, gaps, 0)).item<std::int64_t>();
  comparison.description = fmt::format(
      "{} by {:.3g}, of {:.3g} allowed: at {} it is {}, and on serial {}",
      comparison.agrees ? "differs" : "DISAGREES", gaps[worst].item<double>(), bounds[worst].item<double>(),
      index_text(worst, actual.shape()), to_string(ravel(actual)[worst]), to_string(ravel(expected)[worst]));
}

}  // namespace

ValidationReport validate(const std::function<std::vector<Array>()>& function, ValidateOptions options) {
  if (const double atol = options.atol.value_or(0); !(options.rtol >= 0 && atol >= 0))
    fail<ValueError>("validate: rtol {} and atol {} must be 0 or more", options.rtol, atol);
  const std::vector<Array> expected = results_on("serial", function);
  ValidationReport report;
  for (const BackendInfo& backend : backends()) {
    if (backend.name == "serial" || backend.devices.empty()) continue;
    const std::vector<Array> actual = results_on(backend.devices[0], function);
    if (actual.size() != expected.size())
      fail<ValueError>("validate: the function returned {} arrays on {}, and {} on serial", actual.size(),
                       backend.devices[0], expected.size());
    for (std::int64_t i = 0; i < std::ssize(actual); ++i)
      compare(actual[i], expected[i], options,
              report.comparisons.emplace_back(Comparison{backend.devices[0], i}));
  }
  if (report.comparisons.empty())
    throw BackendError("validate: only serial is usable, so there is nothing to compare");
  return report;
}

std::string to_string(const ValidationReport& report) {
  std::vector<std::string> lines;
  lines.reserve(report.comparisons.size());
  for (const Comparison& each : report.comparisons)
    lines.push_back(fmt::format("{}: result {} {}", each.device, each.result, each.description));
  return support::join(lines, "\n");
}

}  // namespace trine
