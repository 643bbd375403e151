// A block takes one tile of the result, and brings the tile's points through shared memory, a slab of
// coordinates at a time. Blocks below a triangle's diagonal end at once, and the rest are equally long.
#include <type_traits>

#include "backends/common/metrics.hpp"
#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

using scalar::Fold, scalar::Points;
using std::int64_t;

constexpr int warp = 32;
constexpr int block = 256;
constexpr int own_rows = 8;
constexpr int own_columns = 4;
constexpr int tile_rows = own_rows * block / warp;
constexpr int tile_columns = own_columns * warp;
constexpr int slab = 16;
// Past this many coordinates, the slabs' totals are joined in double precision, so that a sum does not stall.
constexpr int64_t deepest_in_single = 128;

/// Past the last point, it repeats that one.
template <int count, class T>
__device__ __forceinline__ void load_slab(T (&tile)[slab][count + 4], const Points<T>& points, int64_t first,
                                          int64_t depth, int64_t axis, int axes) {
  // Neighbouring threads read neighbouring coordinates, without a division.
  const int shift = axes <= 4 ? 2 : 4;
  for (int item = threadIdx.x; item < count << shift; item += block) {
    const int k = item & ((1 << shift) - 1);
    if (k >= axes) continue;
    const int64_t point = min(first + (item >> shift), points.count - 1);
    const T value = points.coordinates[point * depth + axis + k];
    tile[k][item >> shift] =
        points.factors != nullptr ? static_cast<T>(value * points.factors[point]) : value;
  }
}

/// Stores a thread's distances, of which none is left out, unless single precision may have spoilt one. Only
/// then would a root need the library's branches.
__device__ __forceinline__ bool store_plain_roots(const float (&squares)[own_rows][own_columns], float* next,
                                                  int64_t step, int shortening) {
  constexpr unsigned least = 0x0e000000;  // The bits of 1.6e-30, whose root is not doubtful.
  constexpr unsigned infinity = 0x7f800000;
  unsigned farthest = 0;
#pragma unroll
  for (int i = 0; i < own_rows * own_columns; ++i)
    farthest = max(farthest, __float_as_uint(squares[i / own_columns][i % own_columns]) - least);
  if (farthest >= infinity - least) return false;
#pragma unroll
  for (int i = 0; i < own_rows; ++i, next += step, step -= shortening) {
#pragma unroll
    for (int j = 0; j < own_columns; ++j) {
      float inverse;
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(squares[i][j]));
      const float root = squares[i][j] * inverse;
      next[j * warp] = fma(fma(-root, root, squares[i][j]), inverse / 2, root);
    }
  }
  return true;
}

