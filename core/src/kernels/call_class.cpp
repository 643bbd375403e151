// What a trace may assume of the calls that it serves.
#include <algorithm>

#include "array/state.hpp"
#include "base/fail.hpp"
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

/// The greatest magnitude among the first index, the last one and the step.
Wide magnitude_of(const Slice& range, std::int64_t count) {
  const Wide last = *range.start + Wide{range.step} * (count - 1);
  return std::max(
      {Wide{*range.start}, -Wide{*range.start}, last, -last, Wide{range.step}, -Wide{range.step}});
}

/// Also gives the range a start, and a step of 1 if it takes none.
std::int64_t count_of(Slice& range, const char* kernel) {
  if (range.step == 0) fail<ValueError>("{}: the step of an axis must not be 0", kernel);
  if (!range.stop || (!range.start && range.step < 0) ||
      (range.step > 0 && *range.stop < 0 && range.start.value_or(0) >= 0)) {
    fail<ValueError>("{}: an axis of the shape has no end to count from; give its bounds as indices", kernel);
  }
  const Wide sign = range.step < 0 ? -1 : 1;
  const Wide distance = (Wide{*range.stop} - range.start.value_or(0)) * sign;
  const auto count = static_cast<std::int64_t>(
      distance <= 0 ? 0 : std::min<Wide>((distance - 1) / (range.step * sign) + 1, INT64_MAX));
  range.start = count == 0 ? 0 : range.start.value_or(0);
  if (count <= 1) range.step = 1;
  if (magnitude_of(range, count) >= Wide{1} << 61)
    fail<OverflowError>("{}: the indices of an axis must lie between -2^61 and 2^61", kernel);
  range.stop = *range.start + range.step * count;
  return count;
}

}  // namespace

void settle_shape(tracing::Call& call, const char* kernel) {
  if (!call.shape) return;
  if (!call.ranges.empty()) call.shape.emplace();
  for (Slice& range : call.ranges) call.shape->push_back(count_of(range, kernel));
  if (call.shape->empty() || call.shape->size() > CallClass{}.axes.size())
    fail<ShapeError>("{}: the shape {} does not have one to six axes", kernel, to_string(*call.shape));
  checked_bytes(*call.shape, 1, kernel);
}

bool Trace::has_extents_of(tracing::Call& call) const {
  return std::ranges::all_of(fixed_extents, [&](const FixedExtent& fixed) {
    return Access::array(call.arguments[fixed.argument].value).shape()[fixed.axis] == fixed.extent;
  });
}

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
  for (std::size_t axis = 0; axis < call.ranges.size(); ++axis) {
    const Slice& range = call.ranges[axis];
    const std::int64_t count = (*call.shape)[axis];
    result.axes.at(axis) = {range.start != 0, range.step != 1,
                            range.step<0, count> 0 && std::min(*range.start, *range.stop - range.step) < 0};
    result.small = result.small && magnitude_of(range, count) < small_limit;
  }
  for (tracing::Argument& argument : call.arguments) {
    if (argument.generator != nullptr) {
      result.parameters.push_back({Form::generator, uint64});
      continue;
    }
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
