#include <algorithm>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "linalg/matrices.hpp"

namespace trine {

using namespace detail;

Array diag(Array x, std::int64_t diagonal) {
  if (x.ndim() == 2) return linalg::diagonal(std::move(x), diagonal);
  require_vector(x.shape(), "diag");
  if (diagonal < -INT32_MAX || diagonal > INT32_MAX)
    fail<ShapeError>("diag: the diagonal {} is out of range", diagonal);
  const std::int64_t size = x.size() + std::abs(diagonal);
  const Array values = pad(std::move(x), PadWidth(0, std::abs(diagonal)));
  const Array on_diagonal = eye(size, size, diagonal, bool_, values.device());
  return where(on_diagonal, diagonal < 0 ? values : values[{Slice{}, newaxis}], false);
}

namespace linalg {

Array diagonal(Array x, std::int64_t offset) {
  require_matrices(x.shape(), "diagonal");
  const Array source = consume(x);
  const std::int64_t below = offset < 0 ? -std::max(offset, -rows_of(source)) : 0;
  const Array corner = source[{ellipsis, Slice{below}, Slice{std::max<std::int64_t>(offset, 0)}}];
  View view = state_of(corner);
  const std::size_t rank = view.shape.size();
  view.strides = joined(leading(view.strides, 2), view.strides[rank - 2] + view.strides[rank - 1]);
  view.shape = joined(batch_of(corner), std::min(rows_of(corner), columns_of(corner)));
  return make_view(corner, std::move(view), false);
}

Array trace(Array x, std::int64_t offset, std::optional<DType> dtype) {
  require_matrices(x.shape(), "trace");
  return sum(diagonal(std::move(x), offset), -1, {.dtype = dtype});
}

}  // namespace linalg
}  // namespace trine
