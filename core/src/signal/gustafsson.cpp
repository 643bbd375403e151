// Gustafsson's first states for a filter that runs both ways. The result is linear in the two states, so
// those for which forward-backward and backward-forward filtering agree best solve a problem of least
// squares.
#include <trine/arrangement.hpp>
#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "signal/filters.hpp"

namespace trine::signal {

using namespace detail;

Array filtfilt(const Array& b, const Array& a, Array x, Gustafsson method, FilterOptions options) {
  constexpr const char* operation = "filtfilt";
  const std::size_t axis = checked_axis(options.axis, x.shape().size(), operation);
  if (method.irlen && *method.irlen < 1) fail<ValueError>("{}: irlen cannot be {}", operation, *method.irlen);
  const DType dtype = filtered_dtype({b.dtype(), a.dtype()}, x, std::nullopt, operation);
  const DType wide = result_type(dtype, float64);
  const auto forward = [&](Array values) { return lfilter(b, a, std::move(values)); };
  const auto backward = [&](Array values) { return flip(forward(flip(std::move(values), -1)), -1); };

  // From here on, time runs along the last axis.
  x = moveaxis(in_dtype(std::move(x), wide), axis, -1);
  const Array y = copy(backward(forward(x)));
  const std::int64_t length = x.shape()[x.ndim() - 1];
  const std::int64_t order = std::max(b.size(), a.size()) - 1;
  if (order > 0 && x.size() > 0) {
    const std::int64_t reach = method.irlen && *method.irlen < (length + 1) / 2 ? *method.irlen : length;
    // A row for each element of the state: what it adds to the first pass, and then to the second.
    const Array once =
        lfilter(b, a, zeros({order, reach}, wide, x.device()), eye(order, order, 0, wide, x.device())).y;
    const Array twice = backward(once);
    const Array gap = reshape(forward(backward(x)) - y, {-1, length});
    const Array change = twice - once;
    const auto fitted = [](const Array& rows, const Array& targets) {
      return transpose(linalg::lstsq(transpose(rows), transpose(targets), epsilon_of(float64)).solution);
    };
    const Array lines = reshape(y, {-1, length});
    if (reach == length) {
      lines[Slice{}] +=
          matmul(fitted(concat({change, -flip(change, 1)}), gap), concat({twice, flip(once, 1)}));
    } else {
      // The two ends are too far apart to affect each other.
      const Slice head{0, reach};
      const Slice tail{length - reach};
      lines[{ellipsis, head}] += matmul(fitted(change, gap[{ellipsis, head}]), twice);
      lines[{ellipsis, tail}] += matmul(fitted(-flip(change, 1), gap[{ellipsis, tail}]), flip(once, 1));
    }
  }
  return in_dtype(moveaxis(y, -1, axis), dtype);
}

}  // namespace trine::signal
