#pragma once

#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Finds the loads that may leave their lanes in the array, and the steps that may put theirs straight into a
/// sink. The body and the outputs must be complete.
void plan_in_place_access(TileProgram& tiles);

}  // namespace trine::openmp
