#include "ops/array_reduction.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "graph/queue.hpp"
#include "ops/axis_views.hpp"
#include "ops/masked_values.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

[[noreturn]] void fail_for_empty(const char* name, const Shape& shape) {
  fail<ValueError>("{}: an empty axis of shape {} has no such element", name, to_string(shape));
}

bool is_expression(const Storage& storage) {
  const RuntimeLock lock;
  return storage.producer != nullptr && storage.writers == 0;
}

}  // namespace

// No lowering that takes a mask has an `extra` input of bytes.
bool has_mask(const Call& call) {
  return call.inputs.size() > 1 && call.inputs.back().re.type == TRINE_TYPE_u8;
}

ir::State reduce_picked(const Call& call, std::vector<ir::Term> terms, ir::Combine combine,
                        bool order_matters) {
  if (has_mask(call)) {
    for (auto& [input, identity] : terms)
      input = select(call.inputs.back().re, input, call.builder.bits(input.type, identity));
  }
  return call.builder.reduce(terms, combine, order_matters);
}

ArrayReduction::ArrayReduction(const char* name, Array& x, const Axes& axes, bool keepdims, Masked masked,
                               std::optional<Array> picks)
    : name_(name), array_(consume(x)), keepdims_(keepdims) {
  const auto checked = [&](const Axes& given) {
    const auto rank = static_cast<std::size_t>(array_.ndim());
    return checked_axes(given.list().value_or(row_major_order(rank)), rank, name);
  };
  axes_ = checked(axes);
  if (picks) {
    mask_ = mask_over(array_, *std::move(picks), name);
  } else if (masked == Masked::take_mask && axes_ != 0) {
    mask_ = expand(array_);
    is_masked_value_ = mask_.has_value();
  }
  if (is_masked_value_) axes_ = checked({});
  const Shape& shape = array_.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) count_ *= contains(axes_, axis) ? shape[axis] : 1;
}

void ArrayReduction::require_a_pick(const Array& result, std::uint64_t identity) const {
  if (!mask_) return;
  // The result differs from call to call, so a recording looks at the mask alone.
  if (recording::is_on()) {
    if (!assume(any(*mask_))) fail_for_empty(name_, {0});
    return;
  }
  const DType dtype = computed_in(result.dtype());
  std::uint64_t bits = 0;
  result.copy_to_host(&bits, 1, dtype);
  if (std::memcmp(&bits, &identity, static_cast<std::size_t>(itemsize(dtype))) == 0 &&
      !any(*mask_).item<bool>())
    fail_for_empty(name_, {0});
}

Input ArrayReduction::positions() const {
  return Input::position(dense_strides(array_.shape(), row_major_order(array_.shape().size()), ~axes_));
}

Array ArrayReduction::run(Lowering lower, DType dtype, DType result, std::optional<Scalar> if_empty,
                          std::initializer_list<Input> extra) const {
  const View& view = state_of(array_);
  if (count_ == 0) {
    if (!if_empty) fail_for_empty(name_, view.shape);
    return make_filled(reduced_list(view.shape, axes_, keepdims_), *if_empty, result, view.storage->device,
                       name_);
  }
  Node node(name_, lower, computed_in(dtype), {view.shape, order_of(array_), axes_});
  node.result = totalled_in(result);
  node.reduces = true;
  const Array source = dtype == float16 ? in_dtype(array_, dtype) : array_;
  node.inputs.push_back(read_input(state_of(source), source.strides(), node.dtype));
  for (const Input& input : extra) node.inputs.emplace_back(input);
  if (mask_) node.inputs.push_back(read_input(state_of(*mask_), mask_->strides(), bool_));
  Array totals =
      in_dtype(make_pending(std::move(node), view.storage->device, keepdims_ && !is_masked_value_), result);
  return keepdims_ && is_masked_value_ ? reshape(std::move(totals), {1}) : std::move(totals);
}

std::optional<Array> ArrayReduction::run_unrolled(Lowering lower, DType dtype) const {
  // From here the result counts as expensive, and so is stored rather than computed twice.
  constexpr std::int64_t least_planes = expensive / 2;
  constexpr std::int64_t least_results = 4096;
  constexpr std::int64_t least_stride = 64;
  if (count_ < least_planes || std::cmp_greater(count_, most_node_inputs) || mask_ ||
      !std::has_single_bit(axes_) || dtype == float16)
    return std::nullopt;
  const View& view = state_of(array_);
  const int axis = std::countr_zero(axes_);
  // The order of a reduction is the backend's choice. With so many results and so few planes, openmp takes
  // each plane in turn; a GPU does not.
  if (array_.size() / count_ < least_results || std::abs(view.strides[axis]) < least_stride ||
      view.storage->device.name() != "openmp")
    return std::nullopt;
  // An expression would have to be spelled out for each plane.
  if (is_expression(*view.storage)) return std::nullopt;

  Shape order;
  for (const std::int64_t each : order_of(array_)) {
    if (keepdims_ || each != axis) order.push_back(keepdims_ || each < axis ? each : each - 1);
  }
  Node node(name_, lower, dtype, {reduced_list(view.shape, axes_, keepdims_), order});
  for (std::int64_t plane = 0; plane < count_; ++plane) {
    Input& input =
        node.inputs.emplace_back(read_input(view, reduced_list(view.strides, axes_, keepdims_), dtype));
    input.offset += plane * view.strides[axis] * itemsize(view.dtype);
  }
  return make_pending(std::move(node), view.storage->device);
}

}  // namespace trine::detail
