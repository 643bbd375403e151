#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <trine/program.h>

namespace trine::openmp {

constexpr const char* compiled_body_name = "trine_body";
/// A row of an output may be overrun by up to this many lanes.
constexpr int most_overrun_lanes = 256;

/// The C prelude.h.
const char* prelude();

struct Emitted {
  std::string source;
  /// Whether it can be expected to beat the interpreter, whose every step has full vectors.
  bool is_quicker = false;
};

/// A function that runs the body over a block, and writes the lanes of `outputs`.
Emitted emit_body(const trine_program& program, const std::vector<std::uint32_t>& outputs);

}  // namespace trine::openmp
