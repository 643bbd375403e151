#pragma once

#include <string>

#include <trine/program.h>

namespace trine::ir {

/// A listing of a verified program, for logs.
std::string to_string(const trine_program& program);

}  // namespace trine::ir
