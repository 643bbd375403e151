#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "ops/apply.hpp"

namespace trine {

using namespace detail;

Array isclose(Operand a, Operand b, Tolerance tolerance) {
  auto [given, wanted] = array_pair(a, b, "isclose");
  broadcast_pair(given.shape(), wanted.shape(), "isclose");
  const DType dtype = average_of(wanted.dtype());
  wanted = in_dtype(std::move(wanted), dtype);
  const Array bound = tolerance.atol + tolerance.rtol * abs(wanted);
  Array within = abs(given - wanted) <= bound;
  if (is_complex(dtype) || tolerance.rtol > 1) {
    // The bound may overflow, and would then admit anything.
    const Array quarter = wanted * 0.25;
    within = where(isfinite(bound), std::move(within),
                   abs(given * 0.25 - quarter) <= tolerance.atol / 4 + tolerance.rtol * abs(quarter));
  }
  Array close = (std::move(within) && isfinite(wanted)) || given == wanted;
  return tolerance.equal_nan ? std::move(close) || (isnan(given) && isnan(wanted)) : close;
}

bool allclose(Operand a, Operand b, Tolerance tolerance) {
  return all(isclose(std::move(a), std::move(b), tolerance)).item<bool>();
}

bool array_equal(Array a, Array b, bool equal_nan) {
  const Array left = consume(a);
  const Array right = consume(b);
  if (left.shape() != right.shape()) return false;
  return all(equal_nan ? left == right || (isnan(left) && isnan(right)) : left == right).item<bool>();
}

}  // namespace trine
