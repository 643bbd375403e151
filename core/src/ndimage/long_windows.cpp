// The method of van Herk, and of Gil and Werman. An axis is cut into blocks as long as the window. Each
// window is then the end of one block and the start of the next, so a scan each way gives them all. Unlike a
// running sum it never subtracts, so nothing cancels, and an infinity stays within its own windows.
#include <utility>

#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "ndimage/filters.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

Array fold_long_window(Array x, std::size_t axis, Span span, std::optional<Extreme> extreme,
                       const Border& border, DType working, DType output) {
  constexpr const char* operation = "long_window";
  const Shape shape = x.shape();
  if (x.size() == 0) return fresh(shape, output, x, operation);
  const Shape folded = around_axis(shape, axis);
  const int64_t length = span.before + 1 + span.after;
  const Mode mode = border.mode_of(axis);
  const bool is_near = length < folded[1];
  const Array result = fresh(folded, output, x, operation);

  Launch launch(operation, points_along(folded, (folded[1] + length - 1) / length));
  launch.specialise(extreme.has_value(), extreme.value_or(Extreme::least), mode, is_near, working == output);
  const Parameter results = launch.pass(result);
  const Parameter ends = working == output ? results : launch.pass(fresh(folded, working, x, operation));
  const Parameter values = launch.pass(reshape(row_major(std::move(x)), folded));
  const Parameter cval = launch.pass(border.cval);
  const Parameter before = launch.pass(span.before);
  const Parameter size = launch.pass(length);
  launch.run_for_effect([&](const Position& at) {
    const auto first_of_window = [&](const Traced& i) {
      const Traced index = i - *before;
      const Traced source = source_index(index, values.extent(1), mode, is_near);
      const Traced value = astype(values[on_line(at, source)], working);
      return is_constant(mode) ? where(source == index, value, astype(*cval, working)) : value;
    };
    const auto join = [&](const Traced& a, const Traced& b) {
      return extreme ? pick(*extreme, a, b) : a + b;
    };
    const auto give = [&](const Traced& i, const Traced& total) {
      results.element(on_line(at, i)) = wrapped_to(extreme ? total : total / *size, output);
    };
    const Traced start = at[1] * *size;
    const Traced next = start + *size;
    const Traced stop = minimum(next, values.extent(1));

    Traced total = var(first_of_window(next - 1), working);
    for_(next - 1, start, -1, [&](const Traced& i) {
      if_(i < stop, [&] { ends.element(on_line(at, i)) = total; });
      total = join(total, first_of_window(i - 1));
    });
    give(start, total);
    if_(start + 1 < stop, [&] { total = first_of_window(next); });
    for_(start + 1, stop, [&](const Traced& i) {
      if_(i > start + 1, [&] { total = join(total, first_of_window(i + *size - 1)); });
      give(i, join(ends[on_line(at, i)], total));
    });
  });
  return reshape(result, shape);
}

}  // namespace trine::ndimage
