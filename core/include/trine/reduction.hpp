#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <utility>

#include <trine/array.hpp>

namespace trine {

/// The axes to reduce: `0`, `{0, -1}`, or `{}` for all of them. An empty Shape reduces none.
class Axes {
 public:
  Axes() = default;
  template <std::integral T>
  Axes(T axis) : list_(Shape(axis)) {}
  Axes(std::initializer_list<std::int64_t> axes) : list_(Shape(axes)) {}
  Axes(Shape axes) : list_(std::move(axes)) {}

  /// Nothing if all axes are meant.
  const std::optional<Shape>& list() const { return list_; }

 private:
  std::optional<Shape> list_;
};

struct ReduceOptions {
  bool keepdims = false;  ///< Leave the reduced axes in the result, with extent 1.
};

struct SumOptions {
  bool keepdims = false;
  std::optional<DType> dtype = std::nullopt;  ///< Of the result; the elements are cast to it first.
};

struct VarianceOptions {
  bool keepdims = false;
  double correction = 0;  ///< The divisor is the count less this: 1 gives the sample variance.
};

/// Integers widen to 64 bits. float32 and complex64 accumulate in double precision and are rounded once.
TRINE_API Array sum(Array x, const Axes& axes = {}, SumOptions options = {});
TRINE_API Array prod(Array x, const Axes& axes = {}, SumOptions options = {});

TRINE_API Array mean(Array x, const Axes& axes = {}, ReduceOptions options = {});
TRINE_API Array var(Array x, const Axes& axes = {}, VarianceOptions options = {});
TRINE_API Array std(Array x, const Axes& axes = {}, VarianceOptions options = {});

/// NaN propagates. Reducing an empty axis throws ValueError.
TRINE_API Array min(Array x, const Axes& axes = {}, ReduceOptions options = {});
TRINE_API Array max(Array x, const Axes& axes = {}, ReduceOptions options = {});
/// The row-major position, among the reduced axes, of the first extreme element or of the first NaN.
TRINE_API Array argmin(Array x, const Axes& axes = {}, ReduceOptions options = {});
TRINE_API Array argmax(Array x, const Axes& axes = {}, ReduceOptions options = {});

TRINE_API Array any(Array x, const Axes& axes = {}, ReduceOptions options = {});
TRINE_API Array all(Array x, const Axes& axes = {}, ReduceOptions options = {});

}  // namespace trine
