#include <algorithm>

#include <trine/arrangement.hpp>
#include <trine/calculus.hpp>
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/polynomials.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

namespace {

/// Both with leading zeros up to one length.
std::pair<Array, Array> aligned(Array a, Array b) {
  std::pair both(atleast_1d(std::move(a)), atleast_1d(std::move(b)));
  const std::int64_t excess = both.first.shape()[0] - both.second.shape()[0];
  Array& shorter = excess > 0 ? both.second : both.first;
  if (excess != 0) shorter = concat({zeros(std::abs(excess), shorter.dtype(), shorter.device()), shorter});
  return both;
}

/// The places of the coefficients that are not zero.
std::vector<std::int64_t> terms_of(const Array& p, const char* operation) {
  require_vector(p.shape(), operation);
  const std::vector<bool> present = astype(p, bool_).to_vector<bool>();
  std::vector<std::int64_t> places;
  for (std::size_t place = 0; place < present.size(); ++place) {
    if (present[place]) places.push_back(static_cast<std::int64_t>(place));
  }
  return places;
}

Array without_leading_zeros(const Array& p) {
  const std::vector<std::int64_t> terms = terms_of(p, "polymul");
  return terms.empty() ? zeros(1, p.dtype(), p.device()) : p[Slice{terms.front()}];
}

Array with_roots(const Array& values) {
  Array p = ones(1, values.dtype(), values.device());
  for (const Array& root : unstack(-values))
    p = concat({p[Slice{0, 1}], p[Slice{1}] + root * p[Slice{0, -1}], root * p[Slice{-1}]});
  return p;
}

void check_fit(const Array& x, const Array& y, std::int64_t degree, const PolyfitOptions& options) {
  if (degree < 0 || degree == INT64_MAX) fail<ValueError>("polyfit: the degree cannot be {}", degree);
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape()[0] != x.size())
    fail<TypeError>("polyfit: shapes {} and {} must be (n,), and (n,) or (n, k), for some points",
                    to_string(x.shape()), to_string(y.shape()));
  if (options.weights && options.weights->shape() != x.shape())
    fail<TypeError>("polyfit: the weights' shape {} is not {}", to_string(options.weights->shape()),
                    to_string(x.shape()));
  if (options.covariance == FitCovariance::scaled && x.size() <= degree + 1)
    fail<ValueError>("polyfit: scaling the covariance needs more than {} points", degree + 1);
}

}  // namespace

Array polyval(Array p, Array x) {
  if (p.ndim() == 0) fail<TypeError>("polyval: the coefficients need an axis");
  const Array points = consume(x);
  Array values = zeros_like(points);
  for (Array& coefficient : unstack(consume(p))) values = std::move(values) * points + std::move(coefficient);
  return values;
}

Array polyadd(Array a, Array b) {
  auto [first, second] = aligned(std::move(a), std::move(b));
  return std::move(first) + std::move(second);
}

Array polysub(Array a, Array b) {
  auto [first, second] = aligned(std::move(a), std::move(b));
  return std::move(first) - std::move(second);
}

Array polymul(Array a, Array b) {
  return convolve(without_leading_zeros(atleast_1d(std::move(a))),
                  without_leading_zeros(atleast_1d(std::move(b))));
}

Array vander(Array x, std::optional<std::int64_t> columns, bool increasing) {
  require_vector(x.shape(), "vander");
  const std::int64_t rows = x.size();
  const std::int64_t count = columns.value_or(rows);
  const DType dtype = result_type(x.dtype(), int64);
  if (count <= 1) return ones({rows, count}, dtype, x.device());
  // A few columns come from one pass, which is quicker than a scan of such short rows.
  if (constexpr std::int64_t few = 8; count <= few) {
    std::vector<Array> powers{ones(rows, dtype, x.device()), in_dtype(std::move(x), dtype)};
    while (std::ssize(powers) < count) powers.push_back(powers.back() * powers[1]);
    if (!increasing) std::ranges::reverse(powers);
    return stack(std::move(powers), 1);
  }
  Array factors = broadcast_to(expand_dims(in_dtype(std::move(x), dtype), 1), {rows, count - 1});
  Array powers = cumulative_prod(std::move(factors), {.axis = 1, .include_initial = true});
  return increasing ? powers : copy(flip(std::move(powers), 1));
}

