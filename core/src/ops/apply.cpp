#include "ops/apply.hpp"

#include <algorithm>
#include <span>

#include "array/orders.hpp"
#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "ops/masked_values.hpp"
#include "ops/masks.hpp"

namespace trine::detail {
namespace {

bool accepts(Takes takes, DType dtype) {
  switch (takes) {
    case Takes::ordered:
    case Takes::real_numbers:
    case Takes::real_inexact: return !is_complex(dtype);
    case Takes::numbers: return dtype != bool_;
    case Takes::bits:
    case Takes::integers: return !is_inexact(dtype);
    default: return true;
  }
}

// Lists and inputs are filled in their places: to copy what has just been written in parts stalls the
// processor.
void append(Shape& list, const Shape& entries) {
  for (const std::int64_t entry : entries) list.push_back(entry);
}

void add_input(Node& node, const Use& use) {
  Input& input = node.inputs.emplace_back();
  input.as = computed_in(use.as);
  if (const std::optional<Scalar>& scalar = use.argument.scalar) {
    input.dtype = use.as;
    input.set(pass_number(*scalar, use.as, node.name));
    return;
  }
  const View& view = peek(use.argument.array);
  const Shape& shape = node.domain.extents;
  input.source = Input::Source::array;
  input.dtype = view.dtype;
  input.storage = view.storage;
  input.offset = view.offset;
  if (view.shape == shape) {
    append(input.strides, view.strides);
  } else {
    append(input.strides, broadcast_strides(view.shape, view.strides, shape, node.name));
  }
}

/// Whether the result could be stored there with no cast, no broadcast and no error.
bool fits_as_it_is(const ArrayState& target, const Signature& signature, const Shape& shape,
                   const DeviceState& device) {
  return !target.deferred && target.writable && target.dtype == signature.result && target.dtype != float16 &&
         signature.site.raise == nullptr && &target.storage->device == &device && target.shape == shape;
}

}  // namespace

Shape result_order(const Shape& shape, const Inputs& inputs) {
  // Mostly, every input has its axes in row-major order already.
  const auto descends = [&](const Input& input) {
    std::int64_t outer = INT64_MAX;
    for (std::size_t axis = 0; input.storage != nullptr && axis < shape.size(); ++axis) {
      const std::int64_t own = std::abs(input.strides[axis]);
      if (own != 0 && shape[axis] > 1 && own > std::exchange(outer, own)) return false;
    }
    return true;
  };
  if (shape.size() < 2 || std::ranges::all_of(inputs, descends)) return row_major_order(shape.size());
  return agreed_order(shape, inputs, [](const Input& input, std::int64_t axis) {
    return input.storage == nullptr ? 0 : input.strides[axis];
  });
}

DType promote(const Argument& a, const Argument& b) {
  if (b.scalar) return result_type(a.dtype(), *b.scalar);
  return a.scalar ? result_type(b.dtype(), *a.scalar) : result_type(a.dtype(), b.dtype());
}

Array apply(const Signature& signature, std::initializer_list<Use> uses, const Array* target) {
  if (std::optional<Array> masked = apply_masked(signature, uses)) return *std::move(masked);
  const char* name = signature.name;
  const Use* first = std::ranges::find_if(uses, [](const Use& use) { return !use.argument.scalar; });
  if (first == uses.end()) fail<TypeError>("{}: at least one operand must be an array", name);
  const Array& leader = first->argument.array;
  DeviceState& device = state_of(leader).storage->device;
  Node node(signature.name, signature.lower, computed_in(signature.dtype), {});
  Shape& shape = node.domain.extents;
  append(shape, peek(leader).shape);
  for (const auto& [argument, as] : std::span(first + 1, uses.end())) {
    if (argument.scalar) continue;
    const View& own = state_of(argument.array);
    if (&own.storage->device != &device) require_same_device(leader, argument.array, name);
    if (!own.shape.empty() && own.shape != shape) shape = broadcast_pair(shape, own.shape, name);
  }
  node.result = computed_in(signature.result);
  if (signature.site.raise != nullptr) node.site = signature.site;
  node.inputs.reserve(uses.size());
  for (const Use& use : uses) add_input(node, use);
  append(node.domain.order, result_order(shape, node.inputs));
  if (target != nullptr && fits_as_it_is(peek(*target), signature, shape, device) &&
      write_if_tiny(peek(*target), node))
    return {};
  Array result = make_pending(std::move(node), device);
  if (signature.result == float16) result = in_dtype(std::move(result), float16);
  if (signature.result == bool_) note_formula(result, signature, uses);
  return result;
}

Array array_beside(Operand& operand, const Array& other, const char* operation) {
  Argument argument(operand);
  if (!argument.scalar) {
    require_same_device(other, argument.array, operation);
    return std::move(argument.array);
  }
  const DType common = result_type(other.dtype(), *argument.scalar);
  return make_filled({}, *argument.scalar,
                     is_inexact(common) || fits(*argument.scalar, common) ? common : argument.dtype(),
                     Access::state(other.device()), operation);
}

std::pair<Array, Array> array_pair(Operand& a, Operand& b, const char* operation) {
  if (Access::scalar(a) && Access::scalar(b))
    fail<TypeError>("{}: at least one operand must be an array", operation);
  const Array either = Access::array(Access::scalar(a) ? b : a);
  return {array_beside(a, either, operation), array_beside(b, either, operation)};
}

Array exact_array_beside(Operand& operand, const Array& other, const char* operation) {
  const std::optional<Scalar>& scalar = Access::scalar(operand);
  if (!scalar) return array_beside(operand, other, operation);
  return make_filled({}, *scalar, scalar->dtype(), Access::state(other.device()), operation);
}

Array make_complex(Array real, Array imaginary) {
  const DType part = real.dtype();
  const Lowering lower = [](const Call& call) { return ir::Value(call[0].re, call[1].re); };
  return apply({"complex", lower, part, result_type(part, complex64)},
               {{Argument(real), part}, {Argument(imaginary), part}});
}

DType working_dtype(Takes takes, DType dtype, const char* operation) {
  if (!accepts(takes, dtype)) fail<TypeError>("{}: not defined for {}", operation, name(dtype));
  switch (takes) {
    case Takes::countable:
    case Takes::real_numbers:
    case Takes::integers: return dtype == bool_ ? int8 : dtype;
    case Takes::inexact:
    case Takes::real_inexact: return inexact_of(dtype);
    case Takes::truth: return bool_;
    default: return dtype;
  }
}

Array unary(const char* name, Takes takes, Lowering lower, Array& x, Gives gives) {
  const Argument argument(x);
  const DType dtype = working_dtype(takes, argument.dtype(), name);
  const DType result = gives == Gives::same ? dtype : (gives == Gives::truth ? bool_ : component_of(dtype));
  return apply({name, lower, dtype, result}, {{argument, dtype}});
}

Array binary(const char* name, Takes takes, Lowering lower, Operand& a, Operand& b, const Array* target) {
  const Argument left(a);
  const Argument right(b);
  DType dtype = working_dtype(takes, promote(left, right), name);
  // NumPy takes each array to floats by itself: int16 with uint16 gives float32, although it gives int32 in a
  // sum.
  if (takes == Takes::real_inexact && !left.scalar && !right.scalar && dtype != float16)
    dtype = result_type(inexact_of(left.dtype()), right.dtype());
  return apply({name, lower, dtype, dtype}, {{left, dtype}, {right, dtype}}, target);
}

}  // namespace trine::detail
