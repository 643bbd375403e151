// The one name that the copy for each instruction set exports.
#include "backends/openmp/vector/routines.hpp"

namespace trine::openmp {

#ifdef __AVX2__
constinit const VectorRoutines TRINE_VECTOR_ROUTINES{cpu::fft, iir, distances, resize, quicksort, quicksort};
#else
constinit const VectorRoutines TRINE_VECTOR_ROUTINES{cpu::fft, iir, distances, resize};
#endif

}  // namespace trine::openmp
