// Each target row is blended down the source's rows first, which vectorises, and then across.
#include <algorithm>
#include <cstring>

#include "backends/common/resize_taps.hpp"
#include "backends/cpu/scratch.hpp"
#include "backends/openmp/vector/routines.hpp"

namespace trine::openmp {
namespace {

using scalar::Taps;
using std::int64_t, std::uint8_t;

/// The channels that are moved, or blended, at once. What spills past a pixel is overwritten by the next.
constexpr int64_t bundle = 4;

void halve_row(const uint8_t* __restrict upper, uint8_t* __restrict means, uint8_t* __restrict target,
               int64_t pixels, int64_t channels) {
  const uint8_t* lower = upper + 2 * pixels * channels;
  // Every other pixel of these is dropped, but a loop with no gaps is much quicker.
  for (int64_t i = 0; i < (2 * pixels - 1) * channels; ++i)
    means[i] =
        static_cast<std::uint16_t>(upper[i] + upper[i + channels] + lower[i] + lower[i + channels] + 2) / 4;
  int64_t pixel = 0;
  if (channels == 1) {
    for (; pixel < pixels; ++pixel) target[pixel] = means[2 * pixel];
  } else if (channels <= bundle) {
#pragma GCC unroll 4
    for (; pixel < pixels - 1; ++pixel)
      std::memcpy(target + pixel * channels, means + 2 * pixel * channels, bundle);
  }
  for (; pixel < pixels; ++pixel)
    std::memcpy(target + pixel * channels, means + 2 * pixel * channels, channels);
}

void halve(const trine_routine_call& call, const cpu::Team& team) {
  const trine_resize_sizes& sizes = call.resize;
  const int64_t length = sizes.x.target * sizes.channels;
  team.for_each_range(
      sizes.batch * sizes.y.target, static_cast<double>(length) / 2, [&](int64_t begin, int64_t end) {
        const cpu::Scratch<uint8_t> means(2 * length);
        for (int64_t row = begin; row < end; ++row) {
          halve_row(cpu::part_of<uint8_t>(call, 0, row, 4 * length), means.data(),
                    cpu::part_of<uint8_t>(call, 1, row, length), sizes.x.target, sizes.channels);
        }
      });
}

template <class T, class Sum>
void blend_down(const T* __restrict image, const Taps<Sum> taps, int64_t length, Sum* __restrict sums) {
  const T* row = image + taps.first * length;
  for (int64_t i = 0; i < length; ++i) sums[i] = taps.first_weight * static_cast<Sum>(row[i]);
  for (int tap = 1; tap < taps.count; ++tap) {
    const Sum weight = taps.weight(tap);
    row += length;
    for (int64_t i = 0; i < length; ++i) sums[i] += weight * static_cast<Sum>(row[i]);
  }
}

/// Both rows have room for a bundle past their ends.
template <class Sum>
void blend_across(const Sum* sums, const Taps<Sum>* all_taps, int64_t pixels, int64_t channels,
                  Sum* blended) {
  using Bundle [[gnu::vector_size(bundle * sizeof(Sum)), gnu::aligned(alignof(Sum)), gnu::may_alias]] = Sum;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    const Taps<Sum> taps = all_taps[pixel];
    for (int64_t channel = 0; channel < channels; channel += bundle) {
      const Sum* next = sums + taps.first * channels + channel;
      Bundle sum = taps.first_weight * *reinterpret_cast<const Bundle*>(next);
      for (int tap = 2; tap < taps.count; ++tap)
        sum += taps.middle_weight * *reinterpret_cast<const Bundle*>(next += channels);
      if (taps.count > 1) sum += taps.last_weight * *reinterpret_cast<const Bundle*>(next + channels);
      *reinterpret_cast<Bundle*>(blended + pixel * channels + channel) = sum;
    }
  }
}

template <class T, class Sum>
void resize_rows(const trine_routine_call& call, const cpu::Team& team) {
  const trine_resize_sizes& sizes = call.resize;
  const int64_t source_length = sizes.x.source * sizes.channels;
  const int64_t target_length = sizes.x.target * sizes.channels;
  const cpu::Scratch<Taps<Sum>> across(sizes.x.target);
  for (int64_t x = 0; x < sizes.x.target; ++x) across[x] = scalar::taps_of<Sum>(sizes.x, sizes.method, x);
  const double cost =
      static_cast<double>(source_length) * (sizes.y.step + 1) / 8 + static_cast<double>(target_length);
  team.for_each_range(sizes.batch * sizes.y.target, cost, [&](int64_t begin, int64_t end) {
    const cpu::Scratch<Sum> sums(source_length + bundle);
    const cpu::Scratch<Sum> blended(target_length + bundle);
    std::fill_n(&sums[source_length], bundle, 0);
    for (int64_t row = begin; row < end; ++row) {
      blend_down(cpu::part_of<T>(call, 0, row / sizes.y.target, sizes.y.source * source_length),
                 scalar::taps_of<Sum>(sizes.y, sizes.method, row % sizes.y.target), source_length,
                 sums.data());
      blend_across(sums.data(), across.data(), sizes.x.target, sizes.channels, blended.data());
      std::transform(blended.data(), &blended[target_length], cpu::part_of<T>(call, 1, row, target_length),
                     [](Sum sum) { return scalar::pixel_from<T>(sum); });
    }
  });
}

}  // namespace

void resize(const trine_routine_call& call, const cpu::Team& team) {
  if (scalar::halves_bytes(call)) return halve(call, team);
  scalar::visit_pixel(call, [&]<class T, class Sum>() { resize_rows<T, Sum>(call, team); });
}

}  // namespace trine::openmp
