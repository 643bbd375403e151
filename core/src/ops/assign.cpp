// Writes into existing arrays.
#include "ops/assign.hpp"

#include <trine/elementwise.hpp>

#include "base/fail.hpp"
#include "ops/in_place.hpp"
#include "ops/masked_values.hpp"

namespace trine {
namespace detail {
namespace {

bool are_same_elements(const View& a, const View& b) {
  return a.storage == b.storage && a.offset == b.offset && a.dtype == b.dtype && a.shape == b.shape &&
         a.strides == b.strides;
}

/// The view has some or all of the target's elements.
void overwrite_with(const Array& target, const View& view, Operand& values, const char* operation) {
  if (const std::optional<Scalar>& scalar = Access::scalar(values)) {
    // A number overlaps nothing.
    static_cast<void>(write(view, Input::scalar(*scalar, view.dtype, operation), std::nullopt, operation));
  } else {
    overwrite(view, values_for(target, view.shape, values, operation), operation);
  }
}

void store(const Array& target, Operand result, const char* operation) {
  if (store_masked(target, Access::array(result), operation)) return;
  require_writable(target, operation);
  require_same_kind(target, Access::array(result).dtype(), operation);
  if (Access::array(result).shape() != target.shape())
    broadcast_view(Access::array(result), target.shape(), operation);
  overwrite_with(target, state_of(target), result, operation);
}

Array& update(Array& target, BinaryFunction function, Operand& other, const char* operation) {
  store_result(target, function, target, std::move(other), operation);
  return target;
}

}  // namespace

void assign_to_view(const Array& x, std::span<const Index> indices, Operand values) {
  const View view = subscripted(state_of(x), indices);
  require_writable(x, "assign");
  if (Access::scalar(values) || !are_same_elements(view, state_of(Access::array(values))))
    overwrite_with(x, view, values, "assign");
}

void store_result(const Array& target, BinaryFunction function, Operand a, Operand b, const char* operation) {
  Array result = apply_into(target, function, a, b);
  if (Access::state(result)) store(target, std::move(result), operation);
}

void require_writable(const Array& target, const char* operation) {
  if (state_of(target).scalar_kind != ScalarKind::none)
    fail<TypeError>("{}: a scalar cannot be written; asarray makes an array of it", operation);
  if (!state_of(target).writable)
    fail<ValueError>("{}: the destination is read-only, as broadcast views are", operation);
}

void require_same_kind(const Array& target, DType result, const char* operation) {
  if (kind_of(result) <= kind_of(target.dtype())) return;
  fail<TypeError>("{}: the result is {}, which cannot be stored in {}", operation, name(result),
                  name(target.dtype()));
}

Array values_for(const Array& target, const Shape& shape, Operand& values, const char* operation) {
  if (const std::optional<Scalar>& scalar = Access::scalar(values)) {
    return make_filled({}, *scalar, target.dtype(), Access::state(target.device()), operation);
  }
  Array source = consume(Access::array(values));
  require_same_device(target, source, operation);
  // NumPy lets the values have extra leading axes of extent 1.
  while (peek(source).shape.size() > shape.size() && source.shape()[0] == 1) source = source[0];
  if (peek(source).shape != shape) broadcast_view(source, shape, operation);
  if (peek(source).dtype == peek(target).dtype) return source;
  require_castable(source.dtype(), target.dtype(), operation);
  return in_dtype(std::move(source), target.dtype());
}

void overwrite(const View& target, Array source, const char* operation,
               const std::optional<Scatter>& scatter) {
  while (!write(target, broadcast_input(source, target.shape, target.dtype, operation), scatter, operation))
    source = convert(source, target.dtype, order_of(source), operation);
}

}  // namespace detail

using namespace detail;

void copyto(Array destination, Array result) { store(consume(destination), std::move(result), "copyto"); }

// NOLINTNEXTLINE(readability-make-member-function-const): a const handle should not offer to write.
void Array::assign(Operand values) {
  require_writable(*this, "assign");
  overwrite_with(*this, state_of(*this), values, "assign");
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
