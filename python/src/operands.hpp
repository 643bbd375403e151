// The operands that come often and need no care, and the short way in for elementwise functions of them.
#pragma once

#include <bit>
#include <cstdint>

#include "python/src/arithmetic.hpp"
#include "python/src/array_object.hpp"

namespace trine::python {

/// False if the Python int does not fit.
inline bool read_int(PyObject* object, std::int64_t& value) {
  if (const std::optional<std::int64_t> small = small_int(object)) {
    value = *small;
    return true;
  }
  int overflow = 0;
  value = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0;
}

/// One of our arrays or scalars, a NumPy scalar, or a Python number that fits in int64 if it is an integer.
/// It may point into its object, and has either an array or a number.
struct PlainOperand : NumberOperand {
  PlainOperand() = default;
  PlainOperand(const PlainOperand&) = delete;
  PlainOperand& operator=(const PlainOperand&) = delete;

  /// False for any other object.
  [[gnu::always_inline]] bool read(nb::handle object) {
    if (ArrayObject* const own = array_object(object)) {
      if (own->is_scalar && !own->immediate) own->remember_if_current();
      if (own->immediate) {
        number = &own->immediate->number;
        device = &own->immediate->device;
      } else {
        array = &*own->array;
      }
      return true;
    }
    number = &converted_;
    is_weak = true;
    if (PyFloat_CheckExact(object.ptr())) {
      converted_.bits[0] = std::bit_cast<std::uint64_t>(float_value(object.ptr()));
      converted_.dtype = float64;
      return true;
    }
    if (!PyLong_CheckExact(object.ptr())) return read_rare(object);
    std::int64_t value = 0;
    const bool fits = read_int(object.ptr(), value);
    converted_.bits[0] = static_cast<std::uint64_t>(value);
    converted_.dtype = int64;
    return fits;
  }

  /// That of a number, or else the one given.
  Device device_or(Device otherwise) const { return device != nullptr ? *device : otherwise; }

  const Array* array = nullptr;
  const Device* device = nullptr;  ///< Of a number that is one of our scalars.

 private:
  bool read_rare(nb::handle object);

  Number converted_;
};

/// The second operand of a function whose first is this array. It may run work.
Operand operand_beside(const Array& array, const PlainOperand& given, Binary function);

/// These give no object unless the operands are plain. `rule` is the function's.
nb::object apply_plain(Unary function, const Rule* rule, nb::handle x);
nb::object apply_plain(Binary function, const Rule* rule, nb::handle a, nb::handle b);

}  // namespace trine::python
