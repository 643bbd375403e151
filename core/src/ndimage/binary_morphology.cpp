#include <algorithm>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>

#include "array/state.hpp"
#include "ndimage/components.hpp"
#include "ndimage/filters.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

/// Each look at whether anything has changed waits for the device.
constexpr int64_t steps_between_looks = 16;
constexpr int64_t most_steps_without_looking = 256;

/// Erosion takes the least, and dilation the greatest.
Array repeat_step(Array x, const Window& structure, Extreme extreme, const BinaryOptions& options,
                  const char* operation) {
  const Window window = extreme == Extreme::least ? structure : structure.reflected();

  const auto step = [&](const Array& old) {
    Array next = window.offsets.empty()
                     ? full(old.shape(), extreme == Extreme::least, bool_, old.device())
                     : extreme_in(old, window, extreme, {{Mode::constant}, options.border_value}, bool_);
    return options.mask ? where(*options.mask, std::move(next), old) : next;
  };
  const bool is_endless = options.iterations < 1;
  const bool looks = is_endless || options.iterations > most_steps_without_looking;
  Array landmark = is_endless ? x : Array();
  for (int64_t done = 1; is_endless || done <= options.iterations; ++done) {
    const Array old = std::exchange(x, step(x));
    if (!looks || done % steps_between_looks != 0) continue;
    if (array_equal(x, old)) break;
    if (!is_endless) continue;
    // A structure without its centre may go round in a cycle, which Brent's method finds.
    if (array_equal(x, landmark))
      fail<ValueError>("{}: with this structure the result never settles; give the iterations", operation);
    if ((done & (done - 1)) == 0) landmark = x;
  }
  return x;
}

Array binary_steps(Array x, std::initializer_list<Extreme> steps, const BinaryOptions& options,
                   const char* operation) {
  require_real(x.dtype(), "the input", operation);
  if (options.mask) require_same_device(x, *options.mask, operation);
  if (options.mask && options.mask->shape() != x.shape())
    fail<ShapeError>("{}: the mask's shape {} is not the input's, {}", operation,
                     to_string(options.mask->shape()), to_string(x.shape()));
  const Window structure = structure_window(x, options.structure, chosen_axes(options.axes, x, operation),
                                            options.origin, operation);
  x = as_mask(std::move(x));
  for (const Extreme step : steps) x = repeat_step(std::move(x), structure, step, options, operation);
  return x;
}

}  // namespace

Array generate_binary_structure(int64_t rank, int64_t connectivity, Device device) {
  constexpr const char* operation = "generate_binary_structure";
  constexpr int64_t highest_rank = 15;
  if (rank > highest_rank) fail<ValueError>("{}: the rank cannot be {}", operation, rank);
  const Shape shape = Shape::filled(std::max<int64_t>(rank, 0), 3);
  std::vector<char> elements;
  for (const Shape& offset : box_window(shape, Shape::filled(shape.size(), 0), operation).offsets) {
    const int64_t steps = std::ranges::count_if(offset, [](int64_t step) { return step != 0; });
    elements.push_back(static_cast<char>(steps <= std::max<int64_t>(connectivity, 1)));
  }
  return from_host(elements.data(), shape, bool_, device);
}

Array binary_erosion(Array input, const BinaryOptions& options) {
  return binary_steps(std::move(input), {Extreme::least}, options, "binary_erosion");
}

Array binary_dilation(Array input, const BinaryOptions& options) {
  return binary_steps(std::move(input), {Extreme::greatest}, options, "binary_dilation");
}

Array binary_opening(Array input, const BinaryOptions& options) {
  return binary_steps(std::move(input), {Extreme::least, Extreme::greatest}, options, "binary_opening");
}

Array binary_closing(Array input, const BinaryOptions& options) {
  return binary_steps(std::move(input), {Extreme::greatest, Extreme::least}, options, "binary_closing");
}

// The outside spreads through the background. If its steps go both ways, it fills whole components.
Array binary_fill_holes(Array input, const HoleOptions& options) {
  constexpr const char* operation = "binary_fill_holes";
  const Window links = structure_window(input, options.structure, chosen_axes(options.axes, input, operation),
                                        options.origin, operation);
  const Array background = !std::move(input);
  const bool is_mutual = is_symmetric(links);
  const Array reached =
      repeat_step(zeros(background.shape(), bool_, background.device()), links, Extreme::greatest,
                  {.iterations = is_mutual ? 1 : 0, .mask = background, .border_value = true}, operation);
  return !(is_mutual ? connected_to(reached, background, links) : reached);
}

}  // namespace trine::ndimage
