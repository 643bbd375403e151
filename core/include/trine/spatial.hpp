// Distances between points, with the names and results of scipy.spatial.distance. A point is a row. float32
// stays float32, float16 becomes it, and the other real dtypes give float64.
#pragma once

#include <cstdint>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::spatial {

enum class Metric : std::uint8_t { euclidean, sqeuclidean, cityblock, chebyshev, cosine };

/// For the pairs (0, 1), (0, 2) and so on, and then (1, 2) and so on.
TRINE_API Array pdist(Array points, Metric metric = Metric::euclidean);
/// A row for each of the points, and a column for each of the others.
TRINE_API Array cdist(Array points, Array others, Metric metric = Metric::euclidean);

struct SquareformOptions {
  ByName by_name = {};
  bool checks =
      true;  ///< Refuse a matrix that is not symmetric with a diagonal of 0. It waits for the device.
};

/// From the order of `pdist` to a square matrix, or back.
TRINE_API Array squareform(Array distances, SquareformOptions options = {});

}  // namespace trine::spatial
