#include "python/src/operands.hpp"

#include <array>
#include <optional>
#include <utility>

namespace trine::python {
namespace {

Device device_for_numbers() { return Arguments("operator", {}).as<Device>(nb::none()); }

/// A weak scalar is cheaper than an array of one element. The library has rules of their own for weak
/// exponents, and `ldexp` does not promote its operands, so there none may stand in.
Operand number_beside(const Array& array, const PlainOperand& given, bool keeps_dtype) {
  if (given.is_weak) return scalar_of(*given.number);
  const Device device = array.device();
  if (!keeps_dtype && given.device_or(device) == device) {
    if (const std::optional<Scalar> scalar = scalar_beside(*given.number, array.dtype())) return *scalar;
  }
  return detail::array_of(*given.number, given.device_or(device));
}

/// The library's result for numbers. Where it can be read in place it is evaluated, so that what is computed
/// from it needs no launch.
template <class Action>
nb::object by_library(const Action& action) {
  return finished(without_gil<WithoutGilIfWorking>([&] {
    Array result = action();
    Number unused;
    detail::read_element(result, unused);
    return result;
  }));
}

[[gnu::noinline]] nb::object apply_to_numbers(Binary function, const PlainOperand& a, const PlainOperand& b,
                                              Device device) {
  return by_library([&] {
    if (a.is_weak) return function(scalar_of(*a.number), detail::array_of(*b.number, device));
    Array first = detail::array_of(*a.number, device);
    Operand second = operand_beside(first, b, function);
    return function(std::move(first), std::move(second));
  });
}

[[gnu::noinline]] nb::object apply_to_arrays(Binary function, const PlainOperand& a, const PlainOperand& b) {
  return finished(without_gil<WithoutGilIfWorking>([&] {
    if (a.array != nullptr) return function(*a.array, operand_beside(*a.array, b, function));
    return function(number_beside(*b.array, a, function == static_cast<Binary>(ldexp)), *b.array);
  }));
}

}  // namespace

bool PlainOperand::read_rare(nb::handle object) {
  PyObject* const given = object.ptr();
  if (PyBool_Check(given)) {
    converted_ = {{given == Py_True ? 1U : 0U}, bool_};
  } else if (PyComplex_CheckExact(given)) {
    const std::array parts{PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given)};
    converted_.load(parts.data(), complex128);
  } else {
    const std::optional<DType> dtype = dtype_of_numpy_scalar(object);
    if (!dtype || dtype == float16) return false;
    // NumPy's C interface fixes that the value follows the object's head.
    converted_.load(given + 1, *dtype);
    is_weak = false;
  }
  return true;
}

Operand operand_beside(const Array& array, const PlainOperand& given, Binary function) {
  if (given.array != nullptr) return *given.array;
  return number_beside(array, given,
                       function == static_cast<Binary>(pow) || function == static_cast<Binary>(ldexp));
}

nb::object apply_plain(Unary function, const Rule* rule, nb::handle x) {
  PlainOperand operand;
  if (!operand.read(x)) return {};
  if (operand.array != nullptr)
    return finished(without_gil<WithoutGilIfWorking>([&] { return function(*operand.array); }));
  operand.is_weak = false;
  const Device device = operand.device != nullptr ? *operand.device : device_for_numbers();
  if (rule != nullptr) {
    nb::object result = new_immediate(device);
    if (compute(*rule, operand, operand, number_of(result))) return result;
  }
  return by_library([&] { return function(detail::array_of(*operand.number, device)); });
}

nb::object apply_plain(Binary function, const Rule* rule, nb::handle a, nb::handle b) {
  PlainOperand first;
  PlainOperand second;
  if (!first.read(a) || !second.read(b)) return {};
  if (first.array != nullptr || second.array != nullptr) return apply_to_arrays(function, first, second);
  // Of two Python numbers, the first counts as an array.
  if (second.is_weak) first.is_weak = false;
  const Device* const own_device = first.device != nullptr ? first.device : second.device;
  const Device device = own_device != nullptr ? *own_device : device_for_numbers();
  if (rule != nullptr && second.device_or(device) == device) {
    nb::object result = new_immediate(device);
    if (compute(*rule, first, second, number_of(result))) return result;
  }
  return apply_to_numbers(function, first, second, device);
}

}  // namespace trine::python
