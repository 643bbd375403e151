// Weighted means, ranges, correlations, and bins in one or more dimensions.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>
#include <trine/reduction.hpp>
#include <trine/statistics.hpp>

namespace trine {

struct AverageOptions {
  ByName by_name = {};
  Axes axis = {};
  std::optional<Array> weights = std::nullopt;  ///< In the array's shape, or in that of the averaged axes.
  bool keepdims = false;
};

struct WeightedAverage {
  Array average;
  Array total_weight;
};

/// With weights, these wait for the device, and throw ValueError if the weights sum to zero.
TRINE_API Array average(Array x, const AverageOptions& options = {});
TRINE_API WeightedAverage average_with_total(Array x, const AverageOptions& options = {});

/// The maximum less the minimum, in the array's dtype.
TRINE_API Array ptp(Array x, const Axes& axes = {}, ReduceOptions options = {});

/// Pearson's correlation of each pair of variables.
TRINE_API Array corrcoef(Array x, const CovarianceOptions& options = {});

/// The number of each value's bin, among edges that rise or fall. It waits for the device to see which.
TRINE_API Array digitize(Array x, Array edges, bool right = false);

struct HistogramddOptions {
  ByName by_name = {};
  /// Nothing, or an entry for each dimension. Equal bins without a range span the data.
  std::vector<std::optional<std::pair<Scalar, Scalar>>> range = {};
  std::optional<Array> weights = std::nullopt;
  bool density = false;
};

struct Histogramdd {
  Array counts;  ///< Always float64.
  std::vector<Array> edges;
};

/// Of the points in the rows of `sample`. Each dimension has a number of equal bins, or an array of edges.
TRINE_API Histogramdd histogramdd(Array sample, std::vector<Operand> bins,
                                  const HistogramddOptions& options = {});
TRINE_API Histogramdd histogram2d(Array x, Array y, std::vector<Operand> bins = {10, 10},
                                  const HistogramddOptions& options = {});

}  // namespace trine
