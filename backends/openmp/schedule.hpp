#pragma once

#include "backends/openmp/compiled/body.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Cuts a launch into tiles and deals them out to threads. The cuts, and so the bits of a reduction, do not
/// depend on the number of threads.
void launch(const TileProgram& tiles, CompiledBody& compiled, const trine_arguments& arguments);

}  // namespace trine::openmp
