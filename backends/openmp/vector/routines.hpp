// The routines that are compiled once for each instruction set. They may use FMA.
#pragma once

#include "backends/cpu/routines.hpp"

namespace trine::openmp {

struct VectorRoutines {
  cpu::OwnRoutines::Routine iir, distances, resize;
};

extern "C" const VectorRoutines trine_vector_routines_baseline;
#ifdef __x86_64__
extern "C" const VectorRoutines trine_vector_routines_v3;
extern "C" const VectorRoutines trine_vector_routines_v4;
#endif

// Other code reaches these only through a table.
void iir(const trine_routine_call& call, const cpu::Team& team);
void distances(const trine_routine_call& call, const cpu::Team& team);
void resize(const trine_routine_call& call, const cpu::Team& team);

}  // namespace trine::openmp
