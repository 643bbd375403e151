#include "bench/hand_simulations.hpp"

#include <cstdint>

#include "examples/simulations/d2q9.hpp"

namespace trine::bench {

using std::int64_t;

void hand_flow_step(const double* f, double* next, const std::uint8_t* solid, int64_t side) {
  using namespace lattice_boltzmann;
  const int64_t plane = side * side;
#pragma omp parallel for
  for (int64_t y = 1; y < side - 1; ++y) {
#pragma omp simd
    for (int64_t cell = y * side + 1; cell < (y + 1) * side - 1; ++cell) {
      const auto at = [=](int64_t k) { return f[k * plane + cell]; };
      const double density = at(0) + at(1) + at(2) + at(3) + at(4) + at(5) + at(6) + at(7) + at(8);
      const double ux = (at(1) - at(3) + at(5) - at(6) - at(7) + at(8)) / density;
      const double uy = (at(2) - at(4) + at(5) + at(6) - at(7) - at(8)) / density;
      const bool bounces = solid[cell] != 0;
#pragma GCC unroll 9
      for (unsigned k = 0; k < directions.size(); ++k) {
        const Direction& c = directions[k];
        const double relaxed = at(k) + relaxation * (equilibrium(c, density, ux, uy) - at(k));
        const double bounced = at(c.opposite);
        next[k * plane + cell + c.y * side + c.x] = bounces ? bounced : relaxed;
      }
    }
  }
}

namespace {

/// The sum of `body(point, padded)` over a cube, where `padded` is the point's place in a cube with a border.
template <class Body>
double over_cube(int64_t side, const Body& body) {
  double total = 0;
#pragma omp parallel for collapse(2) reduction(+ : total)
  for (int64_t i = 0; i < side; ++i) {
    for (int64_t j = 0; j < side; ++j) {
      const Body own = body;  // Its captures then stay in registers.
      const int64_t row = (i * side + j) * side;
      const int64_t padded_row = ((i + 1) * (side + 2) + j + 1) * (side + 2) + 1;
#pragma omp simd reduction(+ : total)
      for (int64_t k = 0; k < side; ++k) total += own(row + k, padded_row + k);
    }
  }
  return total;
}

}  // namespace

void hand_conjugate_gradients(double* x, double* work, int64_t side, int iterations) {
  const int64_t wide = side + 2;
  const int64_t volume = wide * wide * wide;
  double* p = work;
  double* q = p + volume;
  double* r = q + volume;
#pragma omp parallel for
  for (int64_t point = 0; point < volume; ++point) p[point] = 0;
  double squares = over_cube(side, [=](int64_t point, int64_t padded) {
    x[point] = 0;
    return p[padded] = r[point] = 1;
  });
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double curvature = over_cube(side, [=](int64_t point, int64_t padded) {
      double value = 27 * p[padded];
#pragma GCC unroll 27
      for (int64_t n = 0; n < 27; ++n)
        value -= p[padded + ((n / 9 - 1) * wide + n / 3 % 3 - 1) * wide + n % 3 - 1];
      q[point] = value;
      return p[padded] * value;
    });
    const double alpha = squares / curvature;
    const double previous = squares;
    squares = over_cube(side, [=](int64_t point, int64_t padded) {
      x[point] += alpha * p[padded];
      r[point] -= alpha * q[point];
      return r[point] * r[point];
    });
    over_cube(side, [=, beta = squares / previous](int64_t point, int64_t padded) {
      p[padded] = r[point] + beta * p[padded];
      return 0.0;
    });
  }
}

}  // namespace trine::bench
