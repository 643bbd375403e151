#pragma once

#include <trine/program.h>

namespace trine::ir {

/// Throws Error, naming the fault, unless the program keeps every rule on which backends rely.
void verify(const trine_program& program);

}  // namespace trine::ir
