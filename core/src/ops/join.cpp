#include "ops/join.hpp"

#include <algorithm>
#include <utility>

#include "graph/eager.hpp"
#include "graph/evaluate.hpp"
#include "ops/assign.hpp"

namespace trine::detail {
namespace {

/// A pending join cuts each pass that reads it. Many pieces are better assigned, several in one pass.
constexpr std::size_t most_pending_pieces = 4;

}  // namespace

Array joined_along(std::size_t axis, std::vector<Array> pieces, const Shape& shape, const Shape& order,
                   DType dtype, const char* operation) {
  DeviceState& device = Access::state(pieces[0].device());
  const std::int64_t points = checked_bytes(shape, itemsize(dtype), operation) / itemsize(dtype);
  std::erase_if(pieces, [](const Array& piece) { return piece.size() == 0; });
  // An assignment raises the error of a check at its call.
  const auto must_be_assigned = [](const Array& piece) { return may_fail(*state_of(piece).storage); };
  // In passes of their own, columns would each write a part of every cache line.
  const bool are_columns = shape.size() > 1 && order[order.size() - 1] == static_cast<std::int64_t>(axis) &&
                           shape[axis] == std::ssize(pieces) && pieces.size() > 1;
  if (pieces.empty() || are_columns || pieces.size() > most_pending_pieces ||
      is_tiny(device, points / std::ssize(pieces)) || std::ranges::any_of(pieces, must_be_assigned)) {
    Array result = make_stored(shape, order, dtype, device, operation);
    View part = state_of(result);
    for (Array& piece : pieces) {
      part.shape[axis] = piece.shape()[axis];
      Operand values = std::move(piece);
      overwrite(part, values_for(result, part.shape, values, operation), operation);
      part.offset += part.shape[axis] * part.strides[axis] * itemsize(dtype);
    }
    return result;
  }
  Node node(operation, pass_through, dtype, {shape, order});
  auto join = std::make_unique<Join>(axis);
  for (const Array& piece : pieces) {
    node.inputs.push_back(read_input(state_of(piece), piece.strides(), dtype));
    join->ends.push_back(join->start_of(join->ends.size()) + piece.shape()[axis]);
  }
  if (pieces.size() > 1) node.join = std::move(join);
  return make_pending(std::move(node), device);
}

}  // namespace trine::detail
