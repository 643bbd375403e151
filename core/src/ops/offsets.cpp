#include "ops/offsets.hpp"

#include <trine/elementwise.hpp>
#include <trine/runtime.hpp>

#include "ops/assign.hpp"

namespace trine::detail {
namespace {

ir::Value lower_gather(const Call& call) { return ir::gather(call.table, call.result, call[1].re); }

Array offsets_in(const Array& vector, Array positions) {
  return vector.strides()[0] == 1 ? consume(positions) : std::move(positions) * vector.strides()[0];
}

/// The first element, at every point of the shape.
View origin_over(const Array& vector, const Shape& shape) {
  const View& view = state_of(vector);
  return {view.storage, view.offset, shape, Shape::filled(shape.size(), 0), view.dtype};
}

}  // namespace

Array gather_offsets(const View& origins, const View& offsets, Shape order, const char* operation) {
  Node node(operation, lower_gather, origins.dtype, {origins.shape, std::move(order)});
  node.inputs = {table_input(origins, origins.strides), read_input(offsets, offsets.strides, int64)};
  return make_pending(std::move(node), origins.storage->device);
}

Array gather_at(Array table, Array positions, const char* operation) {
  const Array source = consume(table);
  const Array offsets = offsets_in(source, std::move(positions));
  return gather_offsets(origin_over(source, offsets.shape()), state_of(offsets), order_of(offsets),
                        operation);
}

void scatter_at(const Array& target, Array positions, Array values, trine_update kind,
                const char* operation) {
  const Array offsets = offsets_in(target, std::move(positions));
  eval(offsets);
  overwrite(origin_over(target, offsets.shape()), std::move(values), operation,
            Scatter{kind, state_of(offsets)});
}

}  // namespace trine::detail
