// Runs the routines of <trine/routines.h> on arrays.
#pragma once

#include <initializer_list>
#include <vector>

#include <trine/routines.h>

#include "array/state.hpp"

namespace trine::detail {

/// A call whose parameters are still to be filled in.
trine_routine_call routine_call(trine_routine routine, DType dtype);

/// The array itself if a routine can read it as dense and of this dtype, and otherwise a row-major copy.
Array dense(Array array, DType dtype, const char* operation);

/// A row-major array of unset elements, on the device of `beside`.
Array fresh(const Shape& shape, DType dtype, const Array& beside, const char* operation);

/// Runs it now. Its data is the arrays that it only reads, and then those that it writes, which nothing else
/// may refer to yet. A handle to nothing is passed as null. The coefficients are those of a recursive filter.
void run_routine(trine_routine_call call, std::initializer_list<Array> read,
                 std::initializer_list<Array> written, const char* operation,
                 std::vector<double> coefficients = {});

}  // namespace trine::detail
