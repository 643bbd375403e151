#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include <trine/creation.hpp>
#include <trine/linalg.hpp>
#include <trine/smoothing.hpp>

#include "base/shapes.hpp"
#include "ndimage/filters.hpp"

namespace trine::signal {

using namespace detail;
using std::int64_t;

namespace {

/// Gram's polynomials, which are orthonormal over the samples of a window. A fit by least squares is a plain
/// sum of them, so no ill-conditioned system has to be solved.
class GramPolynomials {
 public:
  GramPolynomials(int64_t length, int64_t degree) : length_(static_cast<double>(length)), degree_(degree) {}

  /// A derivative of each polynomial, at a place that counts samples from the window's first.
  std::vector<double> at(double place, int64_t derivative, double spacing) const {
    const double x = place - (length_ - 1) / 2;
    std::vector<double> lower(degree_ + 1);
    std::vector<double> values(degree_ + 1);
    // Each derivative of the three-term recurrence needs the one below. Past the degree they are all zero.
    for (int64_t order = 0; order <= std::min(derivative, degree_ + 1); ++order) {
      lower.swap(values);
      values[0] = order == 0 ? 1 / std::sqrt(length_) : 0;
      for (int64_t k = 0; k < degree_; ++k) {
        const double earlier = k == 0 ? 0 : coupling(k) * values[k - 1];
        values[k + 1] =
            (x * values[k] + static_cast<double>(order) * lower[k] / spacing - earlier) / coupling(k + 1);
      }
    }
    return values;
  }

  /// A row of those for each sample.
  Array table(int64_t derivative, double spacing, Device device) const {
    std::vector<double> rows;
    for (double sample = 0; sample < length_; ++sample)
      std::ranges::copy(at(sample, derivative, spacing), std::back_inserter(rows));
    return reshape(asarray(rows, float64, device), {-1, degree_ + 1});
  }

 private:
  double coupling(int64_t degree) const {
    const auto k = static_cast<double>(degree);
    return k / 2 * std::sqrt((length_ * length_ - k * k) / (4 * k * k - 1));
  }

  double length_;
  int64_t degree_;
};

/// Overwrites the first and the last half window of `y` with the fit to the first and the last window of `x`.
void fit_ends(const Array& y, const Array& x, const GramPolynomials& basis, int64_t length,
              const SavgolOptions& options) {
  const Array samples = basis.table(0, 1, x.device());
  const Array results = options.deriv == 0 ? samples : basis.table(options.deriv, options.delta, x.device());
  const auto fit = [&](Slice window, Slice end) {
    const Array coefficients = matmul(moveaxis(x, options.axis, -1)[{ellipsis, window}], samples);
    moveaxis(y, options.axis, -1)[{ellipsis, end}] = matmul(coefficients, transpose(results[end]));
  };
  fit(Slice{0, length}, Slice{0, length / 2});
  fit(Slice{-length}, Slice{-(length / 2)});
}

}  // namespace

Array medfilt(Array volume, const ndimage::PerAxis<int64_t>& kernel_size) {
  constexpr const char* operation = "medfilt";
  if (volume.dtype() == bool_ || is_complex(volume.dtype()))
    fail<ValueError>("{}: the dtype cannot be {}", operation, name(volume.dtype()));
  if (volume.ndim() == 0) volume = reshape(std::move(volume), 1);
  for (const int64_t side : ndimage::each_of(kernel_size, volume.shape().size(), "kernel_size", operation)) {
    if (side % 2 != 1) fail<ValueError>("{}: kernel_size must be odd and positive, not {}", operation, side);
  }
  return ndimage::median_filter(std::move(volume), kernel_size, {.mode = ndimage::Mode::constant});
}

Array savgol_filter(const Array& x, int64_t window_length, int64_t polyorder, const SavgolOptions& options) {
  constexpr const char* operation = "savgol_filter";
  const std::size_t axis = checked_axis(options.axis, x.shape().size(), operation);
  if (polyorder < 0 || polyorder >= window_length)
    fail<ValueError>("{}: polyorder must be from 0 to below window_length, {}, not {}", operation,
                     window_length, polyorder);
  if (options.deriv < 0) fail<ValueError>("{}: deriv cannot be {}", operation, options.deriv);
  if (options.deriv > 0 && !(std::abs(options.delta) > 0))
    fail<ValueError>("{}: delta cannot be {}", operation, options.delta);
  if (!options.mode && window_length > x.shape()[axis])
    fail<ValueError>("{}: to fit the ends, window_length must be at most the axis's size, {}, not {}",
                     operation, x.shape()[axis], window_length);

  const double spacing = options.deriv > 0 ? options.delta : 1;
  const GramPolynomials basis(window_length, polyorder);
  ndimage::Window line = ndimage::line_window(x, axis, window_length, 0, operation).reflected();
  const std::vector<double> middle =
      basis.at(static_cast<double>(window_length - 1) / 2, options.deriv, spacing);
  for (int64_t tap = 0; tap < window_length; ++tap) {
    const std::vector<double> here = basis.at(static_cast<double>(tap), 0, 1);
    line.weights.emplace_back(std::inner_product(here.begin(), here.end(), middle.begin(), 0.0));
  }
  const DType dtype = x.dtype() == float32 ? float32 : result_type(x.dtype(), float64);
  const ndimage::Border border{{options.mode.value_or(ndimage::Mode::nearest)}, options.cval};
  Array y = ndimage::correlate_line(x, std::move(line), border, {x.dtype(), false, dtype, 0, operation});
  if (!options.mode && window_length > 1) fit_ends(y, x, basis, window_length, options);
  return y;
}

}  // namespace trine::signal
