#include "ops/array_reduction.hpp"

#include <utility>

#include "base/fail.hpp"

namespace trine::detail {

ArrayReduction::ArrayReduction(const char* name, Array& x, const Axes& axes, bool keepdims)
    : name_(name), array_(consume(x)), keepdims_(keepdims) {
  const std::size_t rank = array_.shape().size();
  axes_ = checked_axes(axes.list().value_or(row_major_order(rank)), rank, name);
  for (std::size_t axis = 0; axis < rank; ++axis) count_ *= contains(axes_, axis) ? array_.shape()[axis] : 1;
}

Input ArrayReduction::positions() const {
  return Input::position(dense_strides(array_.shape(), row_major_order(array_.shape().size()), ~axes_));
}

Array ArrayReduction::run(Lowering lower, DType dtype, DType result, std::optional<Scalar> if_empty,
                          std::optional<Input> extra) const {
  const View& view = state_of(array_);
  if (count_ == 0) {
    if (!if_empty)
      fail<ValueError>("{}: an empty axis of shape {} has no such element", name_, to_string(view.shape));
    return make_filled(reduced_list(view.shape, axes_, keepdims_), *if_empty, result, view.storage->device,
                       name_);
  }
  Node node(name_, lower, computed_in(dtype), {view.shape, order_of(array_), axes_});
  node.result = totalled_in(result);
  node.reduces = true;
  const Array source = dtype == float16 ? in_dtype(array_, dtype) : array_;
  node.inputs.push_back(read_input(state_of(source), source.strides(), node.dtype));
  if (extra) node.inputs.push_back(std::move(*extra));
  return in_dtype(make_pending(std::move(node), view.storage->device, keepdims_), result);
}

}  // namespace trine::detail
