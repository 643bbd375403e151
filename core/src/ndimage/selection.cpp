// Order statistics of a window. None of them branches on the data, or keeps the window in memory.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include <trine/creation.hpp>

#include "array/orders.hpp"
#include "ndimage/filters.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

/// A larger network would outgrow a GPU's registers, and take seconds to compile.
constexpr std::size_t largest_network = 64;

using Exchange = std::pair<std::size_t, std::size_t>;

/// Those steps of Batcher's merge exchange sort on which one place of the result depends.
std::vector<Exchange> selection_network(std::size_t count, std::size_t rank) {
  std::vector<Exchange> all;
  const std::size_t top = std::bit_ceil(count) / 2;
  for (std::size_t bit = top; bit > 0; bit /= 2) {
    const auto round = [&](std::size_t distance, std::size_t side) {
      for (std::size_t i = 0; i + distance < count; ++i) {
        if ((i & bit) == side) all.emplace_back(i, i + distance);
      }
    };
    round(bit, 0);
    for (std::size_t reach = top; reach > bit; reach /= 2) round(reach - bit, bit);
  }
  std::vector<bool> matters(count);
  matters[rank] = true;
  std::vector<Exchange> needed;
  std::ranges::reverse(all);
  for (const auto& [low, high] : all) {
    if (!matters[low] && !matters[high]) continue;
    matters[low] = matters[high] = true;
    needed.emplace_back(low, high);
  }
  return {needed.rbegin(), needed.rend()};
}

Array rank_by_network(Array x, const Window& window, int64_t rank, const Border& border, DType output) {
  const DType working = compared_in(x.dtype(), border);
  Neighbourhood around("rank_filter", std::move(x), window, border, working);
  around.launch().specialise(rank, output);
  return around.map([&](const Position& at) {
    Values values = around.gather_all(at);
    // For floats, plain comparisons and one search for NaN cost far less than `minimum` and `maximum`.
    const bool is_float = is_inexact(working);
    Traced last_nan = values[0];
    for (std::size_t tap = 1; is_float && tap < values.size(); ++tap)
      last_nan = where(isnan(values[tap]), values[tap], last_nan);
    for (const auto& [low, high] : selection_network(values.size(), rank)) {
      const Traced a = values[low];
      const Traced b = values[high];
      values[low] = is_float ? where(b < a, b, a) : minimum(a, b);
      values[high] = is_float ? where(b < a, a, b) : maximum(a, b);
    }
    return wrapped_to(is_float ? where(isnan(last_nan), last_nan, values[rank]) : values[rank], output);
  });
}

/// Torben's method: each pass counts the elements up to the middle of an interval that holds the answer, and
/// moves one end to the nearest element. The passes are about the logarithm of the count.
Traced bisect(const std::function<void(const std::function<void(const Traced&)>&)>& for_each,
              const Traced& any, const Traced& rank) {
  const DType dtype = any.dtype();
  Traced low = var(any, dtype);
  Traced high = var(any, dtype);
  for_each([&](const Traced& value) {
    low = minimum(low, value);
    high = maximum(high, value);
  });
  while_([&] { return low < high; },
         [&] {
           const DType real = itemsize(dtype) < 4 ? float32 : average_of(dtype);
           const Traced middle = astype(astype(low, real) * 0.5 + astype(high, real) * 0.5, dtype);
           const Traced pivot = where(low <= middle && middle < high, middle, low);
           Traced count = var(0, int32);
           Traced below = var(low, dtype);
           Traced above = var(high, dtype);
           for_each([&](const Traced& value) {
             const Traced is_low = value <= pivot;
             count = count + astype(is_low, int32);
             below = where(is_low && value > below, value, below);
             above = where(value > pivot && value < above, value, above);
           });
           low = where(count <= rank, above, where(count == rank + 1, below, low));
           high = where(count > rank, below, where(count == rank, above, high));
         });
  return Traced(tracing::read(low.handle()));
}

