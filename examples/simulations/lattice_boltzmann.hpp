// The D2Q9 lattice Boltzmann method. A state `f` is (9, height, width): the particles of each direction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <trine/trine.hpp>

#include "d2q9.hpp"

namespace lattice_boltzmann {

using trine::Array, trine::newaxis, trine::Slice;

struct Moments {
  Array density, ux, uy;
};

inline Moments moments(const Array& f) {
  const Array density = sum(f, 0);
  return {density, (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) / density,
          (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) / density};
}

/// The particles of each direction in a cell of the undisturbed flow, as a column.
inline Array free_stream() {
  std::vector<double> cell;
  for (const Direction& c : directions) cell.push_back(equilibrium(c, 1.0, speed, 0.0));
  return trine::asarray(cell)[{Slice{}, newaxis}];
}

/// It is off the middle, which starts the shedding sooner.
inline Array cylinder(std::int64_t height, std::int64_t width) {
  const auto rows = static_cast<double>(height);
  const Array x = trine::arange(width) - 0.2 * static_cast<double>(width);
  const Array y = trine::arange(height)[{Slice{}, newaxis}] - 0.47 * rows;
  return x * x + y * y < (0.1 * rows) * (0.1 * rows);
}

/// Particles collide, or bounce back from the solid.
inline std::vector<Array> collide(const Array& f, const Array& solid) {
  const auto [density, ux, uy] = moments(f);
  std::vector<Array> collided;
  for (std::size_t k = 0; k < directions.size(); ++k) {
    const Direction& c = directions[k];
    const Array relaxed = f[k] + relaxation * (equilibrium(c, density, ux, uy) - f[k]);
    collided.push_back(where(solid, f[c.opposite], relaxed));
  }
  return collided;
}

/// Particles collide and then move one cell. The edges stay undisturbed.
inline Array step(const Array& f, const Array& solid, const Array& edge) {
  std::vector<Array> moved = collide(f, solid);
  for (std::size_t k = 0; k < directions.size(); ++k) {
    moved[k] = roll(moved[k], {directions[k].y, directions[k].x}, {0, 1});
  }
  const Array next = stack(std::move(moved));
  for (const int side : {0, -1}) {
    next[{Slice{}, side}] = edge;
    next[{Slice{}, Slice{}, side}] = edge;
  }
  return next;
}

}  // namespace lattice_boltzmann
