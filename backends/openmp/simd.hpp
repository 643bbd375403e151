// For the files that are compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace trine::openmp {

#if defined(__AVX512F__)
constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX2__)
constexpr std::size_t vector_bytes = 32;
#else
constexpr std::size_t vector_bytes = 16;
#endif

template <class T>
struct Simd {
  static constexpr std::int64_t lanes = vector_bytes / sizeof(T);
  using Vector [[gnu::vector_size(vector_bytes)]] = T;

  [[gnu::always_inline]] static Vector load(const T* first) {
    Vector vector;
    __builtin_memcpy(&vector, first, vector_bytes);
    return vector;
  }
  [[gnu::always_inline]] static void store(T* first, Vector vector) {
    __builtin_memcpy(first, &vector, vector_bytes);
  }
};

/// For the result of a comparison.
static inline bool any_lane(Simd<std::int32_t>::Vector truths) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__builtin_bit_cast(__m512i, truths)) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_epi8(__builtin_bit_cast(__m256i, truths)) != 0;
#else
  return (truths[0] | truths[1] | truths[2] | truths[3]) != 0;
#endif
}

/// Whether `store_picked` has an instruction for elements of this size.
template <std::size_t size>
constexpr bool has_masked_stores = vector_bytes == 64 || (vector_bytes == 32 && size >= 4);

/// Copies those of one vector's elements whose byte of `picks` is not 0.
template <std::size_t size>
[[gnu::always_inline]] static inline void store_picked([[maybe_unused]] void* to,
                                                       [[maybe_unused]] const void* from,
                                                       [[maybe_unused]] const char* picks) {
#if defined(__AVX512F__)
  const __m512i bytes = _mm512_maskz_loadu_epi8(~std::uint64_t{0} >> (64 - vector_bytes / size), picks);
  const __mmask64 mask = _mm512_test_epi8_mask(bytes, bytes);
  const __m512i values = _mm512_loadu_si512(from);
  if constexpr (size == 1) _mm512_mask_storeu_epi8(to, mask, values);
  if constexpr (size == 2) _mm512_mask_storeu_epi16(to, static_cast<__mmask32>(mask), values);
  if constexpr (size == 4) _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(mask), values);
  if constexpr (size == 8) _mm512_mask_storeu_epi64(to, static_cast<__mmask8>(mask), values);
#elif defined(__AVX2__)
  long long word = 0;
  __builtin_memcpy(&word, picks, vector_bytes / size);
  const __m128i bytes = _mm_cmpgt_epi8(_mm_cvtsi64_si128(word), _mm_setzero_si128());
  const __m256i mask = size == 4 ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepi8_epi64(bytes);
  _mm256_maskstore_epi32(static_cast<int*>(to), mask, _mm256_loadu_si256(static_cast<const __m256i*>(from)));
#endif
}

/// Copies past the cache. Other threads see the bytes after `fence`.
static inline void stream(char* destination, const char* source, std::size_t bytes) {
  std::size_t done = 0;
#ifdef __x86_64__
  constexpr std::size_t line = 64;
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(destination) % line;
  if (head != 0 && head < bytes) __builtin_memmove(destination, source, done = head);
  for (; done + line <= bytes; done += line) {
    for (std::size_t at = done; at < done + line; at += vector_bytes) {
#if defined(__AVX512F__)
      _mm512_stream_si512(reinterpret_cast<__m512i*>(destination + at), _mm512_loadu_si512(source + at));
#elif defined(__AVX2__)
      _mm256_stream_si256(reinterpret_cast<__m256i*>(destination + at),
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source + at)));
#else
      _mm_stream_si128(reinterpret_cast<__m128i*>(destination + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + at)));
#endif
    }
  }
#endif
  if (done < bytes) __builtin_memmove(destination + done, source + done, bytes - done);
}

static inline void fence() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace trine::openmp
