#include <trine/calculus.hpp>
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/axis_views.hpp"
#include "ops/excerpts.hpp"

namespace trine {

using namespace detail;

namespace {

/// Integers are subtracted first, since a float may not tell large ones apart, such as times in nanoseconds.
Array steps_between(const Array& coordinates) {
  if (is_inexact(coordinates.dtype())) return diff(coordinates);
  const Array gaps = diff(in_dtype(coordinates, uint64));
  return where(coordinates[Slice{1}] < coordinates[Slice{0, -1}], -astype(-gaps, float64),
               astype(gaps, float64));
}

/// The derivative at the first sample, in the interior, and at the last sample.
using Pieces = std::vector<Array>;

/// The finite differences of an array along one axis.
struct Differences {
  Array at(std::int64_t place) const {
    return along(f, axis, place == -1 ? Slice{-1} : Slice{place, place + 1});
  }
  Array before() const { return along(f, axis, Slice{0, -2}); }
  Array after() const { return along(f, axis, Slice{2}); }
  Array weighted(std::int64_t first, const Array& a, const Array& b, const Array& c) const {
    return a * at(first) + b * at(first + 1) + c * at(first + 2);
  }

  Pieces even(const Array& step) const {
    Array interior = (after() - before()) / (2.0 * step);
    if (edge_order == 1) return {(at(1) - at(0)) / step, std::move(interior), (at(-1) - at(-2)) / step};
    return {weighted(0, -1.5 / step, 2.0 / step, -0.5 / step), std::move(interior),
            weighted(-3, 0.5 / step, -2.0 / step, 1.5 / step)};
  }

  /// The slopes of the parabolas through three neighbours, which are `g` and then `h` apart.
  Pieces uneven(const Array& steps) const {
    Array g = laid_along(steps[Slice{0, -1}], f, axis);
    Array h = laid_along(steps[Slice{1}], f, axis);
    Array interior = -h / (g * (g + h)) * before() + (h - g) / (g * h) * along(f, axis, Slice{1, -1}) +
                     g / (h * (g + h)) * after();
    if (edge_order == 1)
      return {(at(1) - at(0)) / steps[0], std::move(interior), (at(-1) - at(-2)) / steps[-1]};
    g = steps[0];
    h = steps[1];
    Array first = weighted(0, -(2.0 * g + h) / (g * (g + h)), (g + h) / (g * h), -g / (h * (g + h)));
    g = steps[-2];
    h = steps[-1];
    return {std::move(first), std::move(interior),
            weighted(-3, h / (g * (g + h)), -(h + g) / (g * h), (2.0 * h + g) / (h * (g + h)))};
  }

  Pieces between(const Array& coordinates) const {
    if (coordinates.shape() != Shape(f.shape()[axis]))
      fail<ShapeError>("gradient: coordinates of shape {} do not fit axis {} of shape {}",
                       to_string(coordinates.shape()), axis, to_string(f.shape()));
    const Array steps = steps_between(coordinates);
    // With equal steps the middle sample has no part in its own derivative, even if it is NaN.
    const Array is_even = all(steps == steps[0]);
    Pieces pieces = even(steps[0]);
    Pieces general = uneven(steps);
    for (std::size_t i = 0; i < pieces.size(); ++i)
      pieces[i] = where(is_even, std::move(pieces[i]), std::move(general[i]));
    return pieces;
  }

  const Array& f;
  std::size_t axis;
  std::int64_t edge_order;
};

Array sequence_of(Array x, const char* operation) {
  if (x.ndim() > 1 || x.size() == 0)
    fail<ShapeError>("{}: shape {} must be 1-d, and not empty", operation, to_string(x.shape()));
  return x.ndim() == 1 ? x : ravel(std::move(x));
}

}  // namespace

std::vector<Array> gradient(Array f, GradientOptions options) {
  constexpr const char* operation = "gradient";
  const DType dtype = average_of(working_dtype(Takes::numbers, f.dtype(), operation));
  const Array values = in_dtype(std::move(f), dtype);
  const std::size_t rank = values.shape().size();
  const Shape axes = options.axis.list().value_or(row_major_order(rank));
  checked_axes(axes, rank, operation);
  if (options.spacing.empty()) options.spacing.emplace_back(1.0);
  std::vector<Array> spacings;
  spacings.reserve(options.spacing.size());
  for (Operand& spacing : options.spacing) spacings.push_back(array_beside(spacing, values, operation));
  const bool is_shared = spacings.size() == 1 && spacings[0].ndim() == 0;
  if (!is_shared && spacings.size() != axes.size())
    fail<TypeError>("{}: there are {} spacings for {} axes", operation, spacings.size(), axes.size());
  if (options.edge_order != 1 && options.edge_order != 2)
    fail<ValueError>("{}: the edge order is {}, and not 1 or 2", operation, options.edge_order);

  std::vector<Array> derivatives;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Differences differences{values, checked_axis(axes[i], rank, operation), options.edge_order};
    if (values.shape()[differences.axis] <= options.edge_order)
      fail<ShapeError>("{}: axis {} of shape {} needs at least {} samples", operation, axes[i],
                       to_string(values.shape()), options.edge_order + 1);
    const Array& spacing = spacings[is_shared ? 0 : i];
    Pieces pieces = spacing.ndim() == 0 ? differences.even(spacing) : differences.between(spacing);
    for (Array& piece : pieces) piece = in_dtype(std::move(piece), dtype);
    derivatives.push_back(concat(std::move(pieces), axes[i]));
  }
  return derivatives;
}

