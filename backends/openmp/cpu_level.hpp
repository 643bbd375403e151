#pragma once

#include <string>

#include "backends/cpu/products.hpp"
#include "backends/openmp/kernels.hpp"
#include "backends/openmp/vector/routines.hpp"

namespace trine::openmp {

/// An instruction set, with the kernels and the vector math for it.
struct CpuLevel {
  const char* name;
  const Kernels& kernels;
  const cpu::Products& products;
  const VectorRoutines& routines;
  char vector_abi;  ///< The letter that stands for it in libmvec's names.
  int vector_bytes;
  const char* compiler_flags;

  /// The best that this CPU has, but no higher than TRINE_CPU_LEVEL. Throws for a value that names no level.
  static const CpuLevel& chosen();

  /// libmvec's routine for the opcode, or null if there is none.
  void* vector_function(unsigned opcode, unsigned type) const;
  /// Whether its gather instruction beats a loop of loads.
  bool gathers_quickly() const;
  std::string description() const;
};

}  // namespace trine::openmp
