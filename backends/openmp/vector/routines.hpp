// The routines that are compiled once for each instruction set. They may use FMA.
#pragma once

#include <cstdint>

#include "backends/cpu/routines.hpp"

namespace trine::openmp {

/// Sorts on one thread, and is not stable. `spare` has room for as many keys.
template <class Key>
using Quicksort = void (*)(Key* keys, Key* spare, std::int64_t count);

struct VectorRoutines {
  cpu::OwnRoutines::Routine fft, iir, distances, resize;
  // Null where vectors are too narrow to beat a radix sort.
  Quicksort<std::uint32_t> narrow_quicksort = nullptr;
  Quicksort<std::uint64_t> wide_quicksort = nullptr;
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
void quicksort(std::uint32_t* keys, std::uint32_t* spare, std::int64_t count);
void quicksort(std::uint64_t* keys, std::uint64_t* spare, std::int64_t count);

}  // namespace trine::openmp
