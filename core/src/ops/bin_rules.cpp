// The rules that choose a histogram's number of bins from its data.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/statistics.hpp>

#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;

namespace {

/// The number of bins with the least squared error, as leaving one value out at a time estimates it.
double best_count(const Array& x, double extent, const HistogramOptions& options) {
  const auto size = static_cast<double>(x.size());
  std::int64_t best = 1;
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t bins = 1; bins <= std::max<std::int64_t>(100, std::llround(std::floor(std::sqrt(size))));
       ++bins) {
    const Array shares = histogram(x, bins, options).counts / size;
    const double error =
        (2 - (size + 1) * sum(shares * shares).item<double>()) / (extent / static_cast<double>(bins));
    if (error < least) best = bins;
    least = std::min(error, least);
  }
  return static_cast<double>(best);
}

/// Zero if the values have no spread by the rule's measure.
double bin_width(const Array& x, BinRule rule, const HistogramOptions& options) {
  const auto size = static_cast<double>(x.size());
  const Array highest = max(x);
  const Array lowest = min(x);
  // Unsigned, the gap between two integers cannot overflow.
  const DType gaps = is_inexact(x.dtype()) ? x.dtype() : uint64;
  const auto extent = (in_dtype(highest, gaps) - in_dtype(lowest, gaps)).item<double>();
  const auto by_quartiles = [&] {
    const std::vector<double> quartiles = quantile(x, {0.25, 0.75}).to_vector<double>();
    return 2 * (quartiles[1] - quartiles[0]) * std::pow(size, -1.0 / 3);
  };
  const double by_halving = extent / (std::log2(size) + 1);
  switch (rule) {
    case BinRule::sqrt: return extent / std::sqrt(size);
    case BinRule::sturges: return by_halving;
    case BinRule::rice: return extent / (2 * std::pow(size, 1.0 / 3));
    case BinRule::scott:
      return std::pow(24 * std::sqrt(std::numbers::pi) / size, 1.0 / 3) * trine::std(x).item<double>();
    case BinRule::fd: return by_quartiles();
    case BinRule::stone: return extent > 0 ? extent / best_count(x, extent, options) : 0;
    case BinRule::doane: {
      const auto spread = trine::std(x).item<double>();
      if (size <= 2 || !(spread > 0)) return 0;
      const auto skew = mean(pow((x - mean(x)) / spread, 3)).item<double>();
      const double usual_skew = std::sqrt(6 * (size - 2) / ((size + 1) * (size + 3)));
      return extent / (1 + std::log2(size) + std::log2(1 + std::abs(skew) / usual_skew));
    }
    // Close quartiles would otherwise ask for any number of bins.
    default: return std::min(std::max(by_quartiles(), extent / std::sqrt(size) / 2), by_halving);
  }
}

}  // namespace

Histogram histogram(Array x, BinRule rule, HistogramOptions options) {
  if (options.weights) throw TypeError("histogram: a rule cannot choose the bins of weighted values");
  const HistogramOptions over_range{.range = options.range, .range_dtype = options.range_dtype};
  const std::vector<double> ends = histogram(x, 1, over_range).edges.to_vector<double>();
  Array values = ravel(x);
  if (options.range) values = values[values >= options.range->first && values <= options.range->second];
  double width = values.size() > 0 ? bin_width(values, rule, over_range) : 0;
  if (width > 0 && !is_inexact(x.dtype())) width = std::max(width, 1.0);
  const double bins = width > 0 ? std::ceil((ends[1] - ends[0]) / width) : 1;
  if (!(bins < 0x1p62)) fail<ValueError>("histogram: there cannot be {} bins", bins);
  return histogram(std::move(x), static_cast<std::int64_t>(bins), std::move(options));
}

}  // namespace trine
