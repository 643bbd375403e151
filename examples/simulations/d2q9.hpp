// The lattice of nine directions in two dimensions, and the fluid.
#pragma once

#include <array>

namespace lattice_boltzmann {

struct Direction {
  int x, y;
  double weight;
  int opposite;
};

constexpr std::array<Direction, 9> directions{{
    {0, 0, 4.0 / 9, 0},
    {1, 0, 1.0 / 9, 3},
    {0, 1, 1.0 / 9, 4},
    {-1, 0, 1.0 / 9, 1},
    {0, -1, 1.0 / 9, 2},
    {1, 1, 1.0 / 36, 7},
    {-1, 1, 1.0 / 36, 8},
    {-1, -1, 1.0 / 36, 5},
    {1, -1, 1.0 / 36, 6},
}};

constexpr double speed = 0.1;
constexpr double viscosity = 0.02;
constexpr double relaxation = 1 / (3 * viscosity + 0.5);

/// For numbers or for arrays.
template <class Field>
Field equilibrium(const Direction& c, const Field& density, const Field& ux, const Field& uy) {
  const Field along = c.x * ux + c.y * uy;
  return c.weight * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy));
}

}  // namespace lattice_boltzmann
