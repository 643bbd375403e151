// A 100x100 system: the sag of a chain of springs that is held at both ends, under an even load.
#include <cstdio>

#include <trine/trine.hpp>

int main() try {
  using namespace trine;
  const Array stiffness = 2 * eye(100) - eye(100, 100, 1) - eye(100, 100, -1);
  const Array sag = linalg::solve(stiffness, ones(100));
  std::printf("solve on %s: the middle sags by %.6f\n", sag.device().name().c_str(), max(sag).item<double>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "solve: %s\n", error.what());
  return 1;
}
