// Arrays that depend on each element's row and column.
#include <array>

#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "array/state.hpp"

namespace trine {

using namespace detail;

namespace {

/// The inputs are the element, its column less its row, and the diagonal.
template <bool lower>
ir::Value keep_triangle(const Call& call) {
  const ir::Expr inside = lower ? call[1].re <= call[2].re : call[1].re >= call[2].re;
  const ir::Value zero =
      ir::by_component(call.result, [&](std::uint32_t) { return constant_like(call[0].re, 0); });
  return choose(inside, call[0], zero);
}

Array triangle(const Array& x, std::int64_t diagonal, Lowering lower, const char* operation) {
  const View& view = state_of(x);
  require_matrices(view.shape, operation);
  Shape column_less_row = Shape::filled(view.shape.size() - 2, 0);
  column_less_row.push_back(-1);
  column_less_row.push_back(1);
  // NumPy picks by a row-major mask, which has its say in the result's order.
  const Shape of_mask = joined(Shape::filled(view.shape.size() - 2, 0), {2, 1});
  const std::array strides{&view.strides, &of_mask};
  Node node(operation, lower, view.dtype,
            {view.shape, agreed_order(view.shape, strides,
                                      [](const Shape* list, std::int64_t axis) { return (*list)[axis]; })});
  node.inputs = {read_input(view, view.strides, view.dtype), Input::position(column_less_row),
                 Input::scalar(diagonal, int64, operation)};
  return make_pending(std::move(node), view.storage->device);
}

}  // namespace

Array tril(Array x, std::int64_t diagonal) {
  return triangle(consume(x), diagonal, keep_triangle<true>, "tril");
}
Array triu(Array x, std::int64_t diagonal) {
  return triangle(consume(x), diagonal, keep_triangle<false>, "triu");
}

std::vector<Array> meshgrid(std::vector<Array> arrays, Indexing indexing) {
  const std::size_t rank = arrays.size();
  for (std::size_t i = 0; i < rank; ++i) {
    require_same_device(arrays[0], arrays[i], "meshgrid");
    require_vector(arrays[i].shape(), "meshgrid");
    Shape shape = Shape::filled(rank, 1);
    shape[indexing == Indexing::xy && rank > 1 && i < 2 ? 1 - i : i] = arrays[i].size();
    arrays[i] = reshape(std::move(arrays[i]), shape);
  }
  arrays = broadcast_arrays(std::move(arrays));
  for (Array& array : arrays) array = copy(std::move(array));
  return arrays;
}

}  // namespace trine
