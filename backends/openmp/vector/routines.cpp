#include "backends/openmp/vector/routines.hpp"

namespace trine::openmp {

constinit const VectorRoutines TRINE_VECTOR_ROUTINES{iir, distances, resize};

}  // namespace trine::openmp
