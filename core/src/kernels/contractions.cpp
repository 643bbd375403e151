// The reductions and products of small arrays. They have NumPy's dtypes, and combine their terms in order.
#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.hpp"
#include "kernels/locals.hpp"
#include "kernels/record.hpp"
#include "kernels/vectors.hpp"

namespace trine::detail::vectors {
namespace {

Value combined(Tracer& tracer, std::string_view function, Value a, Value b) {
  return record::compute(tracer, function, std::array{a, b});
}

Value cast(Tracer& tracer, Value value, DType dtype) { return record::convert(tracer, value, dtype, false); }

struct Reduction {
  std::string_view name;
  std::string_view combine;
  DType (*result)(DType element);
};

constexpr auto unchanged = [](DType dtype) { return dtype; };
constexpr auto truth = [](DType /*dtype*/) { return bool_; };
constexpr std::array reductions{
    Reduction{"sum", "add", total_of},
    Reduction{"prod", "multiply", total_of},
    Reduction{"mean", "add", average_of},
    Reduction{"min", "minimum", unchanged},
    Reduction{"max", "maximum", unchanged},
    Reduction{"any", "logical_or", truth},
    Reduction{"all", "logical_and", truth},
    Reduction{"norm", "add", [](DType dtype) { return component_of(average_of(dtype)); }}};

Value squared_magnitude(Tracer& tracer, Value value, DType dtype) {
  const auto square = [&](Value part) {
    const Value real = cast(tracer, part, dtype);
    return combined(tracer, "multiply", real, real);
  };
  if (!is_complex(record::dtype_of(tracer, value))) return square(value);
  const Value real = square(record::compute(tracer, "real", std::array{value}));
  return combined(tracer, "add", real, square(record::compute(tracer, "imag", std::array{value})));
}

Value reduce(Tracer& tracer, const Reduction& reduction, const Items& items) {
  const DType dtype = reduction.result(record::dtype_of(tracer, items.values[0]));
  const DType held = computed_in(dtype);
  std::optional<Value> total;
  for (const Value item : items.values) {
    const Value term =
        reduction.name == "norm" ? squared_magnitude(tracer, item, held) : cast(tracer, item, held);
    total = total ? combined(tracer, reduction.combine, *total, term) : term;
  }
  if (reduction.name == "mean")
    total = combined(tracer, "divide", *total, whole_number(tracer, std::ssize(items.values)));
  if (reduction.name == "norm") total = record::compute(tracer, "sqrt", std::array{*total});
  return cast(tracer, *total, dtype);
}

/// Of vectors and matrices.
Value dot(Tracer& tracer, const Items& a, const Items& b) {
  if (a.shape.empty() || b.shape.empty() || a.shape.size() > 2 || b.shape.size() > 2 ||
      a.shape[a.shape.size() - 1] != b.shape[0])
    fail<ShapeError>("shapes {} and {} have no dot product", to_string(a.shape), to_string(b.shape));
  const DType dtype =
      result_type(record::dtype_of(tracer, a.values[0]), record::dtype_of(tracer, b.values[0]));
  const auto inner = static_cast<std::size_t>(b.shape[0]);
  const std::size_t columns = b.values.size() / inner;
  Items result;
  if (a.shape.size() == 2) result.shape.push_back(a.shape[0]);
  if (b.shape.size() == 2) result.shape.push_back(b.shape[1]);
  for (std::size_t place = 0; std::cmp_less(place, small_size(result.shape)); ++place) {
    std::optional<Value> total;
    for (std::size_t k = 0; k < inner; ++k) {
      const Value left = cast(tracer, a.values[place / columns * inner + k], computed_in(dtype));
      const Value right = cast(tracer, b.values[k * columns + place % columns], computed_in(dtype));
      const Value term = combined(tracer, "multiply", left, right);
      total = total ? combined(tracer, "add", *total, term) : term;
    }
    result.values.push_back(cast(tracer, *total, dtype));
  }
  return from_items(tracer, std::move(result));
}

Value cross(Tracer& tracer, const Items& a, const Items& b) {
  if (a.shape != Shape(3) || b.shape != Shape(3))
    fail<ShapeError>("shapes {} and {} have no cross product", to_string(a.shape), to_string(b.shape));
  Items result{3, {}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t next = (axis + 1) % 3;
    const std::size_t last = (axis + 2) % 3;
    const Value first = combined(tracer, "multiply", a.values[next], b.values[last]);
    const Value second = combined(tracer, "multiply", a.values[last], b.values[next]);
    result.values.push_back(combined(tracer, "subtract", first, second));
  }
  return from_items(tracer, std::move(result));
}

}  // namespace

std::optional<Value> contract(Tracer& tracer, std::string_view function, std::span<const Value> arguments) {
  const auto* reduction = std::ranges::find(reductions, function, &Reduction::name);
  if (reduction != reductions.end() && arguments.size() == 1)
    return reduce(tracer, *reduction, items_of(tracer, arguments[0]));
  if ((function != "dot" && function != "cross") || arguments.size() != 2) return std::nullopt;
  const Items a = items_of(tracer, arguments[0]);
  return (function == "dot" ? dot : cross)(tracer, a, items_of(tracer, arguments[1]));
}

}  // namespace trine::detail::vectors
