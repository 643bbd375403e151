#pragma once

#include <string>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/compiled/compiler.hpp"
#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Whether the program's lanes run along its results, and not along the axis that it reduces.
inline bool reduces_across(const trine_program& program) {
  return program.reduced_rank > 0 && program.reduces_innermost == 0;
}

/// The `shortest_row` of vector code whose points take paths of their own.
constexpr int shortest_divergent_row = 3;

struct CodeTraits {
  /// Whether it can be expected to beat the interpreter, whose every step has full vectors.
  bool is_quicker = false;
  /// On shorter rows it cannot: a vector does not cross from one row into the next, whereas a tile does.
  int shortest_row = 1;
  /// Whether its outputs are the members of a reduction's state, into which it merges the body's results.
  bool merges = false;
};

struct Emitted {
  std::string source;
  CodeTraits traits;
  Effort effort = Effort::usual;
};

/// A function that runs the body over a block, and writes the lanes of its outputs.
Emitted emit_body(const TileProgram& tiles);
/// Such a function for direct.cpp to wrap. That for a `single_point` has no loops.
Emitted emit_direct_body(const trine_program& program, const std::vector<Output>& outputs, bool single_point);

}  // namespace trine::openmp
