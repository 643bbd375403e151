// Creation, manipulation, reductions, sorting and statistics.
#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<Indexing>() {
  return {"xy", "ij"};
}
template <>
std::vector<std::string_view> words_for<PadMode>() {
  return {"constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp",
          "maximum",  "mean", "median",  "minimum",   "empty"};
}
template <>
std::vector<std::string_view> words_for<BinRule>() {
  return {"auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"};
}
template <>
std::vector<std::string_view> words_for<Side>() {
  return {"left", "right"};
}
template <>
std::vector<std::string_view> words_for<QuantileMethod>() {
  return {"linear",
          "lower",
          "higher",
          "nearest",
          "midpoint",
          "inverted_cdf",
          "averaged_inverted_cdf",
          "closest_observation",
          "interpolated_inverted_cdf",
          "hazen",
          "weibull",
          "median_unbiased",
          "normal_unbiased"};
}

namespace {

using std::int64_t, std::optional;
using Arrays = std::vector<Array>;

// These spell out the options as arguments.

template <Array (*function)(Array, const Axes&, ReduceOptions)>
Array reduction(Array x, const Axes& axes, bool keepdims) {
  return function(std::move(x), axes, {.keepdims = keepdims});
}

template <Array (*function)(Array, const Axes&, SumOptions)>
Array total(Array x, const Axes& axes, bool keepdims, optional<DType> dtype) {
  return function(std::move(x), axes, {.keepdims = keepdims, .dtype = dtype});
}

template <Array (*function)(Array, const Axes&, VarianceOptions)>
Array spread(Array x, const Axes& axes, bool keepdims, double correction) {
  return function(std::move(x), axes, {.keepdims = keepdims, .correction = correction});
}

template <Array (*function)(Array, const Axes&, ReduceOptions, Array)>
Array masked_mean(Array x, const Axes& axes, bool keepdims, Array mask) {
  return function(std::move(x), axes, {.keepdims = keepdims}, std::move(mask));
}

template <Array (*function)(Array, const Axes&, VarianceOptions, Array)>
Array masked_spread(Array x, const Axes& axes, bool keepdims, double correction, Array mask) {
  return function(std::move(x), axes, {.keepdims = keepdims, .correction = correction}, std::move(mask));
}

template <Array (*function)(Array, CumulativeOptions)>
Array running(Array x, optional<int64_t> axis, optional<DType> dtype, bool include_initial) {
  return function(std::move(x), {.axis = axis, .dtype = dtype, .include_initial = include_initial});
}

template <Array (*function)(Array, SortOptions)>
Array sorting(Array x, int64_t axis, bool descending) {
  return function(std::move(x), {.axis = axis, .descending = descending});
}

template <Array (*function)(Array, const std::vector<double>&, const Axes&, const QuantileOptions&)>
Array quantiles(Array x, const std::vector<double>& q, const Axes& axes, bool keepdims, QuantileMethod method,
                optional<DType> dtype, optional<Array> weights) {
  return function(std::move(x), q, axes,
                  {.keepdims = keepdims, .method = method, .dtype = dtype, .weights = std::move(weights)});
}

template <class Bins>
Arrays counting(Array x, Bins bins, const optional<std::vector<Scalar>>& range, optional<Array> weights,
                bool density, optional<DType> range_dtype) {
  HistogramOptions options{.weights = std::move(weights), .density = density, .range_dtype = range_dtype};
  if (range && range->size() != 2) throw ValueError("histogram: the range must be two numbers");
  if (range) options.range = {range->front(), range->back()};
  const Histogram result = histogram(std::move(x), std::move(bins), std::move(options));
  return {result.counts, result.edges};
}

#define TRINE_AS_IS(name) define_operation(module, #name, trine::name)
#define TRINE_THROUGH(adapter, name) define_operation(module, #name, adapter<trine::name>)

void define_creation(nb::module_& module) {
  TRINE_AS_IS(empty);
  TRINE_AS_IS(full);
  TRINE_AS_IS(zeros);
  TRINE_AS_IS(ones);
  define_operation<Array, Scalar, Scalar, int64_t, optional<DType>, Device, bool>(module, "linspace",
                                                                                  linspace);
  TRINE_AS_IS(eye);
  TRINE_AS_IS(tril);
  TRINE_AS_IS(triu);
  TRINE_AS_IS(diag);
  TRINE_AS_IS(meshgrid);
  define_operation<Array, Scalar, Scalar, Scalar, optional<DType>, Device>(module, "arange", arange);
  define_operation(
      module, "checked_dtype", +[](DType dtype) { return dtype; });
}

void define_manipulation(nb::module_& module) {
  define_operation<Array, Array, DType>(module, "astype", astype);
  TRINE_AS_IS(broadcast_arrays);
  TRINE_AS_IS(broadcast_shapes);
  TRINE_AS_IS(broadcast_to);
  TRINE_AS_IS(concat);
  TRINE_AS_IS(copy);
  TRINE_AS_IS(diff);
  TRINE_AS_IS(expand_dims);
  TRINE_AS_IS(flip);
  define_operation<Array, Array>(module, "imag", imag);
  TRINE_AS_IS(matrix_transpose);
  TRINE_AS_IS(moveaxis);
  TRINE_AS_IS(nonzero);
  TRINE_AS_IS(permute_dims);
  TRINE_AS_IS(ravel);
  define_operation<Array, Array>(module, "real", real);
  TRINE_AS_IS(repeat);
  TRINE_AS_IS(reshape);
  TRINE_AS_IS(roll);
  TRINE_AS_IS(squeeze);
  TRINE_AS_IS(stack);
  TRINE_AS_IS(swapaxes);
  define_operation<Array, Array, Array, optional<int64_t>>(module, "take", take);
  TRINE_AS_IS(take_along_axis);
  TRINE_AS_IS(tile);
  TRINE_AS_IS(transpose);
  TRINE_AS_IS(unstack);
  define_operation(
      module, "as_arrays", +[](Arrays arrays) { return arrays; });
  define_operation(
      module, "pad",
      +[](Array x, const std::vector<PadWidth>& widths, PadMode mode, const std::vector<Scalar>& befores,
          const std::vector<Scalar>& afters, std::vector<PadWidth> stat_lengths, bool odd) {
        PadOptions options{.mode = mode, .stat_lengths = std::move(stat_lengths), .odd = odd};
        for (std::size_t axis = 0; axis < befores.size(); ++axis)
          options.values.emplace_back(befores[axis], afters.at(axis));
        return pad(std::move(x), widths, options);
      });
}

void define_reductions(nb::module_& module) {
  TRINE_THROUGH(total, sum);
  TRINE_THROUGH(total, prod);
  TRINE_THROUGH(total, nansum);
  TRINE_THROUGH(total, nanprod);
  TRINE_THROUGH(reduction, mean);
  TRINE_THROUGH(reduction, nanmean);
  TRINE_THROUGH(reduction, min);
  TRINE_THROUGH(reduction, max);
  TRINE_THROUGH(reduction, nanmin);
  TRINE_THROUGH(reduction, nanmax);
  TRINE_THROUGH(reduction, argmin);
  TRINE_THROUGH(reduction, argmax);
  TRINE_THROUGH(reduction, nanargmin);
  TRINE_THROUGH(reduction, nanargmax);
  TRINE_THROUGH(reduction, any);
  TRINE_THROUGH(reduction, all);
  TRINE_THROUGH(reduction, count_nonzero);
  TRINE_THROUGH(reduction, median);
  TRINE_THROUGH(reduction, nanmedian);
  TRINE_THROUGH(spread, var);
  TRINE_THROUGH(spread, std);
  TRINE_THROUGH(spread, nanvar);
  TRINE_THROUGH(spread, nanstd);
  define_operation(module, "mean_where", masked_mean<trine::mean>);
  define_operation(module, "nanmean_where", masked_mean<trine::nanmean>);
  define_operation(module, "var_where", masked_spread<trine::var>);
  define_operation(module, "std_where", masked_spread<trine::std>);
  define_operation(module, "nanvar_where", masked_spread<trine::nanvar>);
  define_operation(module, "nanstd_where", masked_spread<trine::nanstd>);
  TRINE_THROUGH(running, cumulative_sum);
  TRINE_THROUGH(running, cumulative_prod);
  TRINE_THROUGH(running, nancumsum);
  TRINE_THROUGH(running, nancumprod);
  TRINE_THROUGH(quantiles, quantile);
  TRINE_THROUGH(quantiles, nanquantile);
  TRINE_AS_IS(cumulative_min);
  TRINE_AS_IS(cumulative_max);
  TRINE_AS_IS(bincount);
  define_operation(
      module, "cov",
      +[](Array x, std::optional<Array> y, bool rowvar, bool bias, std::optional<std::int64_t> ddof,
          std::optional<Array> fweights, std::optional<Array> aweights, std::optional<DType> dtype) {
        return cov(std::move(x), {.y = std::move(y),
                                  .rowvar = rowvar,
                                  .bias = bias,
                                  .ddof = ddof,
                                  .fweights = std::move(fweights),
                                  .aweights = std::move(aweights),
                                  .dtype = dtype});
      });
  define_operation(module, "histogram", counting<int64_t>);
  define_operation(module, "histogram_by_rule", counting<BinRule>);
  define_operation(module, "histogram_between", counting<Array>);
}

void define_sorting(nb::module_& module) {
  TRINE_THROUGH(sorting, sort);
  TRINE_THROUGH(sorting, argsort);
  TRINE_AS_IS(partition);
  TRINE_AS_IS(argpartition);
  TRINE_AS_IS(searchsorted);
  TRINE_AS_IS(isin);
  define_operation(
      module, "interp",
      +[](Array x, Array points, Array values, optional<Scalar> left, optional<Scalar> right,
          optional<double> period) {
        return interp(std::move(x), std::move(points), std::move(values),
                      {.left = left, .right = right, .period = period});
      });
  define_operation(
      module, "unique_values", +[](Array x, bool equal_nan, optional<int64_t> axis) {
        return unique_values(std::move(x), {.equal_nan = equal_nan, .axis = axis});
      });
  define_operation(
      module, "unique_counts", +[](Array x) {
        const UniqueCounts unique = unique_counts(std::move(x));
        return Arrays{unique.values, unique.counts};
      });
  define_operation(
      module, "unique_all", +[](Array x, bool equal_nan, optional<int64_t> axis) {
        const UniqueAll unique = unique_all(std::move(x), {.equal_nan = equal_nan, .axis = axis});
        return Arrays{unique.values, unique.indices, unique.inverse_indices, unique.counts};
      });
}

}  // namespace

void define_functions(nb::module_& module) {
  define_creation(module);
  define_manipulation(module);
  define_reductions(module);
  define_sorting(module);
}

}  // namespace trine::python
