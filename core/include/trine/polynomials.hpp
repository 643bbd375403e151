// A polynomial is an array of its coefficients, with the highest power first.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

/// The values at `x`, by Horner's rule.
TRINE_API Array polyval(Array p, Array x);
TRINE_API Array polyadd(Array a, Array b);
TRINE_API Array polysub(Array a, Array b);
/// The powers of a 1-d array as columns, which by default are as many as the rows.
TRINE_API Array vander(Array x, std::optional<std::int64_t> columns = std::nullopt, bool increasing = false);

// The rest wait for the device, since the shapes or the dtypes of their results depend on the values.

/// The product, without the factors' leading zeros.
TRINE_API Array polymul(Array a, Array b);
/// The polynomial with these roots, or the characteristic polynomial of a matrix. It is real if complex roots
/// come in conjugate pairs.
TRINE_API Array poly(Array zeros);
/// In no particular order. They are real if they all are, and so are the coefficients.
TRINE_API Array roots(Array p);

/// Real values if every imaginary part is below `tolerance`, which above 1 counts in units of the dtype's ε.
TRINE_API Array real_if_close(Array x, double tolerance = 100);

/// `scaled` takes the variance of the data from the residuals; `unscaled` takes it from the weights.
enum class FitCovariance : std::uint8_t { none, scaled, unscaled };

struct PolyfitOptions {
  ByName by_name = {};
  std::optional<double> rcond = std::nullopt;   ///< As for `lstsq`; by default ε times the number of points.
  std::optional<Array> weights = std::nullopt;  ///< They multiply the residuals before those are squared.
  FitCovariance covariance = FitCovariance::none;
};

struct PolynomialFit {
  Array coefficients;  ///< With a column for each column of `y`.
  Array residuals;
  Array rank;  ///< If it is not above the degree, the points do not determine the fit.
  Array singular_values;
  std::optional<Array> covariance;
};

/// The polynomial of this degree that is nearest to the points, by least squares.
TRINE_API PolynomialFit polyfit(Array x, Array y, std::int64_t degree, const PolyfitOptions& options = {});

}  // namespace trine
