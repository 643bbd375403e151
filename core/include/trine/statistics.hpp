// Quantiles, histograms and covariances. Means and medians are in reduction.hpp.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

/// As in NumPy. The first five differ in what they give between two elements, and the others are Hyndman and
/// Fan's definitions of a sample's quantiles.
enum class QuantileMethod : std::uint8_t {
  linear,
  lower,
  higher,
  nearest,
  midpoint,
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
};

struct QuantileOptions {
  ByName by_name = {};
  bool keepdims = false;
  QuantileMethod method = QuantileMethod::linear;
  /// Of results that lie between two elements; by default the array's, or float64 for integers.
  std::optional<DType> dtype = std::nullopt;
  /// In the shape of the array, or of the listed axes. Only `inverted_cdf` takes them, and it waits for the
  /// device to check them.
  std::optional<Array> weights = std::nullopt;
};

/// `q` is from 0 to 1, or for a percentile to 100. A list of them adds a first axis to the result. NaN
/// propagates, or for `nanquantile` is left out.
#define TRINE_QUANTILE(name)                                                                         \
  TRINE_API Array name(Array x, const std::vector<double>& q, const Axes& axes = {},                 \
                       const QuantileOptions& options = {});                                         \
  inline Array name(Array x, std::initializer_list<double> q, const Axes& axes = {},                 \
                    const QuantileOptions& options = {}) {                                           \
    return name(std::move(x), std::vector(q), axes, options);                                        \
  }                                                                                                  \
  inline Array name(Array x, double q, const Axes& axes = {}, const QuantileOptions& options = {}) { \
    return name(std::move(x), {q}, axes, options)[0];                                                \
  }
TRINE_QUANTILE(quantile)
TRINE_QUANTILE(nanquantile)
TRINE_QUANTILE(percentile)
TRINE_QUANTILE(nanpercentile)
#undef TRINE_QUANTILE

/// How often each integer from 0 up occurs in a 1-d array, or the sum of its weights. It waits for the
/// device.
TRINE_API Array bincount(Array x, std::optional<Array> weights = std::nullopt, std::int64_t least_length = 0);

struct HistogramOptions {
  ByName by_name = {};
  std::optional<std::pair<Scalar, Scalar>> range = std::nullopt;  ///< Of equal bins; by default, of the data.
  std::optional<Array> weights = std::nullopt;
  bool density = false;  ///< Scale the counts so that the area is 1.
  /// Equal bins have edges in the data's dtype, or float64 for integers, promoted with this one.
  std::optional<DType> range_dtype = std::nullopt;
};
struct Histogram {
  Array counts;
  Array edges;
};

/// NumPy's ways to choose a number of equal bins. `automatic` takes the narrower of `sturges` and `fd`.
enum class BinRule : std::uint8_t { automatic, doane, fd, rice, scott, sqrt, stone, sturges };

/// Each bin includes its left edge, and the last its right edge too.
TRINE_API Histogram histogram(Array x, std::int64_t bins = 10, HistogramOptions options = {});
TRINE_API Histogram histogram(Array x, BinRule rule, HistogramOptions options = {});
TRINE_API Histogram histogram(Array x, Array edges, HistogramOptions options = {});

struct CovarianceOptions {
  ByName by_name = {};
  std::optional<Array> y = std::nullopt;  ///< More variables, laid out as the first are.
  bool rowvar = true;                     ///< Each row is a variable; otherwise each column is.
  bool bias = false;                      ///< Makes the default `ddof` 0, and not 1.
  std::optional<std::int64_t> ddof = std::nullopt;
  std::optional<Array> fweights = std::nullopt;  ///< How often each observation was made.
  std::optional<Array> aweights = std::nullopt;  ///< How much each observation counts.
  std::optional<DType> dtype = std::nullopt;     ///< By default float64, or complex128.
};

/// The covariance of each pair of variables. With weights, it waits for the device to check them.
TRINE_API Array cov(Array x, const CovarianceOptions& options = {});

}  // namespace trine
