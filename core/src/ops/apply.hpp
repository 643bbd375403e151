// What all elementwise functions share: promotion, broadcasting, and the choice of the result's layout.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "array/state.hpp"

namespace trine::detail {

/// One argument of an elementwise function, taken over from the caller.
struct Argument {
  explicit Argument(Array& given) : array(consume(given)) {}
  explicit Argument(Operand& given) : array(consume(Access::array(given))), scalar(Access::scalar(given)) {}

  DType dtype() const { return scalar ? scalar->dtype() : peek(array).dtype; }

  Array array;
  std::optional<Scalar> scalar;
};

/// The dtype in which the two are combined.
DType promote(const Argument& a, const Argument& b);

/// The operand as an array on the device of `other`. A scalar takes the dtype in which the two would be
/// combined, if it fits that.
Array array_beside(Operand& operand, const Array& other, const char* operation);
/// The same for two operands, of which at least one is an array.
std::pair<Array, Array> array_pair(Operand& a, Operand& b, const char* operation);

/// The operand as an array on the device of `other`. A scalar keeps its own dtype, and so its exact value.
Array exact_array_beside(Operand& operand, const Array& other, const char* operation);

/// From two real arrays of one dtype.
Array make_complex(Array real, Array imaginary);

/// The memory order of an elementwise result: the `agreed_order` of its array inputs.
Shape result_order(const Shape& shape, const Inputs& inputs);

/// An argument and the dtype in which the function sees it.
struct Use {
  const Argument& argument;
  DType as;
};

struct Signature {
  const char* name;
  Lowering lower;
  DType dtype;
  DType result;
  FaultSite site = {};
};

/// The pending result of a function over its arguments, broadcast together. At least one must be an array.
/// Given a target, for which the result is meant, it may write that at once, and then returns nothing.
Array apply(const Signature& signature, std::initializer_list<Use> uses, const Array* target = nullptr);

/// The dtypes that a function takes, and those that it changes before it works on them.
enum class Takes : std::uint8_t {
  anything,
  ordered,       ///< Not complex.
  numbers,       ///< Not bool.
  bits,          ///< Integers and bool.
  countable,     ///< Anything; bool becomes int8.
  real_numbers,  ///< Not complex; bool becomes int8.
  integers,      ///< Integers; bool becomes int8.
  inexact,       ///< Anything; integers become floats.
  real_inexact,  ///< Not complex; integers become floats.
  truth,         ///< Anything, as bool.
};
enum class Gives : std::uint8_t { same, truth, real };

/// The dtype in which a function works on this one. Throws TypeError.
DType working_dtype(Takes takes, DType dtype, const char* operation);

Array unary(const char* name, Takes takes, Lowering lower, Array& x, Gives gives = Gives::same);
Array binary(const char* name, Takes takes, Lowering lower, Operand& a, Operand& b,
             const Array* target = nullptr);

/// The lowering that applies one opcode to real inputs.
template <trine_opcode opcode>
ir::Value by_opcode(const Call& call) {
  return call.inputs.size() == 1 ? ir::apply(opcode, call[0].re) : ir::apply(opcode, call[0].re, call[1].re);
}

/// The lowering that applies one opcode to the real parts, and to the imaginary parts.
template <trine_opcode opcode>
ir::Value by_parts(const Call& call) {
  const ir::Value real = by_opcode<opcode>(call);
  if (!call[0].is_complex()) return real;
  return {real.re, call.inputs.size() == 1 ? ir::apply(opcode, call[0].im)
                                           : ir::apply(opcode, call[0].im, call[1].im)};
}

}  // namespace trine::detail
