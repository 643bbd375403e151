// Images of any rank, with the names and results of scipy.ndimage. docs/ndimage.md is the guide.
//
// Weights, footprints, structures and matrices are read on the host, and so may be on any device. A result is
// row-major, and has the input's dtype unless `output` gives another.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::ndimage {

/// What lies before `a b c d`. In a filter, each of the last three is the same as the mode in its comment.
enum class Mode : std::uint8_t {
  reflect,        ///< `c b a`
  constant,       ///< `cval`
  nearest,        ///< `a a a`
  mirror,         ///< `d c b`
  wrap,           ///< `b c d`; but between samples, `d` and `a` count as one.
  grid_mirror,    ///< `reflect`
  grid_constant,  ///< `constant`, which interpolation blends with the edge.
  grid_wrap,      ///< `wrap`, with a whole step from `d` to `a`.
};

/// One value for all the axes on which a function works, or one for each: `2.5` or `{2.5, 0}`.
template <class T>
struct PerAxis {
  template <std::convertible_to<T> One>
  PerAxis(One value) : values(1, static_cast<T>(value)) {}
  PerAxis(std::initializer_list<T> each) : values(each) {}
  PerAxis(std::vector<T> each) : values(std::move(each)) {}

  std::vector<T> values;
};

// Linear filters. They sum in double precision, and a result that is an integer drops its fraction.

struct FilterOptions {
  ByName by_name = {};
  std::optional<DType> output = std::nullopt;
  PerAxis<Mode> mode = Mode::reflect;  ///< Only a filter that goes axis by axis takes several.
  Scalar cval = 0;
  PerAxis<std::int64_t> origin = 0;  ///< A positive one moves the window toward the start.
  Axes axes = {};
};

struct LineOptions {
  ByName by_name = {};
  std::int64_t axis = -1;
  std::optional<DType> output = std::nullopt;
  Mode mode = Mode::reflect;
  Scalar cval = 0;
  std::int64_t origin = 0;
};

/// `correlate` conjugates complex weights, and `convolve` reverses them.
TRINE_API Array correlate(Array input, const Array& weights, const FilterOptions& options = {});
TRINE_API Array convolve(Array input, const Array& weights, const FilterOptions& options = {});
TRINE_API Array correlate1d(Array input, const Array& weights, const LineOptions& options = {});
TRINE_API Array convolve1d(Array input, const Array& weights, const LineOptions& options = {});

/// The mean over a box.
TRINE_API Array uniform_filter(Array input, const PerAxis<std::int64_t>& size = 3,
                               const FilterOptions& options = {});
TRINE_API Array uniform_filter1d(Array input, std::int64_t size, const LineOptions& options = {});

struct GaussianOptions {
  ByName by_name = {};
  PerAxis<std::int64_t> order = 0;  ///< Of the derivative.
  std::optional<DType> output = std::nullopt;
  PerAxis<Mode> mode = Mode::reflect;
  Scalar cval = 0;
  double truncate = 4;  ///< The radius in standard deviations, where `radius` gives none.
  PerAxis<std::optional<std::int64_t>> radius = std::nullopt;
  Axes axes = {};
};

/// An axis whose `sigma` is 0 is left alone.
TRINE_API Array gaussian_filter(Array input, const PerAxis<double>& sigma,
                                const GaussianOptions& options = {});
/// The options give its one axis as `axes`; by default it is the last.
TRINE_API Array gaussian_filter1d(Array input, double sigma, const GaussianOptions& options = {});
/// In these two, each mode is that of one derivative, and `order` and `radius` are for all the input's axes.
/// The gradient is also smoothed along all of them.
TRINE_API Array gaussian_laplace(const Array& input, const PerAxis<double>& sigma,
                                 const GaussianOptions& options = {});
TRINE_API Array gaussian_gradient_magnitude(const Array& input, const PerAxis<double>& sigma,
                                            const GaussianOptions& options = {});

struct DerivativeOptions {
  ByName by_name = {};
  std::optional<DType> output = std::nullopt;
  PerAxis<Mode> mode = Mode::reflect;
  Scalar cval = 0;
  Axes axes = {};
};

/// A difference along `axis`, smoothed along the others of `axes`.
TRINE_API Array sobel(Array input, std::int64_t axis = -1, const DerivativeOptions& options = {});
TRINE_API Array prewitt(Array input, std::int64_t axis = -1, const DerivativeOptions& options = {});
TRINE_API Array laplace(const Array& input, const DerivativeOptions& options = {});

// Rank filters and grey morphology. NaN propagates.

/// A box, as `3` or `{3, 5}`, or the places at which an array is not zero.
struct Footprint {
  template <Integer T>
  Footprint(T side) : size(side) {}
  Footprint(std::initializer_list<std::int64_t> sides) : size(sides) {}
  Footprint(PerAxis<std::int64_t> sides) : size(std::move(sides)) {}
  Footprint(Array places) : mask(std::move(places)) {}

  PerAxis<std::int64_t> size = 1;
  std::optional<Array> mask;
};

TRINE_API Array minimum_filter(Array input, const Footprint& footprint, const FilterOptions& options = {});
TRINE_API Array maximum_filter(Array input, const Footprint& footprint, const FilterOptions& options = {});
/// Of an even number of elements, the greater of the two in the middle.
TRINE_API Array median_filter(Array input, const Footprint& footprint, const FilterOptions& options = {});
/// A negative rank, or percentile, counts from the greatest.
TRINE_API Array rank_filter(Array input, std::int64_t rank, const Footprint& footprint,
                            const FilterOptions& options = {});
TRINE_API Array percentile_filter(Array input, double percentile, const Footprint& footprint,
                                  const FilterOptions& options = {});

