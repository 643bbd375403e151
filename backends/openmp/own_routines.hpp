// The routines of which this backend has versions of its own.
#pragma once

#include <trine/routines.h>

#include "backends/cpu/team.hpp"

namespace trine::openmp {

void sort(const trine_routine_call& call, const cpu::Team& team);
void scan(const trine_routine_call& call, const cpu::Team& team);

}  // namespace trine::openmp
