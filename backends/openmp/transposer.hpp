// For the files that are compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {
namespace {

/// Loads a block whose columns are contiguous, in squares that are turned over in registers. It finishes a
/// few columns before the next, as columns a power of two apart would evict each other from the cache.
template <class T>
class Transposer {
 public:
  static bool suits(const Block& block) {
    return block.row_stride == 1 && block.stride != 0 && block.stride != 1 && block.rows % side == 0 &&
           block.length % side == 0;
  }

  static void load(char* lanes, const void* data, const Block block) {
    const T* from = static_cast<const T*>(data) + block.offset;
    T* to = reinterpret_cast<T*>(lanes) + block.lane;
    // The squares alone would keep too few requests in flight.
    for (std::int64_t column = 0; column < block.length; ++column)
      __builtin_prefetch(from + column * block.stride + block.rows - 1, 0, 2);
    for (std::int64_t column = 0; column < block.length; column += side) {
      for (std::int64_t row = 0; row < block.rows; row += side) {
        turn_over(to + row * block.length + column, block.length, from + column * block.stride + row,
                  block.stride, std::make_integer_sequence<std::int64_t, side>());
      }
    }
  }

 private:
  // Interleaving is one instruction at this width on every instruction set.
  using Row [[gnu::vector_size(16)]] = T;
  using StoredRow [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = T;
  static constexpr std::int64_t side = sizeof(Row) / sizeof(T);

  template <std::int64_t first, std::int64_t... i>
  [[gnu::always_inline]] static Row interleaved(Row upper, Row lower) {
    return Row{(i % 2 == 0 ? upper[first + i / 2] : lower[first + i / 2])...};
  }

  /// Interleaving the upper rows with the lower ones log2(side) times transposes a square.
  template <std::int64_t... i>
  [[gnu::always_inline]] static void turn_over(T* to, std::int64_t to_stride, const T* from,
                                               std::int64_t from_stride,
                                               std::integer_sequence<std::int64_t, i...> /*rows*/) {
    Row square[] = {*reinterpret_cast<const StoredRow*>(from + i * from_stride)...};
#pragma GCC unroll 4
    for (int done = 1; done < side; done *= 2) {
      const Row given[] = {square[i]...};
#pragma GCC unroll 8
      for (std::int64_t row = 0; row < side / 2; ++row) {
        square[2 * row] = interleaved<0, i...>(given[row], given[row + side / 2]);
        square[2 * row + 1] = interleaved<side / 2, i...>(given[row], given[row + side / 2]);
      }
    }
    ((*reinterpret_cast<StoredRow*>(to + i * to_stride) = square[i]), ...);
  }
};

}  // namespace
}  // namespace trine::openmp