template <class T, class Total, Fold fold>
__global__ void __launch_bounds__(block)
    measure_tiles(const trine_distance_sizes sizes, const Points<T> points, const Points<T> others,
                  int64_t across, int64_t tiles, T* results) {
  alignas(16) __shared__ T row_slab[slab][tile_rows + 4];
  alignas(16) __shared__ T column_slab[slab][tile_columns + 4];
  const int first_row = threadIdx.x / warp * own_rows;
  const int lane = threadIdx.x % warp;

  for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const int64_t top = tile / across * tile_rows;
    const int64_t left = tile % across * tile_columns;
    if (sizes.condensed != 0 && left + tile_columns <= top + 1) continue;

    constexpr bool widens = !std::is_same_v<T, Total>;
    Total totals[own_rows][own_columns] = {};
    T recent[own_rows][own_columns] = {};
    for (int64_t axis = 0; axis < sizes.depth; axis += slab) {
      const int axes = static_cast<int>(min(sizes.depth - axis, int64_t{slab}));
      __syncthreads();
      load_slab<tile_rows>(row_slab, points, top, sizes.depth, axis, axes);
      load_slab<tile_columns>(column_slab, others, left, sizes.depth, axis, axes);
      __syncthreads();
      for (int k = 0; k < axes; ++k) {
#pragma unroll
        for (int i = 0; i < own_rows * own_columns; ++i) {
          T& total = recent[i / own_columns][i % own_columns];
          total = scalar::add_gap<fold>(total, row_slab[k][first_row + i / own_columns] -
                                                   column_slab[k][lane + i % own_columns * warp]);
        }
      }
      if (widens && ((axis + slab) % deepest_in_single == 0 || axis + slab >= sizes.depth)) {
#pragma unroll
        for (int i = 0; i < own_rows * own_columns; ++i) {
          Total& total = totals[i / own_columns][i % own_columns];
          total = scalar::join_totals<fold, Total>(total, recent[i / own_columns][i % own_columns]);
          recent[i / own_columns][i % own_columns] = 0;
        }
      }
    }

    // From here on, places are counted from this thread's first.
    const int64_t row = top + first_row;
    const int64_t column = left + lane;
    const int rows = static_cast<int>(min(sizes.rows - row, int64_t{own_rows}));
    const int columns = static_cast<int>(min(sizes.columns - column, int64_t{tile_columns}));
    const int diagonal =
        sizes.condensed != 0 ? static_cast<int>(max(row - column, int64_t{-own_rows})) : -own_rows;
    if constexpr (std::is_same_v<Total, float> && fold == Fold::squares) {
      const int shortening = sizes.condensed != 0 ? 1 : 0;
      if (sizes.metric == TRINE_METRIC_EUCLIDEAN && rows == own_rows && columns > tile_columns - warp &&
          diagonal == -own_rows &&
          store_plain_roots(recent, results + (scalar::row_origin(sizes, row) + column),
                            sizes.columns - shortening * (row + 2), shortening))
        continue;
    }
    const auto is_stored = [&](int i, int j) {
      return i < rows && j * warp < columns && j * warp > diagonal + i;
    };
    const auto finish = [&](unsigned metric) {
      bool doubtful = false;
      T* next = results + (scalar::row_origin(sizes, row) + column);
#pragma unroll
      for (int i = 0; i < own_rows; ++i) {
#pragma unroll
        for (int j = 0; j < own_columns; ++j) {
          const T distance =
              scalar::distance_from(widens ? static_cast<T>(totals[i][j]) : recent[i][j], metric);
          doubtful |= scalar::is_doubtful(distance, metric);
          if (is_stored(i, j)) next[j * warp] = distance;
        }
        next += sizes.columns - (sizes.condensed != 0 ? row + i + 2 : 0);
      }
      return doubtful;
    };
    // The commonest metric gets a copy with no branches.
    const bool is_euclidean = fold == Fold::squares && sizes.metric == TRINE_METRIC_EUCLIDEAN;
    const bool is_cosine = fold == Fold::squares && sizes.metric == TRINE_METRIC_COSINE;
    if (!(is_euclidean ? finish(TRINE_METRIC_EUCLIDEAN)
                       : finish(is_cosine ? TRINE_METRIC_COSINE : TRINE_METRIC_SQUARED)))
      continue;
#pragma unroll 1
    for (int item = 0; item < own_rows * own_columns; ++item) {
      const int64_t point = row + item / own_columns;
      const int64_t other = column + item % own_columns * warp;
      const int64_t place = scalar::row_origin(sizes, point) + other;
      if (!is_stored(item / own_columns, item % own_columns) ||
          !scalar::is_doubtful(results[place], sizes.metric))
        continue;
      results[place] = scalar::measure_in_double<fold>(sizes, points, point, others, other);
    }
  }
}

}  // namespace

void distances(const Device& device, const trine_routine_call& call) {
  const trine_distance_sizes& sizes = call.distances;
  const int64_t across = (sizes.columns + tile_columns - 1) / tile_columns;
  const int64_t tiles = (sizes.rows + tile_rows - 1) / tile_rows * across;
  scalar::visit_metric(call, [&]<class T, Fold fold>() {
    using Wide = std::conditional_t<fold == Fold::largest, T, double>;
    launch_over<block>(
        device, tiles * block,
        sizes.depth > deepest_in_single ? measure_tiles<T, Wide, fold> : measure_tiles<T, T, fold>, sizes,
        scalar::points_of<T>(call, 0), scalar::points_of<T>(call, 1), across, tiles,
        static_cast<T*>(call.data[4]));
  });
}

}  // namespace trine::cuda
