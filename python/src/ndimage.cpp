#include "python/src/ndimage.hpp"

#include <trine/ndimage.hpp>
#include <trine/smoothing.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<ndimage::Mode>() {
  return {"reflect", "constant", "nearest", "mirror", "wrap", "grid-mirror", "grid-constant", "grid-wrap"};
}

namespace {

using namespace ndimage;
using std::int64_t, std::optional;
using Arrays = std::vector<Array>;
using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;
using Modes = std::vector<Mode>;
using Output = optional<DType>;

// Each group of options is one run of arguments, in the order of its members.
#define TRINE_FILTER_PARAMETERS \
  Output output, const Modes &mode, Scalar cval, const Integers &origin, const Axes &axes
#define TRINE_FILTER_OPTIONS \
  FilterOptions { {}, output, mode, cval, origin, axes }
#define TRINE_SPLINE_PARAMETERS Output output, int64_t order, Mode mode, Scalar cval, bool prefilter
#define TRINE_SPLINE_OPTIONS \
  SplineOptions { {}, output, order, mode, cval, prefilter }

Footprint footprint_of(const Integers& size, const optional<Array>& mask) {
  return mask ? Footprint(*mask) : Footprint(size);
}

template <auto function>
Array by_weights(Array input, const Array& weights, TRINE_FILTER_PARAMETERS) {
  return function(std::move(input), weights, TRINE_FILTER_OPTIONS);
}

template <auto function, class Taps>
Array along_line(Array input, Taps taps, int64_t axis, Output output, Mode mode, Scalar cval,
                 int64_t origin) {
  return function(std::move(input), taps, {{}, axis, output, mode, cval, origin});
}

template <auto function>
Array by_gaussian(const Array& input, const Reals& sigma, const Integers& order, Output output,
                  const Modes& mode, Scalar cval, double truncate,
                  const std::vector<optional<int64_t>>& radius, const Axes& axes) {
  return function(input, sigma, {{}, order, output, mode, cval, truncate, radius, axes});
}

template <auto function>
Array by_difference(Array input, int64_t axis, Output output, const Modes& mode, Scalar cval) {
  return function(std::move(input), axis, {{}, output, mode, cval});
}

template <auto function>
Array by_footprint(Array input, const Integers& size, const optional<Array>& mask, TRINE_FILTER_PARAMETERS) {
  return function(std::move(input), footprint_of(size, mask), TRINE_FILTER_OPTIONS);
}

template <auto function, class Rank>
Array by_rank(Array input, Rank rank, const Integers& size, const optional<Array>& mask,
              TRINE_FILTER_PARAMETERS) {
  return function(std::move(input), rank, footprint_of(size, mask), TRINE_FILTER_OPTIONS);
}

template <auto function>
Array grey(Array input, const optional<Array>& structure, const Integers& size, const optional<Array>& mask,
           TRINE_FILTER_PARAMETERS) {
  return function(std::move(input), footprint_of(size, mask), TRINE_FILTER_OPTIONS, structure);
}

template <auto function>
Array binary(Array input, const optional<Array>& structure, int64_t iterations, const optional<Array>& mask,
             bool border_value, const Integers& origin, const Axes& axes) {
  return function(std::move(input), {{}, structure, iterations, mask, border_value, origin, axes});
}

void define_filters(nb::module_& module) {
  define(module, "ndimage_correlate", by_weights<ndimage::correlate>);
  define(module, "ndimage_convolve", by_weights<ndimage::convolve>);
  define(module, "correlate1d", along_line<correlate1d, const Array&>);
  define(module, "convolve1d", along_line<convolve1d, const Array&>);
  define(module, "uniform_filter1d", along_line<uniform_filter1d, int64_t>);
  define(
      module, "uniform_filter", +[](Array input, const Integers& size, TRINE_FILTER_PARAMETERS) {
        return uniform_filter(std::move(input), size, TRINE_FILTER_OPTIONS);
      });
  define(module, "gaussian_filter", by_gaussian<gaussian_filter>);
  define(module, "gaussian_laplace", by_gaussian<gaussian_laplace>);
  define(module, "gaussian_gradient_magnitude", by_gaussian<gaussian_gradient_magnitude>);
  define(module, "sobel", by_difference<sobel>);
  define(module, "prewitt", by_difference<prewitt>);
  define(
      module, "laplace",
      +[](const Array& input, Output output, const Modes& mode, Scalar cval, const Axes& axes) {
        return laplace(input, {{}, output, mode, cval, axes});
      });
  define(module, "minimum_filter", by_footprint<minimum_filter>);
  define(module, "maximum_filter", by_footprint<maximum_filter>);
  define(module, "median_filter", by_footprint<median_filter>);
  define(module, "rank_filter", by_rank<rank_filter, int64_t>);
  define(module, "percentile_filter", by_rank<percentile_filter, double>);
  define(
      module, "medfilt",
      +[](Array volume, const Integers& size) { return signal::medfilt(std::move(volume), size); });
  define(
      module, "savgol_filter",
      +[](const Array& x, int64_t length, int64_t order, int64_t deriv, double delta, int64_t axis,
          optional<Mode> mode, double cval) {
        return signal::savgol_filter(x, length, order, {{}, deriv, delta, axis, mode, cval});
      });
}

void define_morphology(nb::module_& module) {
  define(module, "grey_erosion", grey<grey_erosion>);
  define(module, "grey_dilation", grey<grey_dilation>);
  define(module, "grey_opening", grey<grey_opening>);
  define(module, "grey_closing", grey<grey_closing>);
  define(module, "generate_binary_structure", generate_binary_structure);
  define(module, "binary_erosion", binary<binary_erosion>);
  define(module, "binary_dilation", binary<binary_dilation>);
  define(module, "binary_opening", binary<binary_opening>);
  define(module, "binary_closing", binary<binary_closing>);
  define(
      module, "binary_fill_holes",
      +[](Array input, const optional<Array>& structure, const Integers& origin, const Axes& axes) {
        return binary_fill_holes(std::move(input), {{}, structure, origin, axes});
      });
  define(
      module, "distance_transform_edt", +[](Array input, const Reals& sampling, bool return_indices) {
        const auto [distances, indices] =
            distance_transform_edt(std::move(input), {{}, sampling, return_indices});
        return indices ? Arrays{distances, *indices} : Arrays{distances};
      });
}

void define_measurements(nb::module_& module) {
  define(
      module, "label", +[](Array input, const optional<Array>& structure, Output output) {
        const auto [labels, count] = label(std::move(input), {{}, structure, output});
        return Arrays{labels, count};
      });
  define(module, "find_objects", find_objects);
  define(module, "sum_labels", sum_labels);
  define(module, "ndimage_mean", ndimage::mean);
  define(module, "center_of_mass", center_of_mass);
}

void define_interpolation(nb::module_& module) {
  define(
      module, "map_coordinates", +[](Array input, Array coordinates, TRINE_SPLINE_PARAMETERS) {
        return map_coordinates(std::move(input), std::move(coordinates), TRINE_SPLINE_OPTIONS);
      });
  define(
      module, "affine_transform",
      +[](Array input, const Array& matrix, const Reals& offset, const Axes& shape, TRINE_SPLINE_PARAMETERS) {
        return affine_transform(std::move(input), matrix, offset, shape, TRINE_SPLINE_OPTIONS);
      });
  define(
      module, "shift", +[](Array input, const Reals& distance, TRINE_SPLINE_PARAMETERS) {
        return shift(std::move(input), distance, TRINE_SPLINE_OPTIONS);
      });
  define(
      module, "zoom", +[](Array input, const Reals& factor, bool grid_mode, TRINE_SPLINE_PARAMETERS) {
        return zoom(std::move(input), factor, TRINE_SPLINE_OPTIONS, grid_mode);
      });
  define(
      module, "rotate",
      +[](Array input, double angle, const Shape& axes, bool reshape, TRINE_SPLINE_PARAMETERS) {
        return rotate(std::move(input), angle, {{}, axes, reshape}, TRINE_SPLINE_OPTIONS);
      });
}

}  // namespace

void define_ndimage(nb::module_& module) {
  define_filters(module);
  define_morphology(module);
  define_measurements(module);
  define_interpolation(module);
}

}  // namespace trine::python
