#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "base/fail.hpp"
#include "ops/masked_values.hpp"
#include "ops/offsets.hpp"
#include "ops/selection.hpp"

namespace trine {

using namespace detail;

namespace {

Array gather(const Selection& selection, const char* operation) {
  const Array offsets = selection.offsets();
  if (element_count(selection.origins().shape) == 0) check_now(offsets);
  // As in NumPy, single elements are picked in the order in which their indices lie.
  const std::size_t rank = selection.origins().shape.size();
  Shape order = rank == selection.picks().size() ? order_of(offsets) : row_major_order(rank);
  return gather_offsets(selection.origins(), selection.spread(offsets), std::move(order), operation);
}

}  // namespace

Array copy_at(Array x, std::vector<Selector> subscript) {
  if (is_whole_mask(subscript, x)) {
    if (std::optional<Array> masked = masked_value(x, Access::array(subscript[0]))) return *std::move(masked);
  }
  return gather({consume(x), std::move(subscript), "subscript"}, "subscript");
}

// NOLINTNEXTLINE(readability-const-return-type)
const Array Array::operator[](Array indices) const { return copy_at(*this, {std::move(indices)}); }

Array take(Array x, Array indices, std::optional<std::int64_t> axis) {
  if (indices.dtype() == bool_) throw TypeError("take: indices must be integers, not bool");
  const Array source = axis ? consume(x) : ravel(std::move(x));
  std::vector<Selector> subscript(checked_axis(axis.value_or(0), source.shape().size(), "take"), Slice{});
  subscript.emplace_back(std::move(indices));
  return row_major(gather({source, std::move(subscript), "take"}, "take"));
}

Array take_along_axis(Array x, Array indices, std::int64_t axis) {
  constexpr const char* operation = "take_along_axis";
  const Array source = consume(x);
  const std::size_t along = checked_axis(axis, source.shape().size(), operation);
  require_same_device(source, indices, operation);
  if (indices.ndim() != source.ndim()) {
    fail<ShapeError>("{}: shapes {} and {} differ in their number of axes", operation,
                     to_string(source.shape()), to_string(indices.shape()));
  }
  const Array offsets =
      checked_offsets(consume(indices), along, source.shape()[along], source.strides()[along], operation);
  View origins = state_of(source);
  origins.shape[along] = 1;
  const Shape shape = broadcast_pair(origins.shape, offsets.shape(), operation);
  origins.strides = broadcast_strides(origins.shape, origins.strides, shape, operation);
  origins.shape = shape;
  return gather_offsets(origins, broadcast_view(offsets, shape, operation), row_major_order(shape.size()),
                        operation);
}

}  // namespace trine
