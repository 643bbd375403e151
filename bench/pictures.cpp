// Fills a folder with pictures, for the demo to halve.
#include <cstdio>

#include <fmt/core.h>
#include <trine/trine.hpp>

int main(int count, char** arguments) try {
  using namespace trine;
  if (count != 2) throw std::invalid_argument("usage: trine-pictures FOLDER");
  const Array radius = hypot(reshape(arange(-540, 540), {-1, 1, 1}), reshape(arange(-960, 960), {-1, 1}));
  for (int number = 1; number <= 24; ++number) {
    const Array rings = sin(radius / (4 * number) + asarray({0, 2, 4}));
    image::write(fmt::format("{}/rings-{:02}.jpg", arguments[1], number), astype(128 + 127 * rings, uint8));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "trine-pictures: %s\n", error.what());
  return 1;
}
