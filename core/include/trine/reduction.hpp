#pragma once

#include <optional>
#include <utility>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

struct ReduceOptions {
  ByName by_name = {};
  bool keepdims = false;  ///< Leave the reduced axes in the result, with extent 1.
};

struct SumOptions {
  ByName by_name = {};
  bool keepdims = false;
  std::optional<DType> dtype = std::nullopt;  ///< Of the result; the elements are cast to it first.
};

struct VarianceOptions {
  ByName by_name = {};
  bool keepdims = false;
  double correction = 0;  ///< The divisor is the count less this: 1 gives the sample variance.
};

// Each reduction takes (x), (x, axes), (x, options) or (x, axes, options); the default is all axes.
// g++ 12 would also read {.correction = 1} as axes; being a template makes that form lose the tie.
#define TRINE_REDUCTION(name, Options)                                                             \
  TRINE_API Array name(Array x, const Axes& axes, Options options);                                \
  inline Array name(Array x, Options options = {}) { return name(std::move(x), Axes(), options); } \
  template <class = void>                                                                          \
  Array name(Array x, const Axes& axes) {                                                          \
    return name(std::move(x), axes, Options());                                                    \
  }

/// Integers widen to 64 bits. float32 and complex64 accumulate in double precision and are rounded once.
TRINE_REDUCTION(sum, SumOptions)
TRINE_REDUCTION(prod, SumOptions)

TRINE_REDUCTION(mean, ReduceOptions)
TRINE_REDUCTION(var, VarianceOptions)
TRINE_REDUCTION(std, VarianceOptions)

/// NaN propagates. Reducing an empty axis throws ValueError.
TRINE_REDUCTION(min, ReduceOptions)
TRINE_REDUCTION(max, ReduceOptions)
/// The row-major position, among the reduced axes, of the first extreme element or of the first NaN.
TRINE_REDUCTION(argmin, ReduceOptions)
TRINE_REDUCTION(argmax, ReduceOptions)

TRINE_REDUCTION(any, ReduceOptions)
TRINE_REDUCTION(all, ReduceOptions)
TRINE_REDUCTION(count_nonzero, ReduceOptions)

/// NaN propagates, and an empty axis gives NaN.
TRINE_REDUCTION(median, ReduceOptions)

/// These leave NaN out. Where nothing is left, the sum is 0, the product 1, a position throws ValueError, and
/// the others are NaN.
TRINE_REDUCTION(nansum, SumOptions)
TRINE_REDUCTION(nanprod, SumOptions)
TRINE_REDUCTION(nanmean, ReduceOptions)
TRINE_REDUCTION(nanvar, VarianceOptions)
TRINE_REDUCTION(nanstd, VarianceOptions)
TRINE_REDUCTION(nanmin, ReduceOptions)
TRINE_REDUCTION(nanmax, ReduceOptions)
TRINE_REDUCTION(nanargmin, ReduceOptions)
TRINE_REDUCTION(nanargmax, ReduceOptions)
TRINE_REDUCTION(nanmedian, ReduceOptions)

#undef TRINE_REDUCTION

/// Of the elements that a mask of bools, which broadcasts, picks. `ufunc::reduce` does so for the others.
TRINE_API Array mean(Array x, const Axes& axes, ReduceOptions options, Array mask);
TRINE_API Array var(Array x, const Axes& axes, VarianceOptions options, Array mask);
TRINE_API Array std(Array x, const Axes& axes, VarianceOptions options, Array mask);
TRINE_API Array nanmean(Array x, const Axes& axes, ReduceOptions options, Array mask);
TRINE_API Array nanvar(Array x, const Axes& axes, VarianceOptions options, Array mask);
TRINE_API Array nanstd(Array x, const Axes& axes, VarianceOptions options, Array mask);

struct CumulativeOptions {
  ByName by_name = {};
  std::optional<std::int64_t> axis = std::nullopt;  ///< Needed unless the array is 1-d.
  std::optional<DType> dtype = std::nullopt;        ///< As for `sum`.
  bool include_initial = false;                     ///< Start with 0, or 1, so that the result is one longer.
};

TRINE_API Array cumulative_sum(Array x, CumulativeOptions options = {});
TRINE_API Array cumulative_prod(Array x, CumulativeOptions options = {});
TRINE_API Array nancumsum(Array x, CumulativeOptions options = {});
TRINE_API Array nancumprod(Array x, CumulativeOptions options = {});
/// NumPy's `minimum.accumulate` and `maximum.accumulate`.
TRINE_API Array cumulative_min(Array x, std::optional<std::int64_t> axis = std::nullopt);
TRINE_API Array cumulative_max(Array x, std::optional<std::int64_t> axis = std::nullopt);

}  // namespace trine
