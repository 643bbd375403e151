// What the reductions of arrays share: the checks of their axes, and the making of their nodes.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "array/state.hpp"

namespace trine::detail {

/// What a reduction does with a masked value. To take the mask, its lowering must call `reduce_picked`.
enum class Masked : std::uint8_t { compact, take_mask };

/// Whether the last input of a reduction is a mask.
bool has_mask(const Call& call);
/// `Builder::reduce`, where a point that the mask does not pick has the identity for its state.
ir::State reduce_picked(const Call& call, std::vector<ir::Term> terms, ir::Combine combine,
                        bool order_matters);

/// An array and the axes along which it is reduced.
class ArrayReduction {
 public:
  /// Consumes `x`. Only the elements that `picks` marks count, and the lowering must then take the mask.
  ArrayReduction(const char* name, Array& x, const Axes& axes, bool keepdims, Masked masked = Masked::compact,
                 std::optional<Array> picks = std::nullopt);

  const char* name() const { return name_; }
  const Array& array() const { return array_; }
  DType dtype() const { return array_.dtype(); }
  /// Whether the result is 0-d, and every element counts.
  bool is_whole() const { return !mask_ && !keepdims_ && std::popcount(axes_) == array_.ndim(); }
  /// The number of elements behind each result, picked or not.
  std::int64_t count() const { return count_; }

  /// Throws ValueError if there is a mask, and it picks nothing. It waits for `result`, which would then have
  /// the bits of `identity`, so that the mask itself seldom needs a pass.
  void require_a_pick(const Array& result, std::uint64_t identity) const;

  /// Numbers the elements behind a result in row-major order.
  Input positions() const;

  /// Input 0 of `lower` is the array in `dtype`, and the `extra` ones follow.
  Array run(Lowering lower, DType dtype, DType result, std::optional<Scalar> if_empty,
            std::initializer_list<Input> extra = {}) const;

  /// The result as an elementwise function of the array's few planes, if the device would combine those one
  /// by one in any case. Unlike a reduction, that can be fused into what reads it.
  std::optional<Array> run_unrolled(Lowering lower, DType dtype) const;

 private:
  const char* name_;
  Array array_;
  std::optional<Array> mask_;
  bool is_masked_value_ = false;  ///< Then all the axes are reduced, and they stand for a single axis.
  bool keepdims_;
  AxisSet axes_ = 0;
  std::int64_t count_ = 1;
};

}  // namespace trine::detail
