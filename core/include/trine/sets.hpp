// Sorting by several keys, and the algebra of sets. The order is that of sorting.hpp.
#pragma once

#include <cstdint>
#include <vector>

#include <trine/array.hpp>

namespace trine {

/// The stable order by the last key, then among equals by the one before it, and so on.
TRINE_API Array lexsort(const std::vector<Array>& keys, std::int64_t axis = -1);
/// Sorted along the last axis, as complex numbers.
TRINE_API Array sort_complex(Array x);

// These flatten their operands, give distinct values in order, and wait for the device. `assume_unique`
// promises that neither operand repeats a value; `setdiff1d` then keeps the order of the first.
TRINE_API Array union1d(Array a, Array b);
TRINE_API Array intersect1d(Array a, Array b, bool assume_unique = false);
TRINE_API Array setdiff1d(Array a, Array b, bool assume_unique = false);
TRINE_API Array setxor1d(Array a, Array b, bool assume_unique = false);

struct Intersection {
  Array values;
  Array indices_in_a;  ///< Of each value's first occurrence.
  Array indices_in_b;
};
TRINE_API Intersection intersect1d_with_indices(Array a, Array b, bool assume_unique = false);

}  // namespace trine
