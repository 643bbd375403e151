#include "python/src/operands.hpp"

#include <bit>
#include <cstdint>
#include <utility>

#include "python/src/array_object.hpp"

namespace trine::python {
namespace {

Device chosen_device() { return Arguments("operator", {}).as<Device>(nb::none()); }

/// For a scalar whose work has been done since it was made.
void remember_if_current(ArrayObject& scalar) {
  if (const std::optional<Number> value = detail::current_value(*scalar.array)) scalar.remember(*value);
}

bool read_rare(nb::handle object, NumberOperand& operand) {
  PyObject* const given = object.ptr();
  if (PyBool_Check(given)) {
    operand = {{{given == Py_True ? 1U : 0U}, bool_}, true};
  } else if (PyComplex_CheckExact(given)) {
    operand = {detail::number_at(&reinterpret_cast<PyComplexObject*>(given)->cval, complex128), true};
  } else {
    const std::optional<DType> dtype = dtype_of_numpy_scalar(object);
    if (!dtype || dtype == float16) return false;
    // NumPy's C interface fixes that the value follows the object's head.
    operand = {detail::number_at(given + 1, *dtype), false};
  }
  return true;
}

[[gnu::always_inline]] inline bool read_plain(nb::handle object, PlainOperand& operand) {
  PyObject* const given = object.ptr();
  if (ArrayObject* const own = array_object(object)) {
    if (own->is_scalar && !own->immediate) remember_if_current(*own);
    if (own->immediate) {
      operand.number = own->immediate->number;
      operand.device = own->immediate->device;
    } else {
      operand.array = &*own->array;
    }
    return true;
  }
  operand.is_weak = true;
  if (PyFloat_CheckExact(given)) {
    operand.number = {{std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(given))}, float64};
    return true;
  }
  if (!PyLong_CheckExact(given)) return read_rare(object, operand);
  int overflow = 0;
  operand.number = {{static_cast<std::uint64_t>(PyLong_AsLongLongAndOverflow(given, &overflow))}, int64};
  return overflow == 0;
}

/// A weak scalar is cheaper than an array of one element. The library has rules of their own for weak
/// exponents, so there none may stand in.
Operand number_beside(const Array& array, const PlainOperand& given, bool is_exponent) {
  if (given.is_weak) return scalar_of(given.number);
  const Device device = array.device();
  if (!is_exponent && given.device.value_or(device) == device) {
    if (const std::optional<Scalar> scalar = scalar_beside(given.number, array.dtype())) return *scalar;
  }
  return detail::array_of(given.number, given.device.value_or(device));
}

/// The library's result for numbers. Where it can be read in place it is, so that what is computed from it
/// needs no launch.
template <class Action>
nb::object by_library(const Action& action) {
  return finished(without_gil<WithoutGilIfWorking>([&] {
    Array result = action();
    Number unused;
    detail::read_element(result, {}, unused);
    return result;
  }));
}

[[gnu::noinline]] nb::object apply_to_numbers(Binary function, const PlainOperand& a, const PlainOperand& b,
                                              Device device) {
  return by_library([&] {
    if (a.is_weak)
      return function(scalar_of(a.number), detail::array_of(b.number, b.device.value_or(device)));
    Array first = detail::array_of(a.number, a.device.value_or(device));
    Operand second = operand_beside(first, b, function);
    return function(std::move(first), std::move(second));
  });
}

[[gnu::noinline]] nb::object apply_to_arrays(Binary function, const PlainOperand& a, const PlainOperand& b) {
  return finished(without_gil<WithoutGilIfWorking>([&] {
    if (a.array != nullptr) return function(*a.array, operand_beside(*a.array, b, function));
    return function(number_beside(*b.array, a, false), *b.array);
  }));
}

}  // namespace

bool PlainOperand::read(nb::handle object) { return read_plain(object, *this); }

Operand operand_beside(const Array& array, const PlainOperand& given, Binary function) {
  if (given.array != nullptr) return *given.array;
  return number_beside(array, given, function == static_cast<Binary>(pow));
}

nb::object apply_plain(Unary function, const Rule* rule, nb::handle x) {
  PlainOperand operand;
  if (!read_plain(x, operand)) return {};
  if (operand.array != nullptr)
    return finished(without_gil<WithoutGilIfWorking>([&] { return function(*operand.array); }));
  operand.is_weak = false;
  const Device device = operand.device ? *operand.device : chosen_device();
  if (Number result; rule != nullptr && compute(*rule, operand, operand, result))
    return new_object({result, device});
  return by_library([&] { return function(detail::array_of(operand.number, device)); });
}

nb::object apply_plain(Binary function, const Rule* rule, nb::handle a, nb::handle b) {
  PlainOperand first;
  PlainOperand second;
  if (!read_plain(a, first) || !read_plain(b, second)) return {};
  if (first.array != nullptr || second.array != nullptr) return apply_to_arrays(function, first, second);
  // Of two Python numbers, the first counts as an array.
  if (second.is_weak) first.is_weak = false;
  const Device device = first.device ? *first.device : (second.device ? *second.device : chosen_device());
  Number result;
  if (rule != nullptr && second.device.value_or(device) == device && compute(*rule, first, second, result))
    return new_object({result, device});
  return apply_to_numbers(function, first, second, device);
}

}  // namespace trine::python
