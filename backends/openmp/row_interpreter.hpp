// Arithmetic on a short row is the commonest launch of a program that loops, and setting up tiles would take
// several times as long as its work. This calls the tile interpreter's kernels without them, in the same
// order, so the bits are the same.
#pragma once

#include <trine/program.h>

#include "backends/openmp/arena.hpp"
#include "backends/openmp/compiled/direct.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Whether it has one axis, and only loads real elements and computes. If it reduces, it absorbs.
bool suits_row_interpreter(const TileProgram& tiles);

/// For such a program, on no more points than a tile has.
void interpret_row(const TileProgram& tiles, const trine_arguments& arguments, Arena arena);

/// Runs a reduction's direct function, which must be ready, and then turns its state into the result.
void reduce_row(const TileProgram& tiles, DirectFunction& direct, const trine_arguments& arguments,
                Arena arena);

}  // namespace trine::openmp
