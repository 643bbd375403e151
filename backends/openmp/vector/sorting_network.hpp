// For the files that are compiled once for each instruction set.
#pragma once

#include <cstdint>
#include <utility>

#include "backends/openmp/simd.hpp"

namespace trine::openmp {

/// Batcher's bitonic sort of `rows` vectors, in registers. A key's place counts down the columns, which makes
/// most exchanges those between whole vectors; the keys are turned into rows at the end.
template <class Key, int rows, class Lanes = std::make_integer_sequence<int, Simd<Key>::lanes>>
class SortingNetwork;

template <class Key, int rows, int... lane>
class SortingNetwork<Key, rows, std::integer_sequence<int, lane...>> {
  using Vector = typename Simd<Key>::Vector;
  using Vectors = Vector[rows];
  static constexpr int lanes = sizeof...(lane);

 public:
  [[gnu::always_inline]] static void sort(Vectors& keys) {
    sort_runs<rows * lanes>(keys);
#pragma GCC unroll 4
    for (int done = 1; done < rows; done *= 2) interleave(keys);
  }

 private:
  template <int length>
  [[gnu::always_inline]] static void sort_runs(Vectors& keys) {
    if constexpr (length > 2) sort_runs<length / 2>(keys);
    exchange<length - 1, length / 2>(keys);
    finish_merge<length / 4>(keys);
  }

  template <int distance>
  [[gnu::always_inline]] static void finish_merge(Vectors& keys) {
    if constexpr (distance > 0) {
      exchange<distance, distance>(keys);
      finish_merge<distance / 2>(keys);
    }
  }

  /// Orders each pair of places that differ in the bits `flipped`, of which `top` is the highest.
  template <int flipped, int top>
  [[gnu::always_inline]] static void exchange(Vectors& keys) {
#pragma GCC unroll 16
    for (int row = 0; row < rows; ++row) {
      const int other = row ^ flipped % rows;
      if (other < row) continue;
      const Vector own = keys[row];
      const Vector opposite = swapped<flipped / rows>(keys[other]);
      const Vector less = own < opposite ? own : opposite;
      const Vector greater = own < opposite ? opposite : own;
      keys[other] = swapped<flipped / rows>(blended<top / rows>(greater, less));
      keys[row] = blended<top / rows>(less, greater);
    }
  }

  template <int bits>
  [[gnu::always_inline]] static Vector swapped(Vector keys) {
    return Vector{keys[lane ^ bits]...};
  }

  template <int bit>
  [[gnu::always_inline]] static Vector blended(Vector without_bit, Vector with_bit) {
    return Vector{((lane & bit) == 0 ? without_bit[lane] : with_bit[lane])...};
  }

  template <int first>
  [[gnu::always_inline]] static Vector zipped(Vector upper, Vector lower) {
    return Vector{(lane % 2 == 0 ? upper[first + lane / 2] : lower[first + lane / 2])...};
  }

  [[gnu::always_inline]] static void interleave(Vectors& keys) {
    Vectors given;
#pragma GCC unroll 16
    for (int row = 0; row < rows; ++row) given[row] = keys[row];
#pragma GCC unroll 8
    for (int row = 0; row < rows / 2; ++row) {
      keys[2 * row] = zipped<0>(given[row], given[row + rows / 2]);
      keys[2 * row + 1] = zipped<lanes / 2>(given[row], given[row + rows / 2]);
    }
  }
};

}  // namespace trine::openmp
