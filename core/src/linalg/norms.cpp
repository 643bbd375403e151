#include <cmath>

#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "linalg/matrices.hpp"

namespace trine::linalg {

using namespace detail;

namespace {

/// Of sizes, so that the largest of none is 0.
Array extreme(Array sizes, bool largest, const Axes& axes, bool keepdims) {
  if (largest && sizes.size() == 0) return sum(std::move(sizes), axes, {.keepdims = keepdims});
  return largest ? max(std::move(sizes), axes, {.keepdims = keepdims})
                 : min(std::move(sizes), axes, {.keepdims = keepdims});
}

/// In double precision, so that the powers of single precision stay in range.
Array power_norm(const Array& x, double power, const Axes& axes, bool keepdims) {
  const Array wide = in_dtype(x, result_type(x.dtype(), float64));
  const SumOptions options{.keepdims = keepdims};
  if (std::isinf(power)) return extreme(abs(wide), power > 0, axes, keepdims);
  if (power == 0) return count_nonzero(x, axes, {.keepdims = keepdims});
  if (power == 1) return sum(abs(wide), axes, options);
  if (power != 2) return pow(sum(pow(abs(wide), power), axes, options), 1 / power);
  return sqrt(
      sum(is_complex(x.dtype()) ? square(real(wide)) + square(imag(wide)) : square(wide), axes, options));
}

Array norm_of_matrices(const Array& x, const NormOrder& order) {
  if (order.name == "nuc") return sum(svdvals(x), -1);
  if (!order.number && (order.name.empty() || order.name == "fro")) return power_norm(x, 2, {-2, -1}, false);
  const double power = order.number.value_or(0);
  if (std::abs(power) == 2) return extreme(svdvals(x), power > 0, -1, false);
  if (std::abs(power) == 1 || std::isinf(power))
    return extreme(power_norm(x, 1, std::isinf(power) ? -1 : -2, false), power > 0, -1, false);
  fail<ValueError>("matrix_norm: the order {} is not fro, nuc, or plus or minus 1, 2 or infinity",
                   order.number ? fmt::format("{}", power) : order.name);
}

DType norm_dtype(const Array& x) { return component_of(average_of(x.dtype())); }

}  // namespace

Array vector_norm(Array x, const NormOptions& options) {
  const Array source = consume(x);
  if (!options.ord.name.empty())
    fail<ValueError>("vector_norm: the order {} is not a number", options.ord.name);
  checked_axes(options.axis.list().value_or(Shape()), source.shape().size(), "vector_norm");
  Array result = power_norm(source, options.ord.number.value_or(2), options.axis, options.keepdims);
  return in_dtype(std::move(result), norm_dtype(source));
}

Array matrix_norm(Array x, const NormOptions& options) {
  const Array source = consume(x);
  const Shape axes = options.axis.list().value_or(Shape{-2, -1});
  require_matrices(source.shape(), "matrix_norm");
  if (axes.size() != 2) fail<AxisError>("matrix_norm: axes {} are not two", to_string(axes));
  const Shape shape = reduced_list(source.shape(), checked_axes(axes, source.shape().size(), "matrix_norm"),
                                   options.keepdims);
  return reshape(
      in_dtype(norm_of_matrices(moveaxis(source, axes, {-2, -1}), options.ord), norm_dtype(source)), shape);
}

Array norm(Array x, const NormOptions& options) {
  const std::size_t axes = options.axis.list().value_or(x.shape()).size();
  if (axes > 2 && (options.ord.number || !options.ord.name.empty()))
    fail<ValueError>("norm: an order needs one axis or two, not {}", axes);
  return axes == 2 ? matrix_norm(std::move(x), options) : vector_norm(std::move(x), options);
}

}  // namespace trine::linalg
