#pragma once

#include <span>

#include "backends/openmp/compiled/body.hpp"
#include "backends/openmp/short_map.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

struct Launch {
  const TileProgram& tiles;
  const ShortMap& short_map;
  CompiledBody& compiled;
  const trine_arguments& arguments;
};

/// Cuts a launch into tiles and deals them out to threads. The cuts, and so the bits of a reduction, do not
/// depend on the number of threads.
void launch(const Launch& launch);

/// Each thread takes a few rows at a time through all the stages. Returns false, having done nothing, if the
/// rows are too few or too long for that.
bool launch_rows(std::span<const Launch> stages);

}  // namespace trine::openmp
