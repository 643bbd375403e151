// Shares a product among threads. The cuts depend only on the shape and on how many threads are wanted, so a
// result does not change with the threads that come, or with the parts that each takes.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "backends/cpu/routines.hpp"
#include "backends/cpu/scratch.hpp"
#include "support/program_info.hpp"

namespace trine::cpu {
namespace {

using std::int64_t;
using support::divide_up;

int64_t round_up(int64_t value, int64_t unit) { return divide_up(value, unit) * unit; }

template <class T>
double cost_of(const Product<T>& product) {
  // The constants stand for reading the factors and writing the result.
  const auto padded = [](int64_t extent) { return static_cast<double>(extent + 8); };
  return padded(product.result.rows) * padded(product.result.columns) * padded(product.a.columns) *
         sizeof(T) / 128;
}

/// Each thread takes a stretch of the depth; for a small result, that is the only way to share the work.
template <class T>
void multiply_in_layers(const Product<T>& product, const Means& means, int layers) {
  const Matrix<T>& result = product.result;
  const int64_t size = result.rows * result.columns;
  // Neighbouring layers must not write to one cache line.
  const int64_t room = round_up(size, 32);
  const Scratch<T> partial(room * layers);
  means.team.for_each_task(layers, cost_of(product), [&](int64_t layer) {
    const int64_t begin = product.a.columns * layer / layers;
    const Product<T> part = product.layer(begin, product.a.columns * (layer + 1) / layers - begin);
    means.products.of<T>().multiply(
        {{&partial[layer * room], result.rows, result.columns, result.rows}, part.a, part.b});
  });
  means.team.for_each_range(
      result.columns, static_cast<double>(result.rows * layers), [&](int64_t begin, int64_t end) {
        for (int64_t column = begin; column < end; ++column) {
          T* totals = &partial[column * result.rows];
          for (int layer = 1; layer < layers; ++layer) {
            for (int64_t row = 0; row < result.rows; ++row) totals[row] += totals[layer * room + row];
          }
          T* elements = result.column(column);
          for (int64_t row = 0; row < result.rows; ++row)
            elements[row] = product.subtracts ? elements[row] - totals[row] : totals[row];
        }
      });
}

/// The product as bands of about equal height, of which none is much higher than `height`.
template <class T>
std::vector<Product<T>> bands_of(const Product<T>& product, int64_t height, int64_t unit) {
  const int64_t rows = product.result.rows;
  const int64_t count = divide_up(rows, std::max(height, unit));
  const auto top = [&](int64_t band) { return std::min(divide_up(rows, unit) * band / count * unit, rows); };
  std::vector<Product<T>> bands;
  bands.reserve(count);
  for (int64_t band = 0; band < count; ++band)
    bands.push_back(product.block(top(band), 0, top(band + 1) - top(band), product.result.columns));
  return bands;
}

/// Of a tall result. Cutting it between rows repeats no packing.
template <class T>
void multiply_in_bands(const Product<T>& product, const Means& means, int threads) {
  const ProductKernel<T>& kernel = means.products.of<T>();
  // Cores differ in speed, so each gets several bands if they are long enough to stream from memory.
  const int64_t turns = std::clamp<int64_t>(product.result.rows / threads / (32 * kernel.tile_rows), 1, 8);
  const std::vector<Product<T>> bands =
      bands_of(product, divide_up(product.result.rows, threads * turns), kernel.tile_rows);
  means.team.for_each_task(std::ssize(bands), cost_of(product),
                           [&](int64_t band) { kernel.multiply(bands[band]); });
}

/// Lays the bands end to end, and hands out stretches of their columns. A thread packs a band again for each
/// stretch, so the first are long; later ones shrink, so that threads of different speeds finish together.
template <class T>
void multiply_in_stretches(const Product<T>& product, const Means& means, int threads) {
  constexpr int64_t least_width = 192;
  const ProductKernel<T>& kernel = means.products.of<T>();
  const auto square_side =
      static_cast<int64_t>(std::sqrt(product.result.rows * product.result.columns / threads));
  const int64_t height = std::min(kernel.band_rows(), round_up(square_side + 1, kernel.tile_rows));
  const std::vector<Product<T>> bands = bands_of(product, height, kernel.tile_rows);
  int64_t area = 0;
  for (const Product<T>& band : bands) area += band.result.rows * band.wanted_columns();

  std::vector<int64_t> cuts{0};
  while (cuts.back() < area) {
    const int64_t done = cuts.back();
    const bool is_last = (area - done) / threads < 2 * least_width * height;
    const int64_t round = is_last ? area - done : (area - done) / 2;
    for (int thread = 1; thread <= threads; ++thread) cuts.push_back(done + round * thread / threads);
  }
  means.team.for_each_task(std::ssize(cuts) - 1, cost_of(product), [&](int64_t stretch) {
    int64_t start = 0;
    for (const Product<T>& band : bands) {
      const int64_t rows = band.result.rows;
      const auto column_at = [&](int64_t cut) {
        return std::min(round_up(std::max<int64_t>(cut - start, 0) / rows, kernel.tile_columns),
                        band.wanted_columns());
      };
      const int64_t first = column_at(cuts[stretch]);
      const int64_t end = column_at(cuts[stretch + 1]);
      if (first < end) kernel.multiply(band.block(0, first, rows, end - first));
      start += rows * band.wanted_columns();
    }
  });
}

/// Whether it is a matrix times its own transpose, and large enough to gain from that.
template <class T>
bool is_symmetric(const Product<T>& product) {
  const Matrix<T>& a = product.a;
  const Matrix<T>& b = product.b;
  return a.data == b.data && a.rows == b.columns && a.leading == b.leading && a.row_major != b.row_major &&
         std::min(a.rows, a.columns) >= 64;
}

/// Copies the lower triangle to the upper, in squares that stay in the cache.
template <class T>
void mirror(const Matrix<T>& square, const Team& team) {
  constexpr int64_t side = 32;
  const int64_t strips = divide_up(square.columns, side);
  team.for_each_task(strips, static_cast<double>(square.rows * square.columns), [&](int64_t task) {
    const int64_t left = (strips - 1 - task) * side;
    for (int64_t top = 0; top <= left; top += side) {
      for (int64_t j = left; j < std::min(left + side, square.columns); ++j) {
        for (int64_t i = top; i < std::min(top + side, j); ++i) square.column(j)[i] = square.column(i)[j];
      }
    }
  });
}

}  // namespace

template <class T>
void multiply(const Product<T>& product, const Means& means) {
  const int threads = means.team.threads_for(cost_of(product));
  if (threads == 1) return means.products.of<T>().multiply(product);
  const int64_t rows = product.result.rows;
  const int64_t columns = product.result.columns;
  const int64_t depth = product.a.columns;
  // Bands of a column-major matrix would give each thread only short runs of memory to read.
  const bool has_short_runs =
      columns == 1 && !product.a.row_major && rows * int64_t{sizeof(T)} < 4096 * threads;
  if (rows * columns <= 1 << 16 &&
      depth >= 4 * std::max<int64_t>({has_short_runs ? 0 : rows, columns, 16}) * threads)
    return multiply_in_layers(product, means, threads);
  if (rows >= columns * threads) return multiply_in_bands(product, means, threads);
  multiply_in_stretches(product, means, threads);
}

template void multiply(const Product<float>&, const Means&);
template void multiply(const Product<double>&, const Means&);
template void multiply(const Product<std::complex<float>>&, const Means&);
template void multiply(const Product<std::complex<double>>&, const Means&);

void matmul(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) {
    const trine_matmul_sizes& sizes = call.matmul;
    const auto product_at = [&](int64_t index) -> Product<T> {
      const Matrix<T> a{part_of<T>(call, 0, index, sizes.a.batch_stride), sizes.rows, sizes.depth,
                        sizes.a.leading_stride, sizes.a.column_major == 0};
      const Matrix<T> b{part_of<T>(call, 1, index, sizes.b.batch_stride), sizes.depth, sizes.columns,
                        sizes.b.leading_stride, sizes.b.column_major == 0};
      if (sizes.columns == 1) return {matrix_of<T>(call, 2, index, sizes.rows, 1), a, b};
      // A row-major result is the column-major product of the transposes, in reverse.
      return {matrix_of<T>(call, 2, index, sizes.columns, sizes.rows), b.transposed(), a.transposed()};
    };
    means.team.for_each_problem(sizes.batch, cost_of(product_at(0)),
                                [&](int64_t begin, int64_t end, const Team& inner) {
                                  for (int64_t index = begin; index < end; ++index) {
                                    Product<T> product = product_at(index);
                                    const bool symmetric = is_symmetric(product);
                                    if (symmetric) product.superdiagonals = 0;
                                    multiply(product, means.with(inner));
                                    if (symmetric) mirror(product.result, inner);
                                  }
                                });
  });
}

}  // namespace trine::cpu