/// `structure` has the footprint's shape. Erosion subtracts its heights, and dilation adds them.
TRINE_API Array grey_erosion(Array input, const Footprint& footprint, const FilterOptions& options = {},
                             const std::optional<Array>& structure = std::nullopt);
TRINE_API Array grey_dilation(Array input, const Footprint& footprint, const FilterOptions& options = {},
                              const std::optional<Array>& structure = std::nullopt);
TRINE_API Array grey_opening(Array input, const Footprint& footprint, const FilterOptions& options = {},
                             const std::optional<Array>& structure = std::nullopt);
TRINE_API Array grey_closing(Array input, const Footprint& footprint, const FilterOptions& options = {},
                             const std::optional<Array>& structure = std::nullopt);

// Binary morphology. Any element but zero is true, and the results are of bool.

/// Three elements on each axis. Those that are at most `connectivity` steps from the centre are true.
TRINE_API Array generate_binary_structure(std::int64_t rank, std::int64_t connectivity,
                                          Device device = default_device());

struct BinaryOptions {
  ByName by_name = {};
  std::optional<Array> structure = std::nullopt;  ///< By default, that of connectivity 1.
  /// Below 1, it goes on until nothing changes. Then, and above 256, it waits for the device now and then.
  std::int64_t iterations = 1;
  std::optional<Array> mask = std::nullopt;  ///< Only where it is true may an element change.
  bool border_value = false;
  PerAxis<std::int64_t> origin = 0;
  Axes axes = {};
};

TRINE_API Array binary_erosion(Array input, const BinaryOptions& options = {});
TRINE_API Array binary_dilation(Array input, const BinaryOptions& options = {});
TRINE_API Array binary_opening(Array input, const BinaryOptions& options = {});
TRINE_API Array binary_closing(Array input, const BinaryOptions& options = {});

struct HoleOptions {
  ByName by_name = {};
  std::optional<Array> structure = std::nullopt;  ///< The steps by which the outside spreads.
  PerAxis<std::int64_t> origin = 0;
  Axes axes = {};
};

TRINE_API Array binary_fill_holes(Array input, const HoleOptions& options = {});

struct DistanceOptions {
  ByName by_name = {};
  PerAxis<double> sampling = 1;  ///< The spacing of the elements.
  bool return_indices = false;
};

struct Distances {
  Array distances;               ///< Of float64.
  std::optional<Array> indices;  ///< Of int32. The first axis counts the input's.
};

/// From each element to the nearest zero, exactly.
TRINE_API Distances distance_transform_edt(Array input, const DistanceOptions& options = {});

// Objects and their measurements.

struct LabelOptions {
  ByName by_name = {};
  std::optional<Array> structure = std::nullopt;  ///< Symmetric, with three elements on each axis.
  std::optional<DType> output = std::nullopt;     ///< By default int32, or int64 if the input is too large.
};

struct Labelled {
  Array labels;
  Array count;  ///< 0-d, so that nothing waits for the device.
};

/// Numbers the connected sets of elements that are not zero, from 1, in the order of their first elements.
TRINE_API Labelled label(Array input, const LabelOptions& options = {});

/// For each label from 1 on, the start and the stop of its box on each axis, as int64 (labels, axes, 2). Both
/// are 0 if it does not occur. Without a `max_label` above 0, it waits for the device to find the greatest.
TRINE_API Array find_objects(Array input, std::int64_t max_label = 0);

/// These give a result for each label in `index`. Without that, they take all the elements whose label is
/// above 0, and without labels, all the elements.
TRINE_API Array sum_labels(Array input, const std::optional<Array>& labels = std::nullopt,
                           const std::optional<Array>& index = std::nullopt);
TRINE_API Array mean(Array input, const std::optional<Array>& labels = std::nullopt,
                     const std::optional<Array>& index = std::nullopt);
/// The result has a last axis that counts the input's.
TRINE_API Array center_of_mass(Array input, const std::optional<Array>& labels = std::nullopt,
                               const std::optional<Array>& index = std::nullopt);

// Interpolation by splines. A result that is an integer is rounded, and saturates.

struct SplineOptions {
  ByName by_name = {};
  std::optional<DType> output = std::nullopt;
  std::int64_t order = 3;  ///< From 0 to 5.
  Mode mode = Mode::constant;
  Scalar cval = 0;
  bool prefilter = true;  ///< Without it, the input is taken as the spline's coefficients.
};

/// The first axis of the coordinates counts the input's, and the others are the result's.
TRINE_API Array map_coordinates(Array input, Array coordinates, const SplineOptions& options = {});
/// The result at `p` is the input at `matrix @ p + offset`. The matrix may also be a diagonal, or have the
/// offset as a further column, or be homogeneous.
TRINE_API Array affine_transform(Array input, const Array& matrix, const PerAxis<double>& offset = 0,
                                 const OptionalShape& output_shape = {}, const SplineOptions& options = {});
TRINE_API Array shift(Array input, const PerAxis<double>& distance, const SplineOptions& options = {});
/// With `grid_mode`, it is the outer edges of the first and last elements that stay put, and not their
/// centres.
TRINE_API Array zoom(Array input, const PerAxis<double>& factor, const SplineOptions& options = {},
                     bool grid_mode = false);

struct Rotation {
  ByName by_name = {};
  Shape axes = {1, 0};
  bool reshape = true;  ///< Whether the result grows to hold all of the input.
};

/// By an angle in degrees.
TRINE_API Array rotate(Array input, double angle, const Rotation& rotation = {},
                       const SplineOptions& options = {});

}  // namespace trine::ndimage
