// Built for this CPU, with vector math, and with its buffers on huge pages.
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <new>

#include <omp.h>
#include <sys/mman.h>

#if defined(__x86_64__) && defined(__GLIBC__) && __GLIBC_MINOR__ >= 35 && !defined(__clang__)
// The C library announces its vector versions only under -ffast-math.
extern "C" {
__attribute__((simd("notinbranch"))) float sinf(float) noexcept;
__attribute__((simd("notinbranch"))) float expf(float) noexcept;
__attribute__((simd("notinbranch"))) float logf(float) noexcept;
__attribute__((simd("notinbranch"))) float erff(float) noexcept;
__attribute__((simd("notinbranch"))) float powf(float, float) noexcept;
}
#endif

#include "bench/hand_formulas.hpp"

namespace trine::bench {
namespace {

using std::int64_t;

template <Kind kind>
void map(const Buffers& buffers) {
  const auto* a = static_cast<const float*>(buffers.inputs[0]);
  const auto* b = static_cast<const float*>(buffers.inputs[1]);
  const auto* c = static_cast<const float*>(buffers.inputs[2]);
  auto* out = static_cast<float*>(buffers.output);
  const int64_t count = buffers.points;
#pragma omp parallel for simd if (parallel : count > 32768)
  for (int64_t i = 0; i < count; ++i) out[i] = element<kind>(a, b, c, i);
}

void sum(const Buffers& buffers) {
  const auto* values = static_cast<const float*>(buffers.inputs[0]);
  const int64_t count = buffers.points;
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < count; ++i) total += values[i];
  *static_cast<float*>(buffers.output) = static_cast<float>(total);
}

void beamform(const Buffers& buffers) {
  const auto* data = static_cast<const std::complex<float>*>(buffers.inputs[0]);
  const auto* index = static_cast<const int64_t*>(buffers.inputs[1]);
  const auto* coef = static_cast<const float*>(buffers.inputs[2]);
  const int64_t count = buffers.points;
#pragma omp parallel for
  for (int64_t i = 0; i < count; ++i) {
    std::complex<float> total = 0;
    for (int channel = 0; channel < channels; ++channel)
      total += data[index[channel * count + i]] * coef[channel * count + i];
    static_cast<std::complex<float>*>(buffers.output)[i] = total;
  }
}

void motion(const Buffers& buffers) {
  const auto* a = static_cast<const unsigned char*>(buffers.inputs[0]);
  const auto* b = static_cast<const unsigned char*>(buffers.inputs[1]);
  const int64_t count = buffers.points;
  std::uint64_t total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int64_t i = 0; i < count; ++i) total += counted_difference(a[i], b[i]);
  *static_cast<std::uint64_t*>(buffers.output) = total;
}

void run(Kind kind, const Buffers& buffers) {
  switch (kind) {
    case Kind::add: return map<Kind::add>(buffers);
    case Kind::pow: return map<Kind::pow>(buffers);
    case Kind::sin: return map<Kind::sin>(buffers);
    case Kind::black_scholes: return map<Kind::black_scholes>(buffers);
    case Kind::sum: return sum(buffers);
    case Kind::beamform: return beamform(buffers);
    case Kind::motion: return motion(buffers);
  }
}

void* allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t size = (bytes / huge_page + 1) * huge_page;
  void* block = std::aligned_alloc(huge_page, size);
  if (block == nullptr) throw std::bad_alloc();
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

void copy(void* destination, const void* source, std::size_t bytes) {
#pragma omp parallel
  {
    const std::size_t first = bytes * omp_get_thread_num() / omp_get_num_threads();
    const std::size_t end = bytes * (omp_get_thread_num() + 1) / omp_get_num_threads();
    std::memcpy(static_cast<char*>(destination) + first, static_cast<const char*>(source) + first,
                end - first);
  }
}

}  // namespace

const Hand& hand_openmp() {
  static constexpr Hand hand{allocate, std::free, copy, run, "Eigen", run_with_eigen};
  return hand;
}

}  // namespace trine::bench