Array trapezoid(Array y, TrapezoidOptions options) {
  const Array values = consume(y);
  const std::size_t axis = checked_axis(options.axis, values.shape().size(), "trapezoid");
  Operand widths = std::move(options.dx);
  if (const std::optional<Array>& x = options.x)
    widths = x->ndim() == 1 ? laid_along(diff(*x), values, axis) : diff(*x, options.axis);
  Array areas = std::move(widths) * (along(values, axis, Slice{1}) + along(values, axis, Slice{0, -1})) / 2.0;
  return sum(std::move(areas), options.axis);
}

Array ediff1d(Array x, std::optional<Array> to_end, std::optional<Array> to_begin) {
  const Array flat = ravel(std::move(x));
  const auto fitted = [&](Array values) {
    if (kind_of(values.dtype()) > kind_of(flat.dtype()))
      fail<TypeError>("ediff1d: {} cannot be joined to differences of {}", name(values.dtype()),
                      name(flat.dtype()));
    return in_dtype(ravel(std::move(values)), flat.dtype());
  };
  std::vector<Array> parts;
  if (to_begin) parts.push_back(fitted(*std::move(to_begin)));
  parts.push_back(flat[Slice{1}] - flat[Slice{0, -1}]);
  if (to_end) parts.push_back(fitted(*std::move(to_end)));
  return parts.size() == 1 ? std::move(parts[0]) : concat(std::move(parts));
}

Array unwrap(Array phase, UnwrapOptions options) {
  constexpr const char* operation = "unwrap";
  const Array values = consume(phase);
  Array jumps = diff(values, options.axis);
  const std::size_t axis = checked_axis(options.axis, values.shape().size(), operation);
  const Array period = array_beside(options.period, values, operation);
  const DType dtype = working_dtype(Takes::ordered, result_type(values.dtype(), period.dtype()), operation);
  if (kind_of(dtype) < Kind::signed_integer)
    fail<TypeError>("{}: {} cannot hold a backward jump", operation, name(dtype));
  const Array half = is_inexact(dtype) ? period / 2 : floor_divide(period, 2);
  Array wrapped = (jumps + half) % period - half;
  // A jump of exactly half a period keeps its direction. Integers with an odd period have no such jump.
  Array is_tie = wrapped == -half && jumps > 0;
  if (!is_inexact(dtype)) is_tie = std::move(is_tie) && period % 2 == 0;
  wrapped = where(std::move(is_tie), half, std::move(wrapped));
  Array stays = options.discont ? abs(jumps) < *options.discont : abs(jumps) < period / 2;
  Array corrections = where(std::move(stays), 0, consume(wrapped) - consume(jumps));
  Array rest = along(values, axis, Slice{1}) + cumulative_sum(std::move(corrections), {.axis = options.axis});
  return concat({in_dtype(along(values, axis, Slice{0, 1}), dtype), in_dtype(std::move(rest), dtype)},
                options.axis);
}

Array convolve(Array a, Array v, signal::Mode mode) {
  Array longer = sequence_of(std::move(a), "convolve");
  Array shorter = sequence_of(std::move(v), "convolve");
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  // An FFT would bury the small results, such as the tails of a distribution, under the large ones' errors.
  return signal::convolve(std::move(longer), std::move(shorter),
                          {.mode = mode, .method = signal::Method::direct});
}

Array correlate(Array a, Array v, signal::Mode mode) {
  require_vector(a.shape(), "correlate");
  require_vector(v.shape(), "correlate");
  Array first = sequence_of(std::move(a), "correlate");
  Array second = sequence_of(std::move(v), "correlate");
  if (is_complex(second.dtype())) second = conj(std::move(second));
  if (first.size() >= second.size()) return convolve(std::move(first), flip(std::move(second)), mode);
  // NumPy then rounds the middle of `same` the other way.
  return copy(flip(convolve(flip(std::move(first)), std::move(second), mode)));
}

}  // namespace trine
