// A user's kernel as plain C, which takes one point at a time. It has the interface of emitter.hpp's body.
#pragma once

#include <trine/program.h>

#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Whether such code is likely to beat vectors across points, even where rows can fill them.
bool prefers_scalar_code(const trine_program& program);

Emitted emit_scalar_body(const TileProgram& tiles);

}  // namespace trine::openmp
