#include <array>

#include "backends/common/resize_taps.hpp"
#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

using std::int64_t;

/// The channels, or in `halve` the pixels, that one thread takes.
constexpr int bundle = 4;

template <class T, class Sum>
__global__ void blend_pixels(const trine_resize_sizes sizes, int64_t bundles, const T* __restrict__ images,
                             T* __restrict__ results) {
  const auto [batch, channels, y, x, method] = sizes;
  for (int64_t task = first_item(); task < batch * y.target * x.target * bundles; task += item_step()) {
    const int64_t pixel = task / bundles;
    const int64_t row = pixel / x.target;
    const T* image = images + row / y.target * y.source * x.source * channels;
    const auto down = scalar::taps_of<Sum>(y, method, row % y.target);
    const auto across = scalar::taps_of<Sum>(x, method, pixel % x.target);
    const int64_t first = task % bundles * bundle;
#pragma unroll 1
    for (int64_t channel = first; channel < min(first + bundle, channels); ++channel)
      results[pixel * channels + channel] =
          scalar::blend(image + channel, down, across, x.source * channels, channels);
  }
}

/// Moves whole words. `across` counts the bundles in a target row.
template <int channels>
__global__ void halve(int64_t rows, int64_t across, const std::uint64_t* __restrict__ images,
                      std::uint32_t* __restrict__ results) {
  for (int64_t task = first_item(); task < rows * across; task += item_step()) {
    const std::uint64_t* source = images + (task + task / across * across) * channels;
    std::uint64_t upper[channels];
    std::uint64_t lower[channels];
#pragma unroll
    for (int word = 0; word < channels; ++word) {
      upper[word] = source[word];
      lower[word] = source[across * channels + word];
    }
    const auto column_sum = [&](int byte) {
      return static_cast<unsigned>(upper[byte / 8] >> byte % 8 * 8 & 0xFFU) +
             static_cast<unsigned>(lower[byte / 8] >> byte % 8 * 8 & 0xFFU);
    };
    std::uint32_t means[channels] = {};
#pragma unroll
    for (int byte = 0; byte < bundle * channels; ++byte) {
      const int left = byte + byte / channels * channels;
      means[byte / 4] |= (column_sum(left) + column_sum(left + channels) + 2) / 4 << byte % 4 * 8;
    }
#pragma unroll
    for (int word = 0; word < channels; ++word) results[task * channels + word] = means[word];
  }
}

}  // namespace

void resize(const Device& device, const trine_routine_call& call) {
  const trine_resize_sizes& sizes = call.resize;
  const int64_t rows = sizes.batch * sizes.y.target;
  if (scalar::halves_bytes(call) && sizes.channels <= 4 && sizes.x.target % bundle == 0) {
    const std::array kernels{halve<1>, halve<2>, halve<3>, halve<4>};
    const int64_t across = sizes.x.target / bundle;
    return launch_over(device, rows * across, kernels[sizes.channels - 1], rows, across,
                       static_cast<const std::uint64_t*>(call.data[0]),
                       static_cast<std::uint32_t*>(call.data[1]));
  }
  const int64_t bundles = (sizes.channels + bundle - 1) / bundle;
  scalar::visit_pixel(call, [&]<class T, class Sum>() {
    launch_over(device, rows * sizes.x.target * bundles, blend_pixels<T, Sum>, sizes, bundles,
                static_cast<const T*>(call.data[0]), static_cast<T*>(call.data[1]));
  });
}

}  // namespace trine::cuda
