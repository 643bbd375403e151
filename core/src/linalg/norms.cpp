#include <cmath>

#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "linalg/matrices.hpp"
#include "ops/array_reduction.hpp"
#include "ops/reducing.hpp"

namespace trine::linalg {

using namespace detail;

namespace {

/// Of sizes, so that the largest of none is 0.
Array extreme(Array sizes, bool largest, const Axes& axes, bool keepdims) {
  if (largest && sizes.size() == 0) return sum(std::move(sizes), axes, {.keepdims = keepdims});
  return largest ? max(std::move(sizes), axes, {.keepdims = keepdims})
                 : min(std::move(sizes), axes, {.keepdims = keepdims});
}

/// After Blue: beside the plain sum of squares, one is scaled down and one up, for when it leaves the range.
ir::Value lower_euclidean(const Call& call) {
  constexpr double scale = 0x1p600;
  const ir::Value x = call[0];
  const auto squares = [&](const auto& of_part) {
    const ir::Expr real = of_part(x.re);
    if (!x.is_complex()) return ir::Term{real * real, 0};
    const ir::Expr imaginary = of_part(x.im);
    return ir::Term{real * real + imaginary * imaginary, 0};
  };
  // The addend is too small to count in a sum that has overflowed, and spares the processor slow underflows.
  const ir::State totals =
      call.builder.reduce({squares([](ir::Expr part) { return part; }),
                           squares([](ir::Expr part) { return (abs(part) + 0x1p100) * (1 / scale); }),
                           squares([](ir::Expr part) { return part * scale; })},
                          combine_each<TRINE_OP_add>, true);
  const ir::Expr large = is_infinite(totals[0]);
  const ir::Expr small = totals[0] < 0x1p-900;
  return sqrt(select(large, totals[1], select(small, totals[2], totals[0]))) *
         select(large, scale, select(small, 1 / scale, constant_like(totals[0], 1)));
}

Array euclidean_norm(Array x, const Axes& axes, bool keepdims) {
  const DType dtype = x.dtype();
  if (component_of(dtype) == float64)
    return ArrayReduction("norm", x, axes, keepdims).run(lower_euclidean, dtype, float64, 0);
  // The squares of any other dtype stay in the range of float64.
  const Array wide = in_double(std::move(x));
  return sqrt(sum(is_complex(dtype) ? square(real(wide)) + square(imag(wide)) : square(wide), axes,
                  {.keepdims = keepdims}));
}

/// In double precision.
Array power_norm(const Array& x, double power, const Axes& axes, bool keepdims) {
  if (power == 0) return count_nonzero(x, axes, {.keepdims = keepdims});
  if (power == 2) return euclidean_norm(x, axes, keepdims);
  const auto sizes = [&] { return abs(in_double(x)); };
  if (std::isinf(power)) return extreme(sizes(), power > 0, axes, keepdims);
  if (power == 1) return sum(sizes(), axes, {.keepdims = keepdims});
  const auto norm_of = [&](Array terms) {
    return pow(sum(pow(std::move(terms), power), axes, {.keepdims = keepdims}), 1 / power);
  };
  if (std::abs(power) < 1 || x.size() == 0) return norm_of(sizes());
  // Measured in the element that counts for most, no power overflows, and those that underflow are
  // negligible.
  const Array dominant = extreme(sizes(), power > 0, axes, true);
  const Array unit = where(dominant > 0 && isfinite(dominant), dominant, 1);
  const Array scaled = norm_of(sizes() / unit);
  return scaled * reshape(unit, scaled.shape());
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
