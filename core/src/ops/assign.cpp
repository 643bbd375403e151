// Writes into existing arrays.
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "graph/evaluate.hpp"

namespace trine {

using namespace detail;

namespace {

void require_writable(const Array& target, const char* operation) {
  if (!state_of(target).writable)
    fail<ValueError>("{}: the destination is read-only, as broadcast views are", operation);
}

bool try_write(const Array& target, const Array& source, const char* operation) {
  View view = state_of(source);
  view.strides = broadcast_strides(view.shape, view.strides, target.shape(), operation);
  view.shape = target.shape();
  if (target.size() == 0) return true;
  const bool expiring = Access::state(source).use_count() == 1;
  RuntimeLock lock;
  return write(lock, state_of(target), view, expiring, operation);
}

void overwrite(const Array& target, Array source, const char* operation) {
  require_same_device(target, source, operation);
  // NumPy lets the values have extra leading axes of extent 1.
  while (source.ndim() > target.ndim() && source.shape()[0] == 1) source = source[0];
  if (source.dtype() != target.dtype()) source = convert(source, target.dtype(), order_of(source), operation);
  while (!try_write(target, source, operation))
    source = convert(source, target.dtype(), order_of(source), operation);
}

Array& update(Array& target, Array (*function)(Operand, Operand), Operand& other, const char* operation) {
  require_writable(target, operation);
  Array result = function(target, std::move(other));
  if (kind_of(result.dtype()) > kind_of(target.dtype())) {
    fail<TypeError>("{}: the result is {}, which cannot be stored in {}", operation, name(result.dtype()),
                    name(target.dtype()));
  }
  if (result.shape() != target.shape()) {
    fail<ShapeError>("{}: the result's shape {} is not the destination's, {}", operation,
                     to_string(result.shape()), to_string(target.shape()));
  }
  overwrite(target, std::move(result), operation);
  return target;
}

}  // namespace

// NOLINTNEXTLINE(readability-make-member-function-const): a const handle should not offer to write.
void Array::assign(Operand values) {
  require_writable(*this, "assign");
  const std::optional<Scalar>& scalar = Access::scalar(values);
  overwrite(*this,
            scalar ? make_filled({}, *scalar, dtype(), Access::state(device()), "assign")
                   : consume(Access::array(values)),
            "assign");
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Array::operator=(Operand values) && { assign(std::move(values)); }

Array& Array::operator+=(Operand other) { return update(*this, add, other, "+="); }
Array& Array::operator-=(Operand other) { return update(*this, subtract, other, "-="); }
Array& Array::operator*=(Operand other) { return update(*this, multiply, other, "*="); }
Array& Array::operator/=(Operand other) { return update(*this, divide, other, "/="); }
Array& Array::operator%=(Operand other) { return update(*this, remainder, other, "%="); }
Array& Array::operator&=(Operand other) { return update(*this, bitwise_and, other, "&="); }
Array& Array::operator|=(Operand other) { return update(*this, bitwise_or, other, "|="); }
Array& Array::operator^=(Operand other) { return update(*this, bitwise_xor, other, "^="); }
Array& Array::operator<<=(Operand other) { return update(*this, bitwise_left_shift, other, "<<="); }
Array& Array::operator>>=(Operand other) { return update(*this, bitwise_right_shift, other, ">>="); }

}  // namespace trine
