// Vectors of real or complex elements, for the products and transforms. It is compiled once for each
// instruction set.
#pragma once

#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace trine::cpu {
namespace {

/// A tile's sums, one column of its left factor and one element of its right must fit the registers.
struct Geometry {
  int vector_bytes;
  int tile_vectors;  ///< Down a column of a tile.
  int tile_width;    ///< In real columns, of which a complex one takes two.
  int block_depth;
};
#if defined(__AVX512F__)
constexpr Geometry geometry{64, 3, 8, 384};
#elif defined(__AVX2__)
constexpr Geometry geometry{32, 2, 6, 256};
#else
constexpr Geometry geometry{16, 2, 4, 256};
#endif

/// Calls `body(0)` to `body(count - 1)` with constants, so that arrays that they index stay in registers.
template <int count, class Body>
[[gnu::always_inline]] inline void unrolled(const Body& body) {
  [&]<int... i>(std::integer_sequence<int, i...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, i>()), ...);
  }
  (std::make_integer_sequence<int, count>());
}

template <class T>
struct Lanes {
  using Real = decltype(std::real(T{}));
  using Vector [[gnu::vector_size(geometry.vector_bytes)]] = Real;
  static constexpr int parts = std::is_same_v<T, Real> ? 1 : 2;
  static constexpr int reals = sizeof(Vector) / sizeof(Real);
  static constexpr int count = reals / parts;

  static Vector load(const T* first) {
    Vector vector;
    std::memcpy(&vector, first, sizeof vector);
    return vector;
  }
  static void store(T* first, Vector vector) {
    std::memcpy(static_cast<void*>(first), &vector, sizeof vector);
  }

  /// Reads only `taken` elements, from 1 to `count`. The other lanes are zero.
  static Vector load(const T* first, std::int64_t taken) {
#if defined(__AVX512F__)
    return __builtin_bit_cast(Vector, _mm512_maskz_loadu_epi32(word_mask(taken), first));
#elif defined(__AVX2__)
    return __builtin_bit_cast(Vector,
                              _mm256_maskload_epi32(reinterpret_cast<const int*>(first), word_mask(taken)));
#else
    if (taken == count) return load(first);
    Vector vector{};
    for (int lane = 0; lane < reals - 1; ++lane)
      vector[lane] = lane < taken * parts ? reinterpret_cast<const Real*>(first)[lane] : 0;
    return vector;
#endif
  }

  static void store(T* first, Vector vector, std::int64_t taken) {
#if defined(__AVX512F__)
    _mm512_mask_storeu_epi32(first, word_mask(taken), __builtin_bit_cast(__m512i, vector));
#else
    if (taken == count) return store(first, vector);
    for (int lane = 0; lane < reals - 1; ++lane) {
      if (lane < taken * parts) reinterpret_cast<Real*>(first)[lane] = vector[lane];
    }
#endif
  }

  /// Lane `i` of the result is lane `source(i)` of the two vectors, one after the other.
  template <class Source>
  static Vector shuffled(Vector first, Vector second, Source /*source*/) {
    return [&]<int... i>(std::integer_sequence<int, i...>)->Vector {
      return __builtin_shufflevector(first, second, Source()(i)...);
    }
    (std::make_integer_sequence<int, reals>());
  }

  /// The complex elements times the imaginary unit.
  static Vector turned(Vector vector) {
    return shuffled(vector, -vector, [](int lane) { return lane % 2 == 0 ? reals + lane + 1 : lane - 1; });
  }

  /// One element of each vector in turn, from their first halves or from their second.
  template <int half>
  static Vector interleaved(Vector first, Vector second) {
    return shuffled(first, second, [](int lane) {
      const int element = lane / parts;
      return element % 2 * reals + half * reals / 2 + element / 2 * parts + lane % parts;
    });
  }

  /// The sum of the elements.
  template <int distance = reals / 2>
  static T total(Vector vector) {
    if constexpr (distance >= parts) {
      return total<distance / 2>(vector + shuffled(vector, vector, [](int lane) { return lane ^ distance; }));
    } else if constexpr (parts == 2) {
      return {vector[0], vector[1]};
    } else {
      return vector[0];
    }
  }

 private:
  static constexpr int words = sizeof(T) / 4;
#if defined(__AVX512F__)
  static __mmask16 word_mask(std::int64_t taken) {
    return static_cast<__mmask16>((1U << (taken * words)) - 1);
  }
#elif defined(__AVX2__)
  static __m256i word_mask(std::int64_t taken) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(taken * words)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
#endif
};

}  // namespace
}  // namespace trine::cpu
