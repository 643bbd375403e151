#include "bench/hand_simulations.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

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
double over_cube(int64_t side, int64_t border, const Body& body) {
  double total = 0;
#pragma omp parallel for collapse(2) reduction(+ : total)
  for (int64_t i = 0; i < side; ++i) {
    for (int64_t j = 0; j < side; ++j) {
      const Body own = body;  // Its captures then stay in registers.
      const int64_t row = (i * side + j) * side;
      const int64_t padded_row =
          ((i + border) * (side + 2 * border) + j + border) * (side + 2 * border) + border;
#pragma omp simd reduction(+ : total)
      for (int64_t k = 0; k < side; ++k) total += own(row + k, padded_row + k);
    }
  }
  return total;
}

/// Gives the dot product of `p` and the result.
double multiply_sparse(const SparseRows& matrix, const double* p, double* q, int64_t rows) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int64_t row = 0; row < rows; ++row) {
    double value = 0;
    for (int k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k)
      value += matrix.values[k] * p[matrix.columns[k]];
    q[row] = value;
    total += p[row] * value;
  }
  return total;
}

}  // namespace

void hand_conjugate_gradients(double* x, double* work, int64_t side, int iterations,
                              const SparseRows* matrix) {
  const int64_t border = matrix == nullptr ? 1 : 0;
  const int64_t wide = side + 2 * border;
  const int64_t volume = wide * wide * wide;
  double* p = work;
  double* q = p + volume;
  double* r = q + volume;
#pragma omp parallel for
  for (int64_t point = 0; point < volume; ++point) p[point] = 0;
  double squares = over_cube(side, border, [=](int64_t point, int64_t padded) {
    x[point] = 0;
    return p[padded] = r[point] = 1;
  });
  const auto stencil = [=](int64_t point, int64_t padded) {
    double value = 27 * p[padded];
#pragma GCC unroll 27
    for (int64_t n = 0; n < 27; ++n)
      value -= p[padded + ((n / 9 - 1) * wide + n / 3 % 3 - 1) * wide + n % 3 - 1];
    q[point] = value;
    return p[padded] * value;
  };
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double curvature =
        matrix != nullptr ? multiply_sparse(*matrix, p, q, volume) : over_cube(side, border, stencil);
    const double alpha = squares / curvature;
    const double previous = squares;
    squares = over_cube(side, border, [=](int64_t point, int64_t padded) {
      x[point] += alpha * p[padded];
      r[point] -= alpha * q[point];
      return r[point] * r[point];
    });
    over_cube(side, border, [=, beta = squares / previous](int64_t point, int64_t padded) {
      p[padded] = r[point] + beta * p[padded];
      return 0.0;
    });
  }
}

void hand_dynamics_step(std::span<double> position, std::span<double> velocity, double box) {
  const int count = static_cast<int>(position.size() / 3);
  const int cells = static_cast<int>(box / atom_cutoff);
  const auto cell_of = [&](int atom, int shift) {
    int cell = 0;
    for (int axis = 0, unit = 9; axis < 3; ++axis, unit /= 3) {
      const auto own = static_cast<int>(position[3 * atom + axis] * cells / box);
      cell = cell * cells + (own + shift / unit % 3 - 1 + cells) % cells;
    }
    return cell;
  };
  constexpr int unshifted = 13;
  std::vector<int> homes(count);
  std::vector<int> members(count);
  std::vector<int> starts(cells * cells * cells + 2);
#pragma omp parallel for
  for (int atom = 0; atom < count; ++atom) homes[atom] = cell_of(atom, unshifted);
  for (const int home : homes) ++starts[home + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int atom = 0; atom < count; ++atom) members[starts[homes[atom] + 1]++] = atom;
#pragma omp parallel for
  for (int atom = 0; atom < count; ++atom) {
    std::array<double, 3> force{};
    for (int shift = 0; shift < 27; ++shift) {
      const int cell = cell_of(atom, shift);
      for (int member = starts[cell]; member < starts[cell + 1]; ++member) {
        std::array<double, 3> gap{};
        double squared = 0;
        for (int axis = 0; axis < 3; ++axis) {
          gap[axis] = position[3 * atom + axis] - position[3 * members[member] + axis];
          gap[axis] -= box * std::rint(gap[axis] / box);
          squared += gap[axis] * gap[axis];
        }
        if (squared == 0 || squared >= atom_cutoff * atom_cutoff) continue;
        const double sixth = 1 / (squared * squared * squared);
        const double pull = 24 * sixth * (2 * sixth - 1) / squared;
        for (int axis = 0; axis < 3; ++axis) force[axis] += gap[axis] * pull;
      }
    }
    for (int axis = 0; axis < 3; ++axis) velocity[3 * atom + axis] += atom_time_step * force[axis];
  }
#pragma omp parallel for
  for (int k = 0; k < 3 * count; ++k) {
    position[k] += atom_time_step * velocity[k];
    position[k] -= box * std::floor(position[k] / box);
  }
}

}  // namespace trine::bench
