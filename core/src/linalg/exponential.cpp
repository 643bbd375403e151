// The matrix exponential, by scaling and squaring in double precision. It takes a Taylor polynomial where
// Padé's quotient is usual, because products are far quicker than a solve on a GPU and on many cores. The
// scale comes from the norms of powers, as in Al-Mohy and Higham's method, which spares non-normal matrices
// many squarings.
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>
#include <trine/solvers.hpp>

#include "array/transfer.hpp"
#include "linalg/matrices.hpp"

namespace trine::linalg {

using namespace detail;

namespace {

constexpr int degree = 20;
constexpr int highest_power = 5;
/// Up to this norm, the polynomial is the exponential of a matrix within a rounding of the given one.
constexpr double reach = 1.43;
/// Up to this norm, the powers stay in range.
constexpr double largest_norm = 0x1p200;

Array one_norms(const Array& x) { return max(sum(abs(x), -2, {.keepdims = true}), -1, {.keepdims = true}); }

/// How often these sizes must be halved to be at most the limit.
Array halvings_for(const Array& sizes, double limit) {
  return astype(where(isfinite(sizes) && sizes > limit, ceil(log2(sizes / limit)), 0), int32);
}

/// Paterson and Stockmeyer's scheme: Horner's rule in the highest power. `powers` starts with the identity.
Array taylor_polynomial(const std::vector<Array>& powers) {
  std::array<double, degree + 1> coefficients{1};
  for (int k = 1; k <= degree; ++k) coefficients.at(k) = coefficients.at(k - 1) / k;
  Array total = powers.back() * coefficients.back();
  for (int first = degree - highest_power; first >= 0; first -= highest_power) {
    for (int k = highest_power; k-- > 0;) total = std::move(total) + powers[k] * coefficients.at(first + k);
    if (first > 0) total = matmul(std::move(total), powers.back());
  }
  return total;
}

struct Scaled {
  Array exponential;
  Array squarings;  ///< Those that each matrix still needs.
};

Scaled scaled_exponential(const Array& a, const Array& identity) {
  const Array one = ones({}, float64, a.device());
  const Array early = halvings_for(one_norms(a), largest_norm);
  std::vector<Array> powers{identity, a * ldexp(one, -early)};
  while (powers.size() <= highest_power) powers.push_back(matmul(powers.back(), powers[1]));
  const auto growth = [&](int k) { return pow(one_norms(powers[k]), 1.0 / k); };
  const Array late = halvings_for(maximum(growth(highest_power - 1), growth(highest_power)), reach);
  for (int k = 1; k <= highest_power; ++k) powers[k] = std::move(powers[k]) * ldexp(one, late * -k);
  return {taylor_polynomial(powers), early + late};
}

}  // namespace

Array expm(Array a) {
  if (a.size() == 1 && a.ndim() < 2) a = reshape(std::move(a), {1, 1});
  require_square(a, "expm");
  const DType dtype = computed_in(average_of(a.dtype()));
  if (a.size() == 0 || rows_of(a) == 1) return exp(in_dtype(std::move(a), dtype));
  const Array matrices = in_double(std::move(a));
  const Array identity = eye(rows_of(matrices), std::nullopt, 0, bool_, matrices.device());
  auto [result, squarings] = scaled_exponential(matrices, identity);
  const auto most = [&, &counts = squarings] {
    const Assuming assuming;
    return max(counts).item<std::int32_t>();
  }();
  // Each squaring doubles the error. The diagonal of a triangular matrix's exponential is known without that.
  const auto is_zero = [](const Array& x) { return all(x == 0, {-2, -1}, {.keepdims = true}); };
  const Array is_triangular = is_zero(tril(matrices, -1)) || is_zero(triu(matrices, 1));
  const Array exponents = diagonal(matrices)[{ellipsis, newaxis, Slice{}}];
  for (std::int32_t done = 0; done <= most; ++done) {
    if (done > 0) result = where(squarings >= done, matmul(result, result), result);
    const Array scale = ldexp(ones({}, float64, matrices.device()), minimum(done - squarings, 0));
    result = where(is_triangular && identity, exp(exponents * scale), std::move(result));
  }
  return in_dtype(std::move(result), dtype);
}

}  // namespace trine::linalg
