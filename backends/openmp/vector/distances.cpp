// Threads take tiles of the result as they become free, which balances the triangle. A tile's columns are
// packed, a slab of coordinates at a time, so that each lane of a vector has one of them.
#include <algorithm>
#include <array>
#include <bit>

#include "backends/common/metrics.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/openmp/kernels.hpp"
#include "backends/openmp/simd.hpp"
#include "backends/openmp/vector/routines.hpp"

namespace trine::openmp {
namespace {

using scalar::Fold;
using std::int64_t;

constexpr int64_t tile_rows = 64;
constexpr int64_t band_rows = 4;
constexpr int64_t deepest_slab = 128;
constexpr int64_t packed_elements = 16384;
constexpr int64_t widest_tile = 2048;

template <class T, Fold fold>
class Tile {
  using Vector = typename Simd<T>::Vector;
  static constexpr int64_t lanes = Simd<T>::lanes;
  static constexpr int64_t block = 2 * lanes;

 public:
  static int64_t width_for(int64_t depth) {
    return std::min(widest_tile, packed_elements / std::min(depth, deepest_slab) / block * block);
  }

  Tile(const trine_routine_call& call, int64_t top, int64_t left)
      : sizes_(call.distances),
        points_(scalar::points_of<T>(call, 0)),
        others_(scalar::points_of<T>(call, 1)),
        results_(static_cast<T*>(call.data[4])),
        top_(top),
        left_(left),
        height_(std::min(tile_rows, sizes_.rows - top)),
        width_(std::min(width_for(sizes_.depth), sizes_.columns - left)),
        pitch_((width_ + block - 1) / block * block),
        packed_(pitch_ * std::min(sizes_.depth, deepest_slab)),
        band_(band_rows * pitch_),
        totals_(sizes_.depth > deepest_slab ? tile_rows * pitch_ : 0) {}

  void run() {
    for (int64_t axis = 0; axis < sizes_.depth; axis += deepest_slab) {
      const int64_t slab = std::min(deepest_slab, sizes_.depth - axis);
      for (int64_t column = 0; column < pitch_; ++column)
        pack(others_, left_ + column, axis, slab, &packed_[column / block * block * slab + column % block],
             block);
      for (int64_t row = 0; row < height_; row += band_rows) {
        gather_band(row, axis, slab);
        if (totals_.data() != nullptr) join_slab(&totals_[row * pitch_], axis == 0);
        for (int64_t i = 0; axis + slab == sizes_.depth && i < std::min(band_rows, height_ - row); ++i)
          store_row(top_ + row + i, &band_[i * pitch_]);
      }
    }
    fence();
  }

 private:
  /// Past the last point, it repeats that one.
  void pack(const scalar::Points<T>& points, int64_t point, int64_t axis, int64_t slab, T* packed,
            int64_t stride) const {
    point = std::min(point, points.count - 1);
    const T* coordinates = points.coordinates + point * sizes_.depth + axis;
    if (points.factors != nullptr) {
      for (int64_t i = 0; i < slab; ++i)
        packed[i * stride] = static_cast<T>(coordinates[i] * points.factors[point]);
    } else {
      for (int64_t i = 0; i < slab; ++i) packed[i * stride] = coordinates[i];
    }
  }

  static Vector add_gaps(Vector totals, Vector gaps) {
    if constexpr (fold != Fold::largest) return scalar::add_gap<fold>(totals, gaps);
    // As integers, sizes keep their order and NaN is the largest, which saves a test for it.
    using Bits = decltype(totals < gaps);
    const Bits sizes = std::bit_cast<Bits>(gaps) & ~std::bit_cast<Bits>(-Vector{});
    return std::bit_cast<Vector>(sizes > std::bit_cast<Bits>(totals) ? sizes : std::bit_cast<Bits>(totals));
  }

