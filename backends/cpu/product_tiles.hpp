// The innermost loops of a product, whose sums stay in registers. It is compiled once for each instruction
// set.
//
// A complex tile is a real one of twice the width: the left factor's interleaved parts are multiplied by the
// real and by the imaginary part of each element on the right, and the two sums meet only at the end.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cpu/lanes.hpp"

namespace trine::cpu {
namespace {

template <class T>
constexpr int tile_rows = geometry.tile_vectors* Lanes<T>::count;
template <class T>
constexpr int tile_columns = geometry.tile_width / Lanes<T>::parts;

/// A tile stops to ask for memory after each round of steps along the depth.
constexpr int steps_per_round = 32;
/// It asks for one line of the right factor for this many steps.
constexpr int steps_per_prefetch = 8;
constexpr int line_bytes = 64;

/// Brings the line that lies so many bytes on into the first or second cache. It may be outside any array, so
/// it is reached as a number.
template <int cache = 2>
void prefetch(const void* address, std::int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(address) + bytes), 0,
                     4 - cache);
}

/// How the sums over one block of the depth enter the result.
enum class Update : std::uint8_t { replace, add, subtract };

/// Strides are in elements.
template <class T>
struct Tile {
  T* result;
  std::int64_t result_column;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Update update;
  const T* a;
  std::int64_t a_step;
  const T* b;
  std::int64_t b_step;
  std::int64_t b_column;
  /// Beside a packed `a`, a part of the right factor that a later tile needs, and its stride in bytes.
  const T* later;
  std::int64_t later_step;
};

/// Unless it is `packed`, `a` is read where it lies, and the next block of its depth is prefetched.
template <class T, int vectors, int width, bool packed>
[[gnu::noinline, gnu::flatten]] void multiply_tile(const Tile<T>& tile) {
  using L = Lanes<T>;
  using Vector = typename L::Vector;
  constexpr std::int64_t size = sizeof(T);
  Vector sums[width * L::parts][vectors];
  unrolled<width * L::parts>([&](auto j) { unrolled<vectors>([&](auto v) { sums[j][v] = Vector{}; }); });
  // Columns past the last repeat it, and are not stored.
  const typename L::Real* b[width];
  unrolled<width>([&](auto j) {
    b[j] = reinterpret_cast<const typename L::Real*>(tile.b + std::min<std::int64_t>(j, tile.columns - 1) *
                                                                  tile.b_column);
  });
  const std::int64_t a_step = packed ? vectors * L::count : tile.a_step;
  const std::int64_t b_step = tile.b_step * L::parts;
  const std::int64_t last = tile.rows - (vectors - 1) * L::count;
  const std::int64_t ahead = (packed ? 6 : tile.depth) * a_step * size;
  std::int64_t a_place = 0;
  std::int64_t b_place = 0;
  const auto run = [&](std::int64_t steps) {
#pragma GCC unroll 1
    for (const std::int64_t end = a_place + steps * a_step; a_place != end;
         a_place += a_step, b_place += b_step) {
      // This hides the offset from the compiler, which would advance a pointer for each column instead.
      asm("" : "+r"(b_place));
      Vector column[vectors];
      unrolled<vectors>([&](auto v) {
        const T* first = tile.a + a_place + v * L::count;
        column[v] = packed || v + 1 < vectors ? L::load(first) : L::load(first, last);
        if (v * sizeof(Vector) % line_bytes == 0) prefetch<packed ? 1 : 2>(first, ahead);
      });
      unrolled<width * L::parts>([&](auto j) {
        const auto factor = b[j / L::parts][b_place + j % L::parts];
        unrolled<vectors>([&](auto v) { sums[j][v] += column[v] * factor; });
      });
    }
  };
  // Asked for all at once, the lines would hold up the loads of `a`.
  const std::int64_t rounds = packed ? tile.depth / steps_per_round : 0;
  for (std::int64_t round = 0; round < rounds; ++round) {
    const T* column = tile.result + std::min(round, tile.columns - 1) * tile.result_column;
    unrolled<vectors * sizeof(Vector) / line_bytes + 1>(
        [&](auto line) { prefetch(column, line * line_bytes); });
    unrolled<steps_per_round / steps_per_prefetch>([&](auto i) {
      prefetch(tile.later, (round * (steps_per_round / steps_per_prefetch) + i) * tile.later_step);
    });
    run(steps_per_round);
  }
  run(tile.depth - rounds * steps_per_round);

  const Update update = tile.update;
  const typename L::Real sign = update == Update::subtract ? -1 : 1;
  const std::int64_t columns = tile.columns;
  const std::int64_t stride = tile.result_column;
  T* const result = tile.result;
  unrolled<width>([&](auto j) {
    if (j >= columns) return;
    unrolled<vectors>([&](auto v) {
      T* first = result + j * stride + v * L::count;
      Vector sum = sums[j * L::parts][v];
      if constexpr (L::parts == 2) sum += L::turned(sums[2 * j + 1][v]);
      if (update != Update::replace)
        sum = (v + 1 < vectors ? L::load(first) : L::load(first, last)) + sign * sum;
      v + 1 < vectors ? L::store(first, sum) : L::store(first, sum, last);
    });
  });
}

/// Picks the smallest instance that covers the tile.
template <class T, bool packed, int vectors = geometry.tile_vectors, int width = tile_columns<T>>
void multiply_any_tile(const Tile<T>& tile) {
  if constexpr (vectors > 1) {
    if (tile.rows <= (vectors - 1) * Lanes<T>::count)
      return multiply_any_tile<T, packed, vectors - 1, width>(tile);
  }
  if constexpr (!packed && width > 1) {
    if (tile.columns <= width / 2) return multiply_any_tile<T, packed, vectors, width / 2>(tile);
  }
  multiply_tile<T, vectors, width, packed>(tile);
}

template <class T>
constexpr int dot_rows = 8 / Lanes<T>::parts;

/// The dot products of up to `dot_rows` contiguous rows, `a_step` apart, with a contiguous vector.
template <class T>
[[gnu::flatten]] void multiply_rows(const Tile<T>& tile) {
  using L = Lanes<T>;
  using Vector = typename L::Vector;
  Vector sums[dot_rows<T>][L::parts];
  const T* rows[dot_rows<T>];
  unrolled<dot_rows<T>>([&](auto i) {
    rows[i] = tile.a + std::min<std::int64_t>(i, tile.rows - 1) * tile.a_step;
    unrolled<L::parts>([&](auto part) { sums[i][part] = Vector{}; });
  });
  const auto add = [&](const auto& load) {
    const Vector x = load(tile.b);
    unrolled<L::parts>([&](auto part) {
      const Vector factors =
          L::shuffled(x, x, [](int lane) { return lane - lane % L::parts + decltype(part)::value; });
      unrolled<dot_rows<T>>([&](auto i) { sums[i][part] += load(rows[i]) * factors; });
    });
  };
  std::int64_t k = 0;
  for (; k + L::count <= tile.depth; k += L::count) add([&](const T* line) { return L::load(line + k); });
  if (k < tile.depth) add([&](const T* line) { return L::load(line + k, tile.depth - k); });
  unrolled<dot_rows<T>>([&](auto i) {
    if (i >= tile.rows) return;
    if constexpr (L::parts == 2) sums[i][0] += L::turned(sums[i][1]);
    const T sum = L::total(sums[i][0]);
    T& element = tile.result[i];
    element =
        tile.update == Update::replace ? sum : (tile.update == Update::add ? element + sum : element - sum);
  });
}

}  // namespace
}  // namespace trine::cpu
