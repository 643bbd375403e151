// One operation on a short row is the commonest launch of a program that loops in Python, and setting up
// tiles would take several times as long as its work. This calls the same kernels without them.
#pragma once

#include "backends/openmp/launch.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Whether it is a map along one axis that stores one computation on real elements, or a copy of them.
bool is_single_step(const TileProgram& tiles);

/// For such a program, on no more points than a tile has.
void run_single_step(const Launch& launch);

}  // namespace trine::openmp
