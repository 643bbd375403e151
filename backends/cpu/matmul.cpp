#include <algorithm>

#include "backends/cpu/openblas.hpp"
#include "backends/cpu/scratch.hpp"
#include "support/program_info.hpp"

namespace trine::cpu {
namespace {

using support::divide_up;

template <class T>
double cost_of(const Product<T>& product) {
  // The constants stand for reading the factors and writing the result.
  const auto padded = [](std::int64_t extent) { return static_cast<double>(extent + 8); };
  return padded(product.result.rows) * padded(product.result.columns) * padded(product.a.columns) *
         sizeof(T) / 128;
}

/// Each thread takes a stretch of the depth; for a small result, that is the only way to share the work.
template <class T>
void multiply_in_layers(const Product<T>& product, const Means& means, int layers) {
  const auto [result, a, b, subtracts] = product;
  const std::int64_t size = result.rows * result.columns;
  const Scratch<T> partial(size * layers);
  means.team.for_each_task(layers, cost_of(product), [&](std::int64_t layer) {
    const std::int64_t begin = product.a.columns * layer / layers;
    const std::int64_t depth = product.a.columns * (layer + 1) / layers - begin;
    means.products(
        Product<T>{{&partial[layer * size], product.result.rows, product.result.columns, product.result.rows},
                   product.a.block(0, begin, product.a.rows, depth),
                   product.b.block(begin, 0, depth, product.b.columns)});
  });
  for (std::int64_t i = 0; i < size; ++i) {
    T total{};
    for (int layer = 0; layer < layers; ++layer) total += partial[layer * size + i];
    T& element = result.column(i / result.rows)[i % result.rows];
    element = subtracts ? element - total : total;
  }
}

/// Each thread takes one tile of the result, as near to square as their number allows.
template <class T>
void multiply_in_tiles(const Product<T>& product, const Means& means, int threads) {
  const std::int64_t rows = product.result.rows;
  const std::int64_t columns = product.result.columns;
  int down = 1;
  for (int tried = 2; tried <= threads; ++tried) {
    const auto edges = [&](int cuts) { return divide_up(rows, cuts) + divide_up(columns, threads / cuts); };
    if (threads % tried == 0 && edges(tried) < edges(down)) down = tried;
  }
  const std::int64_t height = divide_up(rows, 16 * down) * 16;
  const std::int64_t width = divide_up(columns, threads / down);
  const std::int64_t tiles_down = divide_up(rows, height);
  means.team.for_each_task(tiles_down * divide_up(columns, width), cost_of(product), [&](std::int64_t tile) {
    const std::int64_t row = tile % tiles_down * height;
    const std::int64_t column = tile / tiles_down * width;
    const Matrix<T> part =
        product.result.block(row, column, std::min(height, rows - row), std::min(width, columns - column));
    means.products(Product<T>{part, product.a.block(row, 0, part.rows, product.a.columns),
                              product.b.block(0, column, product.b.rows, part.columns), product.subtracts});
  });
}

/// Its threads and OpenMP's get in each other's way for a while, which only a long product makes up for.
template <class T>
bool suits_openblas(const Product<T>& product, int threads) {
  const auto [result, a, b, subtracts] = product;
  return cost_of(product) > 4e6 * threads && std::min({result.rows, result.columns, a.columns}) >= 256 &&
         std::max({result.rows, result.columns, a.columns, a.leading, b.leading}) <= INT32_MAX &&
         OpenBlas::available();
}

template <class T>
void multiply_by_openblas(const Product<T>& product, int threads) {
  const auto [result, a, b, subtracts] = product;
  const auto narrow = [](std::int64_t size) { return static_cast<int>(size); };
  OpenBlas(threads).call<T>("gemm", a.row_major ? 'T' : 'N', b.row_major ? 'T' : 'N', narrow(result.rows),
                            narrow(result.columns), narrow(a.columns), T{1}, a.data, narrow(a.leading),
                            b.data, narrow(b.leading), T{0}, result.data, narrow(result.leading));
}

}  // namespace

template <class T>
void multiply(const Product<T>& product, const Means& means) {
  const int threads = means.team.threads_for(cost_of(product));
  if (threads == 1) return means.products(product);
  const std::int64_t longer = std::max(product.result.rows, product.result.columns);
  if (product.result.rows * product.result.columns <= 1 << 16 &&
      product.a.columns >= 4 * std::max<std::int64_t>(longer, 16) * threads)
    return multiply_in_layers(product, means, threads);
  multiply_in_tiles(product, means, threads);
}

template void multiply(const Product<float>&, const Means&);
template void multiply(const Product<double>&, const Means&);
template void multiply(const Product<std::complex<float>>&, const Means&);
template void multiply(const Product<std::complex<double>>&, const Means&);

void matmul(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) {
    const trine_matmul_sizes& sizes = call.matmul;
    // A row-major result is the column-major product of the transposes, in reverse.
    const auto product_at = [&](std::int64_t index) {
      return Product<T>{matrix_of<T>(call, 2, index, sizes.columns, sizes.rows),
                        {part_of<T>(call, 1, index, sizes.b.batch_stride), sizes.columns, sizes.depth,
                         sizes.b.leading_stride, sizes.b.column_major != 0},
                        {part_of<T>(call, 0, index, sizes.a.batch_stride), sizes.depth, sizes.rows,
                         sizes.a.leading_stride, sizes.a.column_major != 0}};
    };
    const double cost = cost_of(product_at(0));
    if (const int threads = means.team.threads_for(cost);
        means.may_use_openblas && suits_openblas(product_at(0), threads)) {
      for (std::int64_t index = 0; index < sizes.batch; ++index)
        multiply_by_openblas(product_at(index), threads);
      return;
    }
    means.team.for_each_problem(sizes.batch, cost,
                                [&](std::int64_t begin, std::int64_t end, const Team& inner) {
                                  for (std::int64_t index = begin; index < end; ++index)
                                    multiply(product_at(index), means.with(inner));
                                });
  });
}

}  // namespace trine::cpu
