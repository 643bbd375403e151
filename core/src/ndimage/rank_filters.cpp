// Rank filters and grey morphology: from their arguments to a window.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <trine/creation.hpp>

#include "ndimage/filters.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

/// A box of up to this many taps is quicker in one pass than axis by axis.
constexpr int64_t largest_single_pass = 27;

/// A footprint, laid over the input's axes.
class Region {
 public:
  Region(const Array& x, const Footprint& footprint, const std::optional<Array>& structure,
         const FilterOptions& options, const char* operation)
      : options_(options),
        operation_(operation),
        axes_(chosen_axes(options.axes, x, operation)),
        origins_(spread<int64_t>(options.origin, axes_, x, 0, "origin", operation)) {
    require_real(x.dtype(), "the input", operation);
    require_real(options.cval.dtype(), "cval", operation);
    if (footprint.mask) {
      lay_out(x, *footprint.mask, structure);
    } else if (structure) {
      lay_out(x, ones(structure->shape(), bool_, structure->device()), structure);
    } else {
      sides_ = spread<int64_t>(footprint.size, axes_, x, 1, "size", operation);
    }
  }

  /// Every tap. A large box is better taken axis by axis.
  Window window() const { return window_ ? *window_ : box_window(sides_, origins_, operation_); }

  /// With `dilates`, the window is reflected, and heights are added rather than subtracted.
  Array extreme_of(Array x, Extreme extreme, bool dilates, DType output) const {
    const auto pass = [&](Array values, Window taps, const Border& border) {
      for (std::complex<double>& height : taps.weights) height *= dilates ? 1 : -1;
      return extreme_in(std::move(values), dilates ? taps.reflected() : taps, extreme, border, output);
    };
    if (window_) return pass(std::move(x), *window_, uniform_border(options_, operation_));
    const Border border{spread(options_.mode, axes_, x, Mode::reflect, "mode", operation_), options_.cval};
    Shape sides = sides_;
    Shape origins = origins_;
    double count = 1;
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      // SciPy's users write 0 as well as 1 for an axis that is to be left alone.
      if (sides[axis] == 0 || sides[axis] == 1) std::tie(sides[axis], origins[axis]) = std::pair(1, 0);
      count *= std::abs(static_cast<double>(sides[axis]));
    }
    if (count <= largest_single_pass)
      return pass(std::move(x), box_window(sides, origins, operation_), border);
    for (const int64_t axis : axes_) {
      if (sides[axis] == 1) continue;
      Window line = line_window(x, axis, sides[axis], origins[axis], operation_);
      if (line.offsets.size() < shortest_long_window) {
        x = pass(std::move(x), std::move(line), border);
        continue;
      }
      const DType working = compared_in(x.dtype(), border);
      x = fold_long_window(std::move(x), axis, (dilates ? line.reflected() : line).span(axis), extreme,
                           border, working, output);
    }
    return x;
  }

 private:
  void lay_out(const Array& x, const Array& mask, const std::optional<Array>& structure) {
    Window box = window_of(mask, "the footprint", x, axes_, options_.origin, operation_);
    if (structure && structure->shape() != mask.shape())
      fail<ShapeError>("{}: the structure's shape {} is not the footprint's, {}", operation_,
                       to_string(structure->shape()), to_string(mask.shape()));
    if (structure) {
      const std::vector<double> heights = read_reals(*structure, "the structure", operation_);
      box.weights.assign(heights.begin(), heights.end());
    }
    Window taps = box.masked(read_weights(mask));
    if (taps.offsets.empty()) fail<ValueError>("{}: the footprint is all zeros", operation_);
    if (structure || taps.offsets.size() < box.offsets.size()) {
      window_ = std::move(taps);
      return;
    }
    for (std::size_t axis = 0; axis < x.shape().size(); ++axis)
      sides_.push_back(box.span(axis).before + 1 + box.span(axis).after);
  }

  const FilterOptions& options_;
  const char* operation_;
  Shape axes_;
  Shape origins_;
  Shape sides_;                   ///< If it is a flat box.
  std::optional<Window> window_;  ///< If it is not.
};

