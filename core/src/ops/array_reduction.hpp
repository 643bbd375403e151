// What the reductions of arrays share: the checks of their axes, and the making of their nodes.
#pragma once

#include <cstdint>
#include <optional>

#include "array/state.hpp"

namespace trine::detail {

/// An array and the axes along which it is reduced.
class ArrayReduction {
 public:
  /// Consumes `x`.
  ArrayReduction(const char* name, Array& x, const Axes& axes, bool keepdims);

  const char* name() const { return name_; }
  DType dtype() const { return array_.dtype(); }
  /// The number of elements behind each result.
  std::int64_t count() const { return count_; }

  /// Numbers the elements behind a result in row-major order.
  Input positions() const;

  /// Input 0 of `lower` is the array in `dtype`, and input 1 is `extra`.
  Array run(Lowering lower, DType dtype, DType result, std::optional<Scalar> if_empty,
            std::optional<Input> extra = std::nullopt) const;

 private:
  const char* name_;
  Array array_;
  bool keepdims_;
  AxisSet axes_ = 0;
  std::int64_t count_ = 1;
};

}  // namespace trine::detail