  void gather_band(int64_t row, int64_t axis, int64_t slab) {
    std::array<T, band_rows * deepest_slab> points;
    for (int64_t i = 0; i < band_rows; ++i) pack(points_, top_ + row + i, axis, slab, &points[i], band_rows);
    T* others = packed_.data();
    T* const band = band_.data();
    const int64_t pitch = pitch_;
    for (int64_t column = 0; column < pitch; column += block) {
      Vector totals[2 * band_rows] = {};
      for (int64_t k = 0; k < slab; ++k, others += block) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < 2 * band_rows; ++i) {
          totals[i] =
              add_gaps(totals[i], Simd<T>::load(others + i % 2 * lanes) - points[k * band_rows + i / 2]);
        }
      }
#pragma GCC unroll 8
      for (int64_t i = 0; i < 2 * band_rows; ++i)
        Simd<T>::store(band + i / 2 * pitch + column + i % 2 * lanes, totals[i]);
    }
  }

  /// In double precision, so that a long sum does not stall.
  void join_slab(double* totals, bool is_first) {
    T* const band = band_.data();
    for (int64_t i = 0, count = band_rows * pitch_; i < count; ++i) {
      totals[i] = scalar::join_totals<fold, double>(is_first ? 0 : totals[i], band[i]);
      band[i] = static_cast<T>(totals[i]);
    }
  }

  template <trine_metric metric>
  void finish(int64_t row, T* totals, int64_t begin, int64_t end) const {
    int doubts = 0;
    for (int64_t i = begin; i < end; ++i) {
      totals[i] = scalar::distance_from(totals[i], metric);
      doubts |= scalar::is_doubtful(totals[i], metric);
    }
    for (int64_t i = begin; doubts != 0 && i < end; ++i) {
      if (scalar::is_doubtful(totals[i], metric))
        totals[i] = scalar::measure_in_double<fold>(sizes_, points_, row, others_, left_ + i);
    }
  }

  void store_row(int64_t row, T* totals) const {
    const int64_t begin = sizes_.condensed != 0 ? std::max<int64_t>(row + 1 - left_, 0) : 0;
    const int64_t end = width_;
    if (begin >= end) return;
    if (sizes_.metric == TRINE_METRIC_EUCLIDEAN) finish<TRINE_METRIC_EUCLIDEAN>(row, totals, begin, end);
    if (sizes_.metric == TRINE_METRIC_COSINE) finish<TRINE_METRIC_COSINE>(row, totals, begin, end);
    T* results = results_ + (scalar::row_origin(sizes_, row) + left_ + begin);
    if (sizes_.rows * sizes_.columns * int64_t{sizeof(T)} < least_streamed_bytes) {
      std::copy(totals + begin, totals + end, results);
    } else {
      stream(reinterpret_cast<char*>(results), reinterpret_cast<const char*>(totals + begin),
             (end - begin) * sizeof(T));
    }
  }

  const trine_distance_sizes& sizes_;
  scalar::Points<T> points_, others_;
  T* results_;
  int64_t top_, left_, height_, width_, pitch_;
  cpu::Scratch<T> packed_;       ///< (pitch / block, slab, block)
  cpu::Scratch<T> band_;         ///< (band_rows, pitch)
  cpu::Scratch<double> totals_;  ///< (tile_rows, pitch), if there are several slabs.
};

}  // namespace

void distances(const trine_routine_call& call, const cpu::Team& team) {
  scalar::visit_metric(call, [&]<class T, Fold fold>() {
    const trine_distance_sizes& sizes = call.distances;
    const int64_t width = Tile<T, fold>::width_for(sizes.depth);
    const int64_t across = (sizes.columns + width - 1) / width;
    const double cost =
        static_cast<double>(sizes.rows * sizes.columns) * static_cast<double>(sizes.depth + 8) / 16;
    team.for_each_task((sizes.rows + tile_rows - 1) / tile_rows * across, cost, [&](int64_t task) {
      const int64_t top = task / across * tile_rows;
      // A triangle's tiles start at the diagonal.
      const int64_t left = task % across * width + (sizes.condensed != 0 ? top + 1 : 0);
      if (left < sizes.columns) Tile<T, fold>(call, top, left).run();
    });
  });
}

}  // namespace trine::openmp
