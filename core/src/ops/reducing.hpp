// What the reductions of arrays and of users' kernels share.
#pragma once

#include <cstdint>
#include <limits>

#include <trine/array.hpp>

#include "graph/node.hpp"
#include "ir/value.hpp"

namespace trine::detail {

template <trine_opcode opcode>
ir::State combine_each(const ir::State& left, const ir::State& right) {
  ir::State result;
  for (std::size_t i = 0; i < left.size(); ++i) result.push_back(ir::apply(opcode, left[i], right[i]));
  return result;
}

inline DType accumulator_of(DType dtype) { return is_inexact(dtype) ? result_type(dtype, float64) : dtype; }

/// The lowering of `sum`, whose elements are input 0.
ir::Value lower_total(const Call& call);

/// The `bit_and`, `bit_or` or `bit_xor` of integers or bools.
Array reduce_bits(trine_opcode opcode, Array x, const Axes& axes, bool keepdims);

/// The bits of the value that loses to all others.
inline std::uint64_t weakest(DType dtype, bool seeks_largest) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (is_inexact(dtype)) return ir::bits_in(ir::type_of(dtype), seeks_largest ? -infinity : infinity);
  const std::uint64_t sign_bit = is_signed_integer(dtype) ? std::uint64_t{1} << (8 * itemsize(dtype) - 1) : 0;
  return seeks_largest ? sign_bit : ~sign_bit;
}

}  // namespace trine::detail
