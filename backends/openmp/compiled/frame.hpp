// What the vector and the scalar emitter share: the C function around their loops.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

constexpr const char* compiled_body_name = "trine_body";

/// The C prelude.h.
const char* prelude();

/// Lines of C. A *part* is one of the vectors that a step takes together, and `$` stands for its number.
using Lines = std::vector<std::string>;

std::string for_part(std::string line, int part);
/// The lines as indented text. One that has a `$` is repeated for each part.
std::string expand(const Lines& lines, std::size_t indent, int parts = 1);

struct VectorShape {
  int lanes;
  std::size_t widest;  ///< The bytes of a lane.
  int parts;
};

/// The source of a body function: the prelude, the names of its arguments, and then the loops over its block.
/// Those are given the statements that move on to the next row.
std::string frame_body(const trine_program& program, const std::vector<Output>& outputs,
                       const VectorShape& vectors,
                       const std::function<std::string(const std::string& next_row)>& loops);

}  // namespace trine::openmp
