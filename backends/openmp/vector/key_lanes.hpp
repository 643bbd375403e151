// For the files that are compiled once for each instruction set, from AVX2 up.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "backends/openmp/simd.hpp"

namespace trine::openmp {

/// What a sort needs of vectors of unsigned keys, and the compiler's own vectors cannot say.
///
/// `load_some` and `store_some` touch only the first `count` keys, which may be none or more than a vector
/// has. Lanes that are not loaded hold the greatest key.
///
/// `part` writes the keys above the pivot so that they end at `end`, and the others from `begin`; it returns
/// the number above. It may spoil a vector's worth at each end, so the gap must be one vector, or at least
/// two.
template <class Key>
class KeyLanes : public Simd<Key> {
  static constexpr bool is_wide = sizeof(Key) == 8;

 public:
  using typename Simd<Key>::Vector;
  using Simd<Key>::lanes;
  using Simd<Key>::store;

#ifdef __AVX512F__
  static Vector load_some(const Key* from, std::int64_t count) {
    const __m512i greatest = _mm512_set1_epi32(-1);
    return std::bit_cast<Vector>(is_wide ? _mm512_mask_loadu_epi64(greatest, first(count), from)
                                         : _mm512_mask_loadu_epi32(greatest, first(count), from));
  }

  static void store_some(Key* to, Vector keys, std::int64_t count) {
    is_wide ? _mm512_mask_storeu_epi64(to, first(count), raw(keys))
            : _mm512_mask_storeu_epi32(to, first(count), raw(keys));
  }

  static int part(Vector keys, Vector pivot, Key* begin, Key* end) {
    const unsigned above = is_wide ? _mm512_cmpgt_epu64_mask(raw(keys), raw(pivot))
                                   : _mm512_cmpgt_epu32_mask(raw(keys), raw(pivot));
    const int count = std::popcount(above);
    store(begin, packed(keys, ~above));
    store_some(end - count, packed(keys, above), count);
    return count;
  }

 private:
  static auto raw(Vector keys) { return __builtin_bit_cast(__m512i, keys); }
  static unsigned first(std::int64_t count) { return (1U << std::clamp<std::int64_t>(count, 0, lanes)) - 1; }

  // Packing straight into memory would be one instruction, but a very slow one on AMD's.
  static Vector packed(Vector keys, unsigned chosen) {
    return std::bit_cast<Vector>(is_wide ? _mm512_mask_compress_epi64(raw(keys), chosen, raw(keys))
                                         : _mm512_mask_compress_epi32(raw(keys), chosen, raw(keys)));
  }
#else
  static Vector load_some(const Key* from, std::int64_t count) {
    return std::bit_cast<Vector>(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), first(count)) |
                                 ~first(count));
  }

  static void store_some(Key* to, Vector keys, std::int64_t count) {
    // A masked store is slow on AMD's.
    if (count >= lanes) return store(to, keys);
    if (count > 0) _mm256_maskstore_epi32(reinterpret_cast<int*>(to), first(count), raw(keys));
  }

  static int part(Vector keys, Vector pivot, Key* begin, Key* end) {
    const unsigned above = is_wide ? _mm256_movemask_pd(__builtin_bit_cast(__m256d, keys > pivot))
                                   : _mm256_movemask_ps(__builtin_bit_cast(__m256, keys > pivot));
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(orders[above].data()));
    const auto parted = std::bit_cast<Vector>(_mm256_permutevar8x32_epi32(raw(keys), order));
    store(begin, parted);
    store(end - lanes, parted);
    return std::popcount(above);
  }

 private:
  static constexpr int words_of_key = sizeof(Key) / 4;

  /// For each set of lanes, the order of 32-bit words that puts them last.
  static constexpr auto orders = [] {
    std::array<std::array<std::uint8_t, 8>, 1U << lanes> all{};
    for (unsigned last = 0; last < all.size(); ++last) {
      std::size_t place = 0;
      for (const unsigned side : {0, 1}) {
        for (std::uint8_t word = 0; word < 8; ++word) {
          if ((last >> (word / words_of_key) & 1U) == side) all[last][place++] = word;
        }
      }
    }
    return all;
  }();

  static auto raw(Vector keys) { return __builtin_bit_cast(__m256i, keys); }
  static auto first(std::int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count * words_of_key)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
#endif
};

}  // namespace trine::openmp
