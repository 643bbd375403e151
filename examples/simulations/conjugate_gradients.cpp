// The temperature of an evenly heated cube with cold faces, by conjugate gradients on a 27-point stencil.
#include "conjugate_gradients.hpp"

#include <cstdio>
#include <exception>
#include <string>

#include <trine/trine.hpp>

int main(int count, char** arguments) try {
  const int side = count > 1 ? std::stoi(arguments[1]) : 64;
  if (side < 1) throw trine::ValueError("the side must be 1 or more");
  const auto [x, iterations] = conjugate_gradients::solve(trine::ones({side, side, side}), 1e-10, 100'000);
  std::printf("cube on %s: the middle is at %.6f after %d iterations\n", x.device().name().c_str(),
              max(x).item<double>(), iterations);
} catch (const std::exception& error) {
  std::fprintf(stderr, "conjugate_gradients: %s\n", error.what());
  return 1;
}
