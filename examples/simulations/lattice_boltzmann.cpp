// Flow past a cylinder by the D2Q9 lattice Boltzmann method. It saves a picture of the vortices behind it.
#include "lattice_boltzmann.hpp"

#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>

#include <trine/trine.hpp>

namespace {

using namespace trine;
using namespace lattice_boltzmann;

/// Red and blue for the two senses of rotation, and black for the solid.
Array picture(const Array& ux, const Array& uy, const Array& solid) {
  const Slice inner{1, -1};
  const Slice before{0, -2};
  const Slice after{.start = 2};
  const Array curl = uy[{inner, after}] - uy[{inner, before}] - ux[{after, inner}] + ux[{before, inner}];
  const Array spin = clip(curl * (4 / speed), -1, 1);
  const Array colours = stack({1 + minimum(spin, 0), 1 - abs(spin), 1 - maximum(spin, 0)}, -1);
  return astype(where(solid[{inner, inner, newaxis}], 0, 255 * colours), uint8);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 2 || count > 4) throw ValueError("usage: lattice_boltzmann PICTURE.png [HEIGHT [STEPS]]");
  const std::int64_t height = count > 2 ? std::stoi(arguments[2]) : 120;
  const std::int64_t width = 4 * height;
  const int steps = count > 3 ? std::stoi(arguments[3]) : 10'000;
  if (height < 10) throw ValueError("the height must be 10 or more");

  const Array solid = cylinder(height, width);
  const Array edge = free_stream();
  Array f = edge[{ellipsis, newaxis}] * ones({height, width});
  for (int done = 0; done < steps; ++done) f = step(f, solid, edge);

  const auto [density, ux, uy] = moments(f);
  image::write(arguments[1], picture(ux, uy, solid));
  std::printf("flow on %s: the top speed is %.6f\n", f.device().name().c_str(),
              max(hypot(ux, uy)[~solid]).item<double>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "lattice_boltzmann: %s\n", error.what());
  return 1;
}
