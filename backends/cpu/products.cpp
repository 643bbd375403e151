// A product on one thread, cut into blocks for the caches as Goto and van de Geijn describe. A block of the
// left factor is packed into strips, which stay in the second cache while the right factor's columns pass by.
// Those are read where they lie, so that threads have nothing to share and need not wait for each other.
//
// It is compiled once for each instruction set; isolate.sh then hides every name but that of the table.
#include "backends/cpu/products.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include <unistd.h>

#include "backends/cpu/product_tiles.hpp"

namespace trine::cpu {
namespace {

using std::int64_t;

/// The size of the equal parts, each a multiple of `unit`, into which `extent` is cut so that none passes
/// `most`.
int64_t even_part(int64_t extent, int64_t most, int64_t unit) {
  if (extent <= most) return (extent + unit - 1) / unit * unit;
  const int64_t parts = (extent + most - 1) / most;
  return (extent + parts * unit - 1) / (parts * unit) * unit;
}

/// Half of the second cache, but no more than a routine may take of its stack.
int64_t packed_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const int64_t cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
#else
  constexpr int64_t cache = 0;
#endif
  return std::clamp<int64_t>(cache / 2, 160 << 10, 720 << 10);
}

template <class T>
int64_t band_rows() {
  return packed_bytes() / (geometry.block_depth * tile_rows<T> * int64_t{sizeof(T)}) * tile_rows<T>;
}

template <class T>
Update update_at(const Product<T>& product, int64_t k) {
  return product.subtracts ? Update::subtract : (k == 0 ? Update::replace : Update::add);
}

/// The rows that a packed strip has room for, if `rows` are left.
template <class T>
int64_t strip_height(int64_t rows) {
  return even_part(std::min<int64_t>(rows, tile_rows<T>), tile_rows<T>, Lanes<T>::count);
}

/// Transposes up to a vector's worth of contiguous rows into a strip.
template <class T>
[[gnu::flatten]] void pack_rows(const Matrix<T>& a, T* strip, int64_t height) {
  using L = Lanes<T>;
  for (int64_t k = 0; k < a.columns; k += L::count) {
    const int64_t taken = std::min<int64_t>(L::count, a.columns - k);
    typename L::Vector square[L::count];
    unrolled<L::count>([&](auto i) {
      square[i] = L::load(a.data + std::min<int64_t>(i, a.rows - 1) * a.leading + k, taken);
    });
    // Interleaving the upper rows with the lower ones once for each bit of an index transposes a square.
    unrolled<std::countr_zero(unsigned{L::count})>([&](auto) {
      typename L::Vector given[L::count];
      unrolled<L::count>([&](auto i) { given[i] = square[i]; });
      unrolled<L::count>([&](auto i) {
        square[i] = L::template interleaved<decltype(i)::value % 2>(given[i / 2], given[(i + L::count) / 2]);
      });
    });
    unrolled<L::count>([&](auto i) {
      if (i < taken) L::store(strip + (k + i) * height, square[i]);
    });
  }
}

/// Lays the block out as column-major strips of a tile's rows. The last has as few vectors as will do.
template <class T>
void pack_left(const Matrix<T> a, T* strips) {
  using L = Lanes<T>;
  if (a.row_major) {
    for (int64_t row = 0; row < a.rows; row += L::count) {
      const int64_t top = row - row % tile_rows<T>;
      pack_rows(a.block(row, 0, a.rows - row, a.columns), strips + top * a.columns + row - top,
                strip_height<T>(a.rows - top));
    }
    return;
  }
  const int64_t whole = a.rows - a.rows % tile_rows<T>;
  const int64_t last_height = strip_height<T>(a.rows - whole);
  const int64_t ahead = 8 * a.leading * int64_t{sizeof(T)};
  for (int64_t k = 0; k < a.columns; ++k) {
    const T* column = a.column(k);
    for (int64_t top = 0; top < whole; top += tile_rows<T>) {
      unrolled<geometry.tile_vectors>([&](auto v) {
        prefetch(column + top + v * L::count, ahead);
        L::store(strips + top * a.columns + k * tile_rows<T> + v * L::count,
                 L::load(column + top + v * L::count));
      });
    }
    for (int64_t row = whole; row < a.rows; row += L::count) {
      prefetch(column + row, ahead);
      L::store(strips + whole * a.columns + k * last_height + row - whole,
               L::load(column + row, std::min<int64_t>(L::count, a.rows - row)));
    }
  }
}

/// Gives the tile its columns of the right factor. Those of a row-major one may have a line for each step,
/// and share a few sets of the cache, so they are copied if there is a `panel` for them.
template <class T>
void take_columns(Tile<T>& tile, const Matrix<T> b, T* panel) {
  tile.columns = b.columns;
  tile.b = b.data;
  tile.b_step = b.row_major ? b.leading : 1;
  tile.b_column = b.row_major ? 1 : b.leading;
  if (!b.row_major || panel == nullptr || b.columns < tile_columns<T>) return;
  for (int64_t k = 0; k < b.rows; ++k)
    std::memcpy(panel + k * tile_columns<T>, b.data + k * b.leading, sizeof(T) * tile_columns<T>);
  tile.b = panel;
  tile.b_step = tile_columns<T>;
}

/// Of a product whose left factor is packed in `strips`.
template <class T>
void multiply_block(const Product<T>& block, const T* strips, T* panel, Update update) {
  const Matrix<T>& b = block.b;
  const int64_t rows = block.result.rows;
  const int64_t columns = block.wanted_columns();
  Tile<T> tile{};
  tile.result_column = block.result.leading;
  tile.depth = b.rows;
  tile.update = update;
  tile.later_step = (b.row_major ? tile_columns<T> * b.leading : steps_per_prefetch) * int64_t{sizeof(T)};
  for (int64_t column = 0; column < columns; column += tile_columns<T>) {
    take_columns(tile, b.block(0, column, b.rows, std::min<int64_t>(tile_columns<T>, columns - column)),
                 rows > tile_rows<T> ? panel : nullptr);
    const int64_t first_strip = std::max<int64_t>(column - block.superdiagonals, 0) / tile_rows<T>;
    for (int64_t row = first_strip * tile_rows<T>, turn = 0; row < rows; row += tile_rows<T>, ++turn) {
      tile.result = block.result.column(column) + row;
      tile.rows = std::min<int64_t>(tile_rows<T>, rows - row);
      tile.a = strips + row * b.rows;
      // Each strip prefetches its share of the next columns.
      const int64_t share = turn % tile_columns<T>;
      const int64_t later =
          std::min(column + tile_columns<T> + (b.row_major ? tile_columns<T> - 1 : share), columns - 1);
      tile.later = b.block(b.row_major ? std::min(share, b.rows - 1) : 0, later, 1, 1).data;
      multiply_any_tile<T, true>(tile);
    }
  }
}

template <class T>
void multiply_packed(const Product<T>& product) {
  const Matrix<T>& result = product.result;
  const int64_t depth = even_part(product.a.columns, geometry.block_depth, 1);
  const int64_t height = even_part(result.rows, band_rows<T>(), tile_rows<T>);
  auto* strips = static_cast<T*>(
      __builtin_alloca_with_align((height + tile_columns<T>)*depth * sizeof(T), 8 * line_bytes));
  for (int64_t k = 0; k < product.a.columns; k += depth) {
    const Product<T> layer = product.layer(k, std::min(depth, product.a.columns - k));
    for (int64_t row = 0; row < result.rows; row += height) {
      const Product<T> block = layer.block(row, 0, std::min(height, result.rows - row), result.columns);
      pack_left(block.a, strips);
      multiply_block(block, strips, strips + height * depth, update_at(product, k));
    }
  }
}

/// With few columns on the right, packing the left factor would cost more than the product. It is read a few
/// columns at a time, from top to bottom, as memory gives it best.
template <class T>
void multiply_narrow(const Product<T>& product) {
  const Matrix<T>& result = product.result;
  // Each block of the depth reads and writes the band's results again, so they must stay in the caches.
  const bool is_slim = result.columns <= 2;
  const int64_t height = even_part(result.rows, (is_slim ? 128 : 32) * tile_rows<T>, tile_rows<T>);
  const int64_t depth = result.rows <= tile_rows<T> ? 128 : (is_slim ? 8 : 16);
  Tile<T> tile{};
  tile.result_column = result.leading;
  tile.a_step = product.a.leading;
  for (int64_t top = 0; top < result.rows; top += height) {
    const int64_t bottom = std::min(top + height, result.rows);
    for (int64_t k = 0; k < product.a.columns; k += depth) {
      tile.depth = std::min(depth, product.a.columns - k);
      tile.update = update_at(product, k);
      for (int64_t row = top; row < bottom; row += tile_rows<T>) {
        tile.rows = std::min<int64_t>(tile_rows<T>, bottom - row);
        tile.a = product.a.column(k) + row;
        for (int64_t column = 0; column < result.columns; column += tile_columns<T>) {
          const int64_t width = std::min<int64_t>(tile_columns<T>, result.columns - column);
          take_columns<T>(tile, product.b.block(k, column, tile.depth, width), nullptr);
          tile.result = result.column(column) + row;
          multiply_any_tile<T, false>(tile);
        }
      }
    }
  }
}

/// Of a row-major matrix and a vector.
template <class T>
void multiply_by_dots(const Product<T>& product) {
  const Matrix<T>& b = product.b;
  const bool is_strided = b.row_major && b.leading != 1;
  const int64_t depth = even_part(b.rows, (256 << 10) / sizeof(T), 1);
  auto* gathered =
      static_cast<T*>(__builtin_alloca_with_align((is_strided ? depth : 1) * sizeof(T), 8 * line_bytes));
  Tile<T> tile{};
  tile.a_step = product.a.leading;
  for (int64_t k = 0; k < b.rows; k += depth) {
    tile.depth = std::min(depth, b.rows - k);
    tile.update = update_at(product, k);
    for (int64_t i = 0; is_strided && i < tile.depth; ++i) gathered[i] = b.data[(k + i) * b.leading];
    tile.b = is_strided ? gathered : b.data + k;
    for (int64_t row = 0; row < product.result.rows; row += dot_rows<T>) {
      tile.result = product.result.data + row;
      tile.rows = product.result.rows - row;
      tile.a = product.a.data + row * tile.a_step + k;
      multiply_rows(tile);
    }
  }
}

template <class T>
void multiply(const Product<T>& product) {
  if (product.a.row_major && product.result.columns == 1) return multiply_by_dots(product);
  if (!product.a.row_major && product.result.columns <= 2 * tile_columns<T>) return multiply_narrow(product);
  multiply_packed(product);
}

template <class T>
constexpr ProductKernel<T> kernel{multiply<T>, band_rows<T>, tile_rows<T>, tile_columns<T>};

}  // namespace

constinit const Products TRINE_PRODUCTS{
    {kernel<float>, kernel<double>, kernel<std::complex<float>>, kernel<std::complex<double>>}};

}  // namespace trine::cpu
