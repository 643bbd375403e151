// A reduction has no sinks in its body, so it updates an array in place by gathering and scattering at offset
// 0. Such accesses are to be as wide as loads and sinks are.
#pragma once

#include <vector>

#include <trine/program.h>

namespace trine::cuda {

/// Whether the instruction is a scatter that stores to the point's own element.
bool stores_at_own_point(const trine_program& program, const trine_instruction& instruction);

/// Whether the body has scatters, and all of them can wait until its end and be stored as sinks are.
bool can_defer_stores(const trine_program& program);

/// The instructions of such a program, with each gather at offset 0 as a load.
std::vector<trine_instruction> with_gathers_as_loads(const trine_program& program);

}  // namespace trine::cuda