Array poly(Array zeros) {
  Array given = atleast_1d(std::move(zeros));
  const bool is_real = !is_complex(given.dtype());
  if (given.ndim() == 2 && given.shape()[0] == given.shape()[1] && given.size() > 0)
    given = linalg::eigvals(given);
  if (given.ndim() != 1)
    fail<ShapeError>("poly: shape {} must be 1-d, or square and not empty", to_string(given.shape()));
  if (given.size() == 0) return ones({}, float64, given.device());
  Array p = with_roots(in_dtype(given, given.dtype() == float16 ? float64 : average_of(given.dtype())));
  if (!is_complex(p.dtype())) return p;
  const bool is_paired = is_real || assume(all(sort(given) == sort(conj(given))));
  return is_paired ? copy(real(std::move(p))) : p;
}

Array roots(Array p) {
  const Array given = atleast_1d(std::move(p));
  const Device device = given.device();
  const std::vector<std::int64_t> terms = terms_of(given, "roots");
  if (terms.empty()) return zeros(0, float64, device);
  const std::int64_t degree = terms.back() - terms.front();
  const std::int64_t at_origin = given.size() - 1 - terms.back();
  if (degree == 0) return zeros(at_origin, float64, device);
  const DType dtype = average_of(given.dtype());
  // Single precision loses the roots of a high degree.
  const Array kept = in_dtype(given[Slice{terms.front(), terms.back() + 1}], result_type(dtype, float64));
  const Array companion =
      concat({(-kept[Slice{1}] / kept[0])[newaxis], eye(degree - 1, degree, 0, kept.dtype(), device)});
  Array values = in_dtype(linalg::eigvals(companion), result_type(dtype, complex64));
  if (!is_complex(dtype) && !assume(any(imag(values)))) values = real(std::move(values));
  return concat({values, zeros(at_origin, values.dtype(), device)});
}

Array real_if_close(Array x, double tolerance) {
  if (!is_complex(x.dtype())) return x;
  const double limit = tolerance > 1 ? tolerance * epsilon_of(component_of(x.dtype())) : tolerance;
  return assume(all(abs(imag(x)) < limit)) ? real(std::move(x)) : x;
}

PolynomialFit polyfit(Array x, Array y, std::int64_t degree, const PolyfitOptions& options) {
  check_fit(x, y, degree, options);
  const std::int64_t points = x.size();
  const double rcond =
      options.rcond.value_or(static_cast<double>(points) * epsilon_of(component_of(average_of(x.dtype()))));
  const bool has_columns = y.ndim() == 2;
  const auto by_row = [&](const Array& vector) { return has_columns ? expand_dims(vector, 1) : vector; };
  Array powers = vander(std::move(x) + 0.0, degree + 1);
  Array values = std::move(y) + 0.0;
  if (options.weights) {
    const Array weights = *options.weights + 0.0;
    powers = std::move(powers) * expand_dims(weights, 1);
    values = std::move(values) * by_row(weights);
  }
  // Columns of one length make the system far better conditioned.
  const Array lengths = sqrt(sum(square(powers), 0));
  powers = std::move(powers) / lengths;
  const auto [solution, residuals, rank, singular_values] = linalg::lstsq(powers, std::move(values), rcond);
  PolynomialFit fit{solution / by_row(lengths), residuals, rank, singular_values, std::nullopt};
  if (options.covariance == FitCovariance::none) return fit;
  Array covariance = linalg::inv(matmul(transpose(powers), powers)) / linalg::outer(lengths, lengths);
  if (has_columns) covariance = expand_dims(std::move(covariance), 2);
  const bool is_scaled = options.covariance == FitCovariance::scaled;
  fit.covariance = is_scaled ? covariance * (residuals / (points - degree - 1)) : covariance;
  return fit;
}

}  // namespace trine
