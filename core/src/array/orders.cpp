#include "array/orders.hpp"

namespace trine::detail {

Array with_order(Array x, const Shape& order) {
  Array source = consume(x);
  const View& view = state_of(source);
  if (same_mapping(view.shape, view.strides, dense_strides(view.shape, order))) return source;
  return convert(source, view.dtype, order, "copy");
}

Array row_major(Array x) {
  const Shape order = row_major_order(x.shape().size());
  return with_order(std::move(x), order);
}

}  // namespace trine::detail
