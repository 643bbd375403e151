#include "ops/offsets.hpp"

#include <trine/elementwise.hpp>
#include <trine/runtime.hpp>

#include "ops/assign.hpp"

namespace trine::detail {
namespace {

ir::Value lower_gather(const Call& call) { return ir::gather(call.table, call.result, call[1].re); }

Array offsets_in(const Array& array, Array positions) {
  return offsets_at(consume(positions), array.shape(), array.strides());
}

/// The first element, at every point of the shape.
View origin_over(const Array& array, const Shape& shape) {
  const View& view = state_of(array);
  return {view.storage, view.offset, shape, Shape::filled(shape.size(), 0), view.dtype};
}

}  // namespace

Array gather_offsets(const View& origins, const View& offsets, Shape order, const char* operation) {
  Node node(operation, lower_gather, origins.dtype, {origins.shape, std::move(order)});
  node.inputs = {table_input(origins, origins.strides), read_input(offsets, offsets.strides, int64)};
  return make_pending(std::move(node), origins.storage->device);
}

Array offsets_at(const Array& positions, const Shape& shape, const Shape& strides) {
  // Axes that walk as one are merged, which spares a division for each. The innermost comes first.
  Shape extents;
  Shape steps;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] < 2) continue;
    if (const std::size_t last = extents.size() - 1;
        !extents.empty() && strides[axis] == steps[last] * extents[last]) {
      extents[last] *= shape[axis];
    } else {
      extents.push_back(shape[axis]);
      steps.push_back(strides[axis]);
    }
  }
  Array total = positions;
  Array rest = positions;
  for (std::size_t run = 0; run < extents.size(); ++run) {
    Array term = rest;
    if (run + 1 < extents.size()) {
      rest = floor_divide(term, extents[run]);
      term = std::move(term) - rest * extents[run];
    }
    if (steps[run] != 1) term = std::move(term) * steps[run];
    total = run == 0 ? std::move(term) : std::move(total) + std::move(term);
  }
  return total;
}

Array gather_at(Array table, Array positions, const char* operation) {
  const Array source = consume(table);
  const Array offsets = offsets_in(source, std::move(positions));
  return gather_offsets(origin_over(source, offsets.shape()), state_of(offsets), order_of(offsets),
                        operation);
}

Array gather_along_rows(const Array& rows, Array positions, const char* operation) {
  View origins = state_of(rows);
  const std::size_t last = origins.shape.size() - 1;
  const std::int64_t stride = std::exchange(origins.strides[last], 0);
  origins.shape = positions.shape();
  const Array offsets = stride == 1 ? consume(positions) : std::move(positions) * stride;
  return gather_offsets(origins, state_of(offsets), row_major_order(last + 1), operation);
}

void scatter_at(const Array& target, Array positions, Array values, trine_update kind,
                const char* operation) {
  const Array offsets = offsets_in(target, std::move(positions));
  eval(offsets);
  overwrite(origin_over(target, offsets.shape()), std::move(values), operation,
            Scatter{kind, state_of(offsets)});
}

}  // namespace trine::detail
