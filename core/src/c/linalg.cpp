// The C interface's linear algebra, apart from the functions that belong to a family.
#include <charconv>
#include <string_view>

#include "c/boundary.hpp"

using namespace trine;
using namespace trine::c;
using namespace trine::linalg;

namespace {

template <class Pair>
std::array<trine_array, 2> both(const Pair& results) {
  const auto& [first, second] = results;
  return {{{first}, {second}}};
}

NormOrder order_from(const char* text) {
  require(text, "the order");
  const std::string_view whole = text;
  double number = 0;
  const auto [end, error] = std::from_chars(whole.begin(), whole.end(), number);
  return error == std::errc() && end == whole.end() ? NormOrder(number) : NormOrder(text);
}

}  // namespace

trine_code trine_einsum(const char* subscripts, int32_t count, const trine_array* const* arrays,
                        trine_array** result) {
  return giving(
      [&] {
        require(subscripts, "the text of the subscripts");
        return einsum(subscripts, arrays_from(count, arrays));
      },
      result);
}

trine_code trine_diagonal(const trine_array* x, int64_t offset, trine_array** result) {
  return giving([&] { return linalg::diagonal(array_of(x), offset); }, result);
}

trine_code trine_trace(const trine_array* x, int64_t offset, trine_array** result) {
  return giving([&] { return linalg::trace(array_of(x), offset); }, result);
}

trine_code trine_matrix_power(const trine_array* x, int64_t exponent, trine_array** result) {
  return giving([&] { return matrix_power(array_of(x), exponent); }, result);
}

trine_code trine_vector_norm(const trine_array* x, double order, int32_t count, const int64_t* axes,
                             int32_t keepdims, trine_array** result) {
  return giving(
      [&] {
        return vector_norm(array_of(x),
                           {.axis = optional_list(count, axes), .keepdims = keepdims != 0, .ord = order});
      },
      result);
}

trine_code trine_matrix_norm(const trine_array* x, const char* order, trine_array** result) {
  return giving([&] { return matrix_norm(array_of(x), {.ord = order_from(order)}); }, result);
}

trine_code trine_slogdet(const trine_array* x, trine_array** sign, trine_array** logabsdet) {
  return giving([&] { return both(slogdet(array_of(x))); }, sign, logabsdet);
}

trine_code trine_lstsq(const trine_array* a, const trine_array* b, trine_array** solution,
                       trine_array** residuals, trine_array** rank, trine_array** singular_values) {
  return giving(
      [&] {
        const LeastSquares fit = lstsq(array_of(a), array_of(b));
        return std::array<trine_array, 4>{
            {{fit.solution}, {fit.residuals}, {fit.rank}, {fit.singular_values}}};
      },
      solution, residuals, rank, singular_values);
}

trine_code trine_solve_triangular(const trine_array* a, const trine_array* b, int32_t upper,
                                  trine_array** result) {
  return giving([&] { return solve_triangular(array_of(a), array_of(b), {.lower = upper == 0}); }, result);
}

trine_code trine_solve_banded(int64_t below, int64_t above, const trine_array* bands, const trine_array* b,
                              trine_array** result) {
  return giving([&] { return solve_banded({below, above}, array_of(bands), array_of(b)); }, result);
}

trine_code trine_lu_factor(const trine_array* a, trine_array** lu, trine_array** pivots) {
  return giving([&] { return both(lu_factor(array_of(a))); }, lu, pivots);
}

trine_code trine_lu_solve(const trine_array* lu, const trine_array* pivots, const trine_array* b,
                          trine_array** result) {
  return giving([&] { return lu_solve({array_of(lu), array_of(pivots)}, array_of(b)); }, result);
}

trine_code trine_cho_solve(const trine_array* factor, const trine_array* b, int32_t upper,
                           trine_array** result) {
  return giving([&] { return cho_solve({array_of(factor), upper == 0}, array_of(b)); }, result);
}

trine_code trine_cholesky(const trine_array* x, int32_t upper, trine_array** result) {
  return giving([&] { return cholesky(array_of(x), upper != 0); }, result);
}

trine_code trine_eigh(const trine_array* x, trine_array** values, trine_array** vectors) {
  return giving([&] { return both(eigh(array_of(x))); }, values, vectors);
}

trine_code trine_eig(const trine_array* x, trine_array** values, trine_array** vectors) {
  return giving([&] { return both(eig(array_of(x))); }, values, vectors);
}

trine_code trine_qr(const trine_array* x, int32_t complete, trine_array** q, trine_array** r) {
  return giving(
      [&] {
        const Qr factors = qr(array_of(x), complete != 0 ? QrMode::complete : QrMode::reduced);
        return std::array<trine_array, 2>{{{factors.q}, {factors.r}}};
      },
      q, r);
}

trine_code trine_svd(const trine_array* x, int32_t full_matrices, trine_array** u, trine_array** s,
                     trine_array** vh) {
  return giving(
      [&] {
        const Svd factors = svd(array_of(x), full_matrices != 0);
        return std::array<trine_array, 3>{{{factors.u}, {factors.s}, {factors.vh}}};
      },
      u, s, vh);
}
