// The operands that come often and need no care, and the short way in for elementwise functions of them.
#pragma once

#include <optional>

#include "python/src/arithmetic.hpp"
#include "python/src/calls.hpp"

namespace trine::python {

/// One of our arrays or scalars, a NumPy scalar, or a Python number that fits in int64 if it is an integer.
struct PlainOperand : NumberOperand {
  /// False for any other object.
  bool read(nb::handle object);

  const Array* array = nullptr;  ///< In the object. Null for a number.
  std::optional<Device> device;  ///< Of a number that is one of our scalars.
};

/// The number as the second operand of a function whose first is this array. It may run work.
Operand operand_beside(const Array& array, const PlainOperand& given, Binary function);

/// These give no object unless the operands are plain. `rule` is the function's.
nb::object apply_plain(Unary function, const Rule* rule, nb::handle x);
nb::object apply_plain(Binary function, const Rule* rule, nb::handle a, nb::handle b);

}  // namespace trine::python
