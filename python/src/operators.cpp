#include "python/src/operators.hpp"

#include <array>
#include <string>
#include <type_traits>
#include <utility>

#include "core/src/ops/in_place.hpp"
#include "python/src/array_object.hpp"
#include "python/src/operands.hpp"
#include "python/src/scalars.hpp"

namespace trine::python {
namespace {

/// For any operands. `which` is the operator's type slot.
template <class First, class Second, class Action>
nb::object with_operands(int which, PyObject* a, PyObject* b, const Action& action) {
  if (!is_array_like(a) || !is_array_like(b) || has_own_rule(a, which) || has_own_rule(b, which))
    return nb::borrow(Py_NotImplemented);
  Arguments arguments("operator", std::array{a, b});
  auto first = arguments.as<First>(a);
  return action(std::move(first), arguments.as<Second>(b));
}

template <class Taken>
nb::object apply_to_any(int which, Array (*function)(Taken, Taken), PyObject* a, PyObject* b) {
  return with_operands<Taken, Taken>(which, a, b, [&](Taken first, Taken second) {
    return finished(
        without_gil<WithoutGilIfWorking>([&] { return function(std::move(first), std::move(second)); }));
  });
}

template <Unary function>
PyObject* unary(PyObject* x) {
  return guarded([&] { return apply_plain(function, rule_of<function>, x); });
}

PyObject* elementwise(PyObject* a, PyObject* b, Binary function, const Rule* rule, int which) {
  return guarded([&] {
    nb::object result = apply_plain(function, rule, a, b);
    if (!result.is_valid()) result = apply_to_any(which, function, a, b);
    return result;
  });
}

template <int which, Binary function>
PyObject* binary(PyObject* a, PyObject* b) {
  return elementwise(a, b, function, rule_of<function>, which);
}

PyObject* product(PyObject* a, PyObject* b) {
  // A sequence is left to repeat itself, as it is beside NumPy's scalars.
  const auto repeats = [](PyObject* sequence, PyObject* count) {
    return (PyList_Check(sequence) || PyTuple_Check(sequence)) && is_scalar(count);
  };
  if (repeats(a, b)) Py_RETURN_NOTIMPLEMENTED;
  if (repeats(b, a)) return PyNumber_Multiply(b, a);
  return binary<Py_nb_multiply, multiply>(a, b);
}

PyObject* matrix_product(PyObject* a, PyObject* b) {
  return guarded([&] {
    const Array* first = array_in(a);
    const Array* second = array_in(b);
    if (first == nullptr || second == nullptr)
      return apply_to_any<Array>(Py_nb_matrix_multiply, matmul, a, b);
    return finished(without_gil<WithoutGilIfWorking>([&] { return matmul(*first, *second); }));
  });
}

template <class Taken>
PyObject* update(PyObject* a, PyObject* b, Array (*function)(Taken, Taken), int which) {
  return guarded([&] {
    if constexpr (std::is_same_v<Taken, Operand>) {
      if (PlainOperand other; other.read(b)) {
        const Array& target = *array_in(a);
        without_gil<WithoutGilIfWorking>(
            [&] { detail::store_result(target, function, target, operand_beside(target, other, function)); });
        return nb::borrow(a);
      }
    }
    nb::object result = with_operands<Array, Taken>(which, a, b, [&](const Array& target, Taken other) {
      without_gil<WithoutGilIfWorking>([&] { copyto(target, function(target, std::move(other))); });
      return nb::borrow(a);
    });
    // Left to the other operand, the statement would rebind the name, and write nothing.
    if (result.ptr() == Py_NotImplemented) {
      throw TypeError(std::string("an array cannot be updated in place by a ") + nb::inst_name(b).c_str() +
                      "; pass trine.asarray of it");
    }
    return result;
  });
}

template <int which, class Taken, Array (*function)(Taken, Taken)>
PyObject* in_place(PyObject* a, PyObject* b) {
  if (!array_object(a)->is_scalar) return update(a, b, function, which);
  // A scalar cannot change, so Python binds the name to a new one, from the plain operator.
  if constexpr (std::is_same_v<Taken, Operand>) {
    if (array_object(b) != nullptr || PyFloat_CheckExact(b) || PyLong_CheckExact(b))
      return binary<which, function>(a, b);
  }
  Py_RETURN_NOTIMPLEMENTED;
}

template <PyObject* (*function)(PyObject*, PyObject*)>
PyObject* without_modulus(PyObject* a, PyObject* b, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return function(a, b);
}

/// A product of the wrong shape must not be broadcast into place.
Array matmul_of_same_shape(Array a, Array b) {
  const Shape shape = a.shape();
  Array product = matmul(std::move(a), std::move(b));
  if (product.shape() != shape)
    throw ShapeError("@=: the product's shape " + to_string(product.shape()) + " is not " + to_string(shape));
  return product;
}

PyObject* compare(PyObject* a, PyObject* b, int comparison) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr int slot = Py_tp_richcompare;
  static constexpr std::array operators{binary<slot, less>,    binary<slot, less_equal>,
                                        binary<slot, equal>,   binary<slot, not_equal>,
                                        binary<slot, greater>, binary<slot, greater_equal>};
  return operators[comparison](a, b);
}

}  // namespace

std::vector<PyType_Slot> operator_slots() {
  return {
      type_slot(Py_nb_negative, &unary<negative>),
      type_slot(Py_nb_positive, &unary<positive>),
      type_slot(Py_nb_absolute, &unary<abs>),
      type_slot(Py_nb_invert, &unary<bitwise_invert>),
#define TRINE_SLOTS(name, function)                         \
  type_slot(Py_nb_##name, &binary<Py_nb_##name, function>), \
      type_slot(Py_nb_inplace_##name, &in_place<Py_nb_##name, Operand, function>)
      TRINE_SLOTS(add, add),
      TRINE_SLOTS(subtract, subtract),
      TRINE_SLOTS(true_divide, divide),
      TRINE_SLOTS(floor_divide, floor_divide),
      TRINE_SLOTS(remainder, remainder),
      TRINE_SLOTS(and, bitwise_and),
      TRINE_SLOTS(or, bitwise_or),
      TRINE_SLOTS(xor, bitwise_xor),
      TRINE_SLOTS(lshift, bitwise_left_shift),
      TRINE_SLOTS(rshift, bitwise_right_shift),
#undef TRINE_SLOTS
      type_slot(Py_nb_multiply, &product),
      type_slot(Py_nb_inplace_multiply, &in_place<Py_nb_multiply, Operand, multiply>),
      type_slot(Py_nb_power, &without_modulus<binary<Py_nb_power, pow>>),
      type_slot(Py_nb_inplace_power, &without_modulus<in_place<Py_nb_power, Operand, pow>>),
      type_slot(Py_nb_matrix_multiply, &matrix_product),
      type_slot(Py_nb_inplace_matrix_multiply, &in_place<Py_nb_matrix_multiply, Array, matmul_of_same_shape>),
      type_slot(Py_tp_richcompare, &compare)};
}

}  // namespace trine::python