/// It reads each element many times, so the border is made beforehand.
Array rank_by_bisection(Array x, const Window& window, int64_t rank, const Border& border, DType output) {
  const Shape shape = x.shape();
  const DType working = compared_in(x.dtype(), border);
  std::vector<Span> spans(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) spans[axis] = window.span(axis);
  const Array padded =
      row_major(with_borders(in_dtype(std::move(x), working), spans, border.modes[0], border.cval));
  const Shape strides = row_major_strides(padded.shape());
  std::vector<int64_t> steps(window.offsets.size());
  for (std::size_t tap = 0; tap < steps.size(); ++tap) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      steps[tap] += (window.offsets[tap][axis] + spans[axis].before) * strides[axis];
  }

  Launch launch("rank_filter_by_bisection", shape);
  launch.specialise(output);
  const Parameter elements = launch.pass(reshape(padded, -1));
  const Parameter offsets = launch.pass(asarray(steps, std::nullopt, padded.device()));
  const Parameter wanted = launch.pass(rank);
  std::vector<Parameter> extents;
  for (const int64_t extent : padded.shape()) extents.push_back(launch.pass(extent));
  return launch.run([&](const Position& at) {
    Traced corner = at[0];
    for (std::size_t axis = 1; axis < at.size(); ++axis) corner = corner * *extents[axis] + at[axis];
    const auto value_at = [&](const Traced& tap) { return elements[{corner + offsets[{tap}]}]; };
    const auto for_each = [&](const std::function<void(const Traced&)>& body) {
      for_(offsets.extent(0), [&](const Traced& tap) { body(value_at(tap)); });
    };
    const Traced any = value_at(offsets.extent(0) - 1);
    return Values{wrapped_to(bisect(for_each, any, astype(*wanted, int32)), output)};
  })[0];
}

}  // namespace

DType compared_in(DType input, const Border& border) {
  if (std::ranges::none_of(border.modes, is_constant)) return input;
  const double cval = border.cval.value().real();
  if (is_inexact(input)) return rounded_to(input, cval) == cval || std::isnan(cval) ? input : float64;
  if (input == bool_) return cval == 0 || cval == 1 ? input : float64;
  if (!is_inexact(border.cval.dtype())) return fits(border.cval, input) ? input : float64;
  const bool is_whole = cval == std::trunc(cval) && std::abs(cval) < 0x1p63;
  return is_whole && fits(static_cast<int64_t>(cval), input) ? input : float64;
}

Array with_borders(Array x, const std::vector<Span>& spans, Mode mode, const Scalar& cval) {
  constexpr std::array pad_modes{PadMode::symmetric, PadMode::constant,  PadMode::edge,     PadMode::reflect,
                                 PadMode::wrap,      PadMode::symmetric, PadMode::constant, PadMode::wrap};
  std::vector<PadWidth> widths;
  widths.reserve(spans.size());
  for (const Span& span : spans) widths.emplace_back(span.before, span.after);
  return pad(std::move(x), widths,
             {.mode = pad_modes.at(static_cast<std::size_t>(mode)), .value = is_constant(mode) ? cval : 0});
}

Array extreme_in(Array x, const Window& window, Extreme extreme, const Border& border, DType output) {
  const bool is_flat = window.weights.empty();
  const DType compared = is_flat ? compared_in(x.dtype(), border) : float64;
  // As bytes, bools need not each be compared with zero first.
  if (compared == bool_) x = reinterpret(std::move(x), uint8);
  Neighbourhood around("extreme_filter", std::move(x), window, border, compared == bool_ ? uint8 : compared);
  around.launch().specialise(extreme, compared, output);
  return around.map(
      [&](const Neighbours& near) {
        const auto term = [&](const Tap& tap) {
          return is_flat ? near.value(tap) : near.value(tap) + near.weight(tap);
        };
        return near.fold(term({}),
                         [&](const Traced& best, const Tap& tap) { return pick(extreme, best, term(tap)); });
      },
      // An integer that wrapped around would be the opposite extreme.
      [&](const Traced& best) {
        return is_flat || output == bool_ ? wrapped_to(astype(best, compared), output) : astype(best, output);
      });
}

Array ranked_in(Array x, const Window& window, int64_t rank, const Border& border, DType output) {
  if (x.size() == 0) return zeros(x.shape(), output, x.device());
  return (window.offsets.size() <= largest_network ? rank_by_network : rank_by_bisection)(
      std::move(x), window, rank, border, output);
}

}  // namespace trine::ndimage
