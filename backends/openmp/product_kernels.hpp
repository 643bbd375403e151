// The loops that add products straight from their arrays to a reduction's state. Like kernels.cpp, which
// includes it, this is compiled once for each instruction set.
//
// A product is rounded to its factors' type before it is added, as it would be in a tile.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/openmp/kernels.hpp"
#include "backends/openmp/mover.hpp"
#include "backends/openmp/simd.hpp"

namespace trine::openmp {
namespace {

template <class T>
class ProductAdder {
 public:
  static void along(char* state, const void* a, const void* b, std::int64_t count) {
    constexpr std::ptrdiff_t vectors = chunk_lanes / Simd<double>::lanes;
    auto* totals = reinterpret_cast<double*>(state);
    const auto* x = static_cast<const T*>(a);
    const auto* y = static_cast<const T*>(b);
    Simd<double>::Vector sums[vectors];
#pragma GCC unroll 32
    for (std::ptrdiff_t i = 0; i < vectors; ++i) sums[i] = Simd<double>::load(totals + i * Whole::lanes);
    for (; count >= chunk_lanes; count -= chunk_lanes, x += chunk_lanes, y += chunk_lanes) {
#pragma GCC unroll 32
      for (std::ptrdiff_t i = 0; i < vectors; ++i)
        sums[i] += Whole::widened(Whole::load(x + i * Whole::lanes) * Whole::load(y + i * Whole::lanes));
    }
#pragma GCC unroll 32
    for (std::ptrdiff_t i = 0; i < vectors; ++i) Simd<double>::store(totals + i * Whole::lanes, sums[i]);
    add<1, true>(totals, {{x}, {y}}, {0, 1, static_cast<int>(count), 0, 0, 1}, 0);
  }

  static void across(char* state, const Terms& terms, const Block& a, const Block& b) {
    b.stride == 0 ? add_terms<false>(state, terms, a, b) : add_terms<true>(state, terms, a, b);
  }

 private:
  /// As many factors as there are doubles in so many bytes.
  template <std::size_t bytes>
  struct Lanes {
    static constexpr std::ptrdiff_t lanes = bytes / sizeof(double);
    using Factors [[gnu::vector_size(lanes * sizeof(T))]] = T;
    using Sums [[gnu::vector_size(bytes)]] = double;

    [[gnu::always_inline]] static Factors load(const T* first) {
      Factors factors;
      __builtin_memcpy(&factors, first, sizeof factors);
      return factors;
    }
    [[gnu::always_inline]] static Sums widened(Factors products) {
      // GCC would convert the two halves of a register apart.
#if defined(__AVX512F__)
      if constexpr (sizeof(T) == 4 && bytes == 64) return _mm512_maskz_cvtps_pd(0xFF, products);
#endif
#if defined(__AVX2__)
      if constexpr (sizeof(T) == 4 && bytes == 32) return _mm256_cvtps_pd(products);
#endif
      return __builtin_convertvector(products, Sums);
    }
  };
  using Whole = Lanes<vector_bytes>;

  /// Where the factors of some terms start.
  template <int size>
  struct Group {
    const T* x[size];
    const T* y[size];
  };

  /// Adds the terms, in their order, to each lane of the block, which is that of the first factor.
  template <int size, bool y_moves>
  [[gnu::always_inline]] static void add(double* totals, const Group<size>& group, const Block& block,
                                         std::int64_t y_row_stride) {
    const auto add_vector = [&]<std::size_t bytes>(Width<bytes>, int row, std::size_t at)
        __attribute__((always_inline)) {
      using Part = Lanes<bytes>;
      const auto column = static_cast<std::int64_t>(at / sizeof(double));
      double* place = totals + std::int64_t{row} * block.length + column;
      typename Part::Sums sums;
      __builtin_memcpy(&sums, place, bytes);
#pragma GCC unroll 4
      for (int term = 0; term < size; ++term) {
        const T* x = group.x[term] + row * block.row_stride + column;
        const T* y = group.y[term] + row * y_row_stride;
        sums += Part::widened(y_moves ? Part::load(x) * Part::load(y + column) : Part::load(x) * *y);
      }
      __builtin_memcpy(place, &sums, bytes);
    };
    for_each_vector<double>(block.rows, block.length, add_vector);
  }

  /// Adds each whole group of `size` terms from `first` on, and returns the first term that is left.
  template <int size, bool y_moves>
  [[gnu::always_inline]] static int add_groups(double* totals, const Terms& terms, int first, const Block& a,
                                               const Block& b) {
    for (; first + (size - 1) * terms.state_rows < terms.count; first += size * terms.state_rows) {
      Group<size> group;
      for (int term = 0; term < size; ++term) {
        const int index = first + term * terms.state_rows;
        group.x[term] = static_cast<const T*>(terms.data[0]) + a.offset + terms.offsets[0][index];
        group.y[term] = static_cast<const T*>(terms.data[1]) + b.offset + terms.offsets[1][index];
      }
      add<size, y_moves>(totals, group, a, b.row_stride);
    }
    return first;
  }

  // The arguments are copies, so that stores cannot change them.
  template <bool y_moves>
  static void add_terms(char* state, const Terms terms, const Block a, const Block b) {
    for (int row = 0; row < terms.state_rows && row < terms.count; ++row) {
      double* totals = reinterpret_cast<double*>(state) + std::int64_t{row} * terms.width + a.lane;
      add_groups<1, y_moves>(totals, terms, add_groups<4, y_moves>(totals, terms, row, a, b), a, b);
    }
  }
};

}  // namespace
}  // namespace trine::openmp
