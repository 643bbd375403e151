// The transforms take a group of lines at a time, one in each lane of a vector. This file moves such groups
// from and to arrays. It is compiled once for each instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cpu/lanes.hpp"

namespace trine::cpu {

/// A complex number, or one for each lane. Its product skips std::complex's slow care for infinities.
template <class Part>
struct Pair {
  Part re;
  Part im;

  Pair operator+(const Pair& other) const { return {re + other.re, im + other.im}; }
  Pair operator-(const Pair& other) const { return {re - other.re, im - other.im}; }
  Pair operator*(double factor) const { return {re * factor, im * factor}; }
  template <class Other>
  Pair operator*(const Pair<Other>& other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  Pair conjugate() const { return {re, -im}; }
  /// Times -i.
  Pair turned() const { return {im, -re}; }
  /// To swap the parts before and after a forward transform gives the inverse one.
  Pair swapped(bool swaps = true) const { return swaps ? Pair{im, re} : *this; }
  template <class T>
  Pair<T> as() const {
    return {static_cast<T>(re), static_cast<T>(im)};
  }
};

using Vector = Lanes<double>::Vector;
using Number = Pair<double>;
/// One element of each line of a group.
using Numbers = Pair<Vector>;
constexpr std::int64_t group_size = Lanes<double>::count;

inline Vector* parts_of(Numbers* numbers) { return reinterpret_cast<Vector*>(numbers); }

using NarrowVector [[gnu::vector_size(sizeof(Vector) / 2)]] = float;

/// Reads no more than `count` elements. The other lanes are zero.
inline Vector load_up_to(const double* first, std::int64_t count) {
  if (count >= group_size) return Lanes<double>::load(first);
  return count > 0 ? Lanes<double>::load(first, count) : Vector{};
}
inline Vector load_up_to(const float* first, std::int64_t count) {
  NarrowVector narrow{};
  if (count >= group_size) {
    std::memcpy(&narrow, first, sizeof narrow);
  } else if (count > 0) {
    const auto wide = Lanes<float>::load(first, count);
    std::memcpy(&narrow, &wide, sizeof narrow);
  }
  return __builtin_convertvector(narrow, Vector);
}

inline void store_up_to(double* first, Vector vector, std::int64_t count) {
  if (count >= group_size) return Lanes<double>::store(first, vector);
  if (count > 0) Lanes<double>::store(first, vector, count);
}
inline void store_up_to(float* first, Vector vector, std::int64_t count) {
  const NarrowVector narrow = __builtin_convertvector(vector, NarrowVector);
  if (count >= group_size) {
    std::memcpy(first, &narrow, sizeof narrow);
  } else if (count > 0) {
    Lanes<float>::Vector wide{};
    std::memcpy(&wide, &narrow, sizeof narrow);
    Lanes<float>::store(first, wide, count);
  }
}

using Square = std::array<Vector, group_size>;

/// By perfect shuffles, each of which moves one bit from a lane's number to a row's.
template <int remaining = group_size>
[[gnu::always_inline]] inline Square transposed(const Square& rows) {
  if constexpr (remaining == 1) {
    return rows;
  } else {
    Square next;
    unrolled<group_size / 2>([&](auto row) __attribute__((always_inline)) {
      next[2 * row] = Lanes<double>::interleaved<0>(rows[row], rows[row + group_size / 2]);
      next[2 * row + 1] = Lanes<double>::interleaved<1>(rows[row], rows[row + group_size / 2]);
    });
    return transposed<remaining / 2>(next);
  }
}

/// Up to a group of rows of `length` reals, one after another.
template <class T>
struct Rows {
  /// Calls `take(k, vector)` with real number k of each.
  template <class Take>
  void load(const Take& take) const {
    for (std::int64_t start = 0; start < length; start += group_size) {
      Square square;
      unrolled<group_size>([&](auto row) __attribute__((always_inline)) {
        square[row] = row < count ? load_up_to(first + row * length + start, length - start) : Vector{};
      });
      square = transposed(square);
      unrolled<group_size>([&](auto k) __attribute__((always_inline)) {
        if (start + k < length) take(start + k, square[k]);
      });
    }
  }

  template <class Give>
  void store(const Give& give) const {
    for (std::int64_t start = 0; start < length; start += group_size) {
      Square square;
      unrolled<group_size>([&](auto k) __attribute__((always_inline)) {
        square[k] = start + k < length ? give(start + k) : Vector{};
      });
      square = transposed(square);
      unrolled<group_size>([&](auto row) __attribute__((always_inline)) {
        if (row < count) store_up_to(first + row * length + start, square[row], length - start);
      });
    }
  }

  T* first;
  std::int64_t length;
  std::int64_t count;
};

/// Up to a group of neighbouring columns of a complex matrix.
template <class T>
struct Columns {
  void load(Numbers* numbers, bool swaps) const {
    for (std::int64_t k = 0; k < length; ++k) {
      const T* row = row_at(k);
      const Vector low = load_up_to(row, 2 * count);
      const Vector high = load_up_to(row + group_size, 2 * count - group_size);
      numbers[k] = Numbers{
          Lanes<double>::shuffled(low, high, [](int lane) { return 2 * lane; }),
          Lanes<double>::shuffled(low, high, [](int lane) {
            return 2 * lane + 1;
          })}.swapped(swaps);
    }
  }

  void store(const Numbers* numbers, bool swaps) const {
    for (std::int64_t k = 0; k < length; ++k) {
      T* row = row_at(k);
      const auto [re, im] = numbers[k].swapped(swaps);
      store_up_to(row, Lanes<double>::interleaved<0>(re, im), 2 * count);
      store_up_to(row + group_size, Lanes<double>::interleaved<1>(re, im), 2 * count - group_size);
    }
  }

  /// It also asks for a later row, since the hardware follows no stride of more than a page.
  T* row_at(std::int64_t k) const {
    constexpr std::int64_t ahead = 16;
    const Pair<T>* later = first + std::min(k + ahead, length - 1) * stride;
    __builtin_prefetch(later);
    __builtin_prefetch(later + group_size / 2);
    __builtin_prefetch(later + group_size - 1);
    return &first[k * stride].re;
  }

  Pair<T>* first;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t count;
};

}  // namespace trine::cpu
