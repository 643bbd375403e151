// Band-passes 128 channels of 3,000 samples, and then applies a kernel of one's own.
#include <cstdio>
#include <numbers>

#include <trine/trine.hpp>

int main() try {
  using namespace trine;
  const auto teager_energy = kernel("teager_energy", [](auto channel, auto t, auto y) {
    return square(y(channel, t + 1)) - y(channel, t) * y(channel, t + 2);
  });

  // Each channel is an offset plus a tone, which rises with the channel toward half the sample rate.
  const Array frequencies = (expand_dims(arange(128), 1) + 0.5) / 128;
  const Array x = 1 + sin(std::numbers::pi * frequencies * arange(3000));

  const Array sos = signal::butter(5, {0.1, 0.9}, {.btype = signal::Band::bandpass}).sos;
  const Array energy = mean(teager_energy({128, 2998}, signal::sosfilt(sos, x)), 1);
  std::printf("band-pass on %s: energy %.6f below the band, %.6f inside it\n", x.device().name().c_str(),
              energy[4].item<double>(), energy[40].item<double>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "bandpass: %s\n", error.what());
  return 1;
}
