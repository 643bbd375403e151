#include <trine/manipulation.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

namespace {

template <class IndexType>
void raise_out_of_range(const FaultSite& site, std::uint64_t value) {
  fail<IndexError>("{}: index {} is out of range for axis {} of size {}", site.operation,
                   static_cast<IndexType>(value), site.axis, site.extent);
}

/// The inputs are the table, the index, the extent and, unless it is 1, the stride.
ir::Value lower_gather(const Call& call) {
  ir::Expr offset =
      call.builder.emit(TRINE_OP_check_index, TRINE_TYPE_i64, call[1].re.id, call[2].re.id, call.site);
  if (call.inputs.size() > 3) offset = offset * call[3].re;
  return ir::by_component(call.result, [&](std::uint32_t part) {
    return call.builder.emit(TRINE_OP_gather, ir::type_of(call.result), offset.id, call.table, part);
  });
}

/// `list` with its entry at `axis` replaced by all of `inserted`.
Shape spliced(const Shape& list, std::size_t axis, const Shape& inserted) {
  Shape result;
  for (std::size_t place = 0; place < list.size(); ++place) {
    for (const std::int64_t entry : place == axis ? inserted : Shape(list[place])) result.push_back(entry);
  }
  return result;
}

/// How the two arrays lie over the result's axes. The table's own stride along `axis` is not among these.
struct Arrangement {
  ir::Domain domain;
  Shape table_strides;
  Shape index_strides;
};

Array gather(const Array& x, const Array& indices, std::size_t axis, Arrangement arrangement,
             const char* operation) {
  const View& table = state_of(x);
  const View& index = state_of(indices);
  require_same_device(x, indices, operation);
  if (!is_integer(index.dtype))
    fail<TypeError>("{}: indices must be integers, not {}", operation, name(index.dtype));
  const std::int64_t extent = table.shape[axis];
  if (extent == 0 && indices.size() > 0) {
    fail<IndexError>("{}: axis {} has size 0, so no index is in range", operation, axis);
  }

  const bool is_unsigned = index.dtype == uint64;
  Node node(operation, lower_gather, table.dtype, std::move(arrangement.domain));
  node.site = {is_unsigned ? raise_out_of_range<std::uint64_t> : raise_out_of_range<std::int64_t>, operation,
               static_cast<std::int64_t>(axis), extent};
  node.inputs.push_back(read_input(table, std::move(arrangement.table_strides), table.dtype));
  node.inputs.back().source = Input::Source::table;
  node.inputs.push_back(
      read_input(index, std::move(arrangement.index_strides), is_unsigned ? uint64 : int64));
  node.inputs.push_back(Input::scalar(extent, int64, operation));
  if (table.strides[axis] != 1) node.inputs.push_back(Input::scalar(table.strides[axis], int64, operation));
  return make_pending(std::move(node), table.storage->device);
}

/// All the axes of the indices take the place of `given_axis`.
Array take_slices(const Array& x, const Array& indices, std::int64_t given_axis, const char* operation) {
  const std::size_t rank = x.shape().size();
  const std::size_t axis = checked_axis(given_axis, rank, operation);
  const Shape shape = spliced(x.shape(), axis, indices.shape());
  // The indices are followed through memory, since they are the only stream that can be read in order.
  Shape index_order = order_of(indices);
  for (std::int64_t& place : index_order) place += static_cast<std::int64_t>(axis);
  Shape order = row_major_order(shape.size());
  std::copy(index_order.begin(), index_order.end(), order.begin() + axis);
  return gather(x, indices, axis,
                {{shape, std::move(order)},
                 spliced(x.strides(), axis, Shape::filled(index_order.size(), 0)),
                 spliced(Shape::filled(rank, 0), axis, indices.strides())},
                operation);
}

}  // namespace

Array take(Array x, Array indices, std::optional<std::int64_t> axis) {
  return take_slices(axis ? consume(x) : reshape(consume(x), -1), consume(indices), axis.value_or(0), "take");
}

Array take_along_axis(Array x, Array indices, std::int64_t axis) {
  constexpr const char* operation = "take_along_axis";
  const std::size_t along = checked_axis(axis, x.shape().size(), operation);
  if (indices.ndim() != x.ndim()) {
    fail<ShapeError>("{}: shapes {} and {} differ in their number of axes", operation, to_string(x.shape()),
                     to_string(indices.shape()));
  }
  const Shape across = spliced(x.shape(), along, 1);
  const Shape shape = broadcast_pair(across, indices.shape(), operation);
  Arrangement arrangement{{shape, row_major_order(shape.size())},
                          broadcast_strides(across, x.strides(), shape, operation),
                          broadcast_strides(indices.shape(), indices.strides(), shape, operation)};
  return gather(consume(x), consume(indices), along, std::move(arrangement), operation);
}

// NOLINTNEXTLINE(readability-const-return-type)
const Array Array::operator[](Array indices) const {
  return take_slices(*this, consume(indices), 0, "subscript");
}

}  // namespace trine