/// `choose` gives the rank, from the number of taps.
Array select(Array x, const Footprint& footprint, const FilterOptions& options, const char* operation,
             const std::function<int64_t(int64_t)>& choose) {
  const Region region(x, footprint, std::nullopt, options, operation);
  const DType output = options.output.value_or(x.dtype());
  const Window window = region.window();
  const int64_t count = std::ssize(window.offsets);
  const int64_t given = choose(count);
  if (given < -count || given >= count)
    fail<ValueError>("{}: rank {} is out of range for a footprint of {} elements", operation, given, count);
  const int64_t rank = given < 0 ? given + count : given;
  if (rank == 0 || rank == count - 1)
    return region.extreme_of(std::move(x), rank == 0 ? Extreme::least : Extreme::greatest, false, output);
  return ranked_in(std::move(x), window, rank, uniform_border(options, operation), output);
}

/// Erodes for each least, and dilates for each greatest. Only the last step gives the output's dtype.
Array grey_steps(Array x, std::initializer_list<Extreme> steps, const Footprint& footprint,
                 const std::optional<Array>& structure, const FilterOptions& options, const char* operation) {
  const Region region(x, footprint, structure, options, operation);
  const DType own = x.dtype();
  for (const Extreme& step : steps) {
    x = region.extreme_of(std::move(x), step, step == Extreme::greatest,
                          &step == steps.end() - 1 ? options.output.value_or(own) : own);
  }
  return x;
}

}  // namespace

Array minimum_filter(Array input, const Footprint& footprint, const FilterOptions& options) {
  return grey_steps(std::move(input), {Extreme::least}, footprint, std::nullopt, options, "minimum_filter");
}

Array maximum_filter(Array input, const Footprint& footprint, const FilterOptions& options) {
  const Region region(input, footprint, std::nullopt, options, "maximum_filter");
  const DType output = options.output.value_or(input.dtype());
  return region.extreme_of(std::move(input), Extreme::greatest, false, output);
}

Array median_filter(Array input, const Footprint& footprint, const FilterOptions& options) {
  return select(std::move(input), footprint, options, "median_filter",
                [](int64_t count) { return count / 2; });
}

Array rank_filter(Array input, int64_t rank, const Footprint& footprint, const FilterOptions& options) {
  return select(std::move(input), footprint, options, "rank_filter", [&](int64_t /*count*/) { return rank; });
}

Array percentile_filter(Array input, double percentile, const Footprint& footprint,
                        const FilterOptions& options) {
  if (!(std::abs(percentile) <= 100))
    fail<ValueError>("percentile_filter: the percentile must be from -100 to 100, not {}", percentile);
  const double share = percentile < 0 ? percentile + 100 : percentile;
  return select(std::move(input), footprint, options, "percentile_filter", [&](int64_t count) {
    return std::min(static_cast<int64_t>(static_cast<double>(count) * share / 100), count - 1);
  });
}

Array grey_erosion(Array input, const Footprint& footprint, const FilterOptions& options,
                   const std::optional<Array>& structure) {
  return grey_steps(std::move(input), {Extreme::least}, footprint, structure, options, "grey_erosion");
}

Array grey_dilation(Array input, const Footprint& footprint, const FilterOptions& options,
                    const std::optional<Array>& structure) {
  return grey_steps(std::move(input), {Extreme::greatest}, footprint, structure, options, "grey_dilation");
}

Array grey_opening(Array input, const Footprint& footprint, const FilterOptions& options,
                   const std::optional<Array>& structure) {
  return grey_steps(std::move(input), {Extreme::least, Extreme::greatest}, footprint, structure, options,
                    "grey_opening");
}

Array grey_closing(Array input, const Footprint& footprint, const FilterOptions& options,
                   const std::optional<Array>& structure) {
  return grey_steps(std::move(input), {Extreme::greatest, Extreme::least}, footprint, structure, options,
                    "grey_closing");
}

}  // namespace trine::ndimage
