// What a trace may assume of the calls that it serves.
#include <algorithm>

#include "array/state.hpp"
#include "kernels/trace.hpp"

namespace trine::detail {
namespace {

using Form = ParameterClass::Form;

bool is_small(const View& view) {
  if (std::ranges::any_of(view.shape, [](std::int64_t extent) { return extent >= small_limit; }))
    return false;
  const Reach reach = reach_of(view.shape, view.strides);
  return element_count(view.shape) == 0 || reach.highest - reach.lowest < small_limit;
}

ParameterClass class_of_number(const Scalar& number, std::optional<DType> dtype) {
  ParameterClass result{dtype || number.dtype() == uint64 ? Form::number : Form::weak_number,
                        dtype.value_or(number.dtype())};
  if (result.dtype == int64) result.size = size_class(number);
  return result;
}

ParameterClass class_of_table(const View& view) {
  ParameterClass result{Form::table, view.dtype};
  result.rank = static_cast<std::uint8_t>(view.shape.size());
  result.dense = is_row_major(view.shape, view.strides);
  for (std::uint8_t axis = 0; axis < result.rank; ++axis) {
    if (view.strides[axis] == 1) result.unit_axis = axis;
  }
  return result;
}

}  // namespace

ParameterClass::Size size_class(const Scalar& number) {
  if (number.dtype() != int64 || exact(number) < -small_limit || exact(number) >= small_limit)
    return ParameterClass::Size::any;
  return exact(number) < 0 ? ParameterClass::Size::small_negative : ParameterClass::Size::small;
}

std::optional<ir::Range> range_of(ParameterClass::Size size) {
  if (size == ParameterClass::Size::any) return std::nullopt;
  return size == ParameterClass::Size::small ? ir::Range{0, small_limit - 1} : ir::Range{-small_limit, -1};
}

CallClass classify(tracing::Call& call) {
  CallClass result{call.shape ? call.shape->size() : 0, call.reduce, true, {}};
  if (call.shape)
    result.small = std::ranges::all_of(joined(*call.shape, element_count(*call.shape)),
                                       [](auto n) { return n < small_limit; });
  for (tracing::Argument& argument : call.arguments) {
    if (const std::optional<Scalar>& number = Access::scalar(argument.value)) {
      result.parameters.push_back(class_of_number(*number, argument.dtype));
      continue;
    }
    const View& view = state_of(Access::array(argument.value));
    result.parameters.push_back(call.shape ? class_of_table(view)
                                           : ParameterClass{Form::elements, view.dtype});
    result.small = result.small && (!call.shape || is_small(view));
  }
  return result;
}

}  // namespace trine::detail
