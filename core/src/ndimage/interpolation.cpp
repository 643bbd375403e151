// Geometric transforms: from their arguments to the coordinates at which the spline is sampled.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "array/state.hpp"
#include "ndimage/arguments.hpp"
#include "ndimage/spline.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

/// The result at `p` is the input at `after + matrix @ (p + before)`. It takes two offsets to round each
/// transform's coordinates as SciPy does, and their last bit decides whether an edge is inside.
struct Affine {
  Affine(std::size_t rows, std::size_t columns)
      : matrix(rows, std::vector<double>(columns)), before(columns), after(rows) {
    for (std::size_t axis = 0; axis < std::min(rows, columns); ++axis) matrix[axis][axis] = 1;
  }

  bool leaves_alone(std::size_t axis) const {
    return axis < before.size() && matrix[axis][axis] == 1 && before[axis] + after[axis] == 0 &&
           std::ranges::count(matrix[axis], 0.0) + 1 == std::ssize(before);
  }

  std::vector<std::vector<double>> matrix;
  std::vector<double> before;
  std::vector<double> after;
};

Array transform(Array x, const Affine& map, const Shape& shape, AxisSet kept, const SplineOptions& options,
                const char* operation) {
  require_samples(x, shape, options, operation);
  // A spline that goes through the samples would only give them back.
  for (std::size_t axis = 0; axis < map.after.size() && (options.prefilter || options.order < 2); ++axis) {
    if (map.leaves_alone(axis) && shape[axis] <= x.shape()[axis]) kept |= AxisSet{1} << axis;
  }
  Launch launch("affine_transform", shape);
  std::vector<Parameter> before;
  std::vector<Parameter> after;
  std::vector<std::vector<std::pair<std::size_t, Parameter>>> terms(map.after.size());
  before.reserve(map.before.size());
  for (const double offset : map.before) before.push_back(launch.pass(offset));
  for (std::size_t axis = 0; axis < map.after.size(); ++axis) {
    after.push_back(launch.pass(map.after[axis]));
    for (std::size_t column = 0; column < shape.size(); ++column) {
      // Without its zeros, a coordinate may be the same for a whole row, and is then worked on only once.
      const double factor = map.matrix[axis][column];
      launch.specialise(factor != 0);
      if (factor != 0) terms[axis].emplace_back(column, launch.pass(factor));
    }
  }
  const auto coordinate = [&](const Position& at, std::size_t axis) {
    Traced total = astype(*after[axis], float64);
    for (const auto& [column, factor] : terms[axis]) total += (at[column] + *before[column]) * *factor;
    return total;
  };
  return sample_spline(std::move(x), launch, kept, coordinate, options, operation);
}

Affine read_affine(const Array& matrix, const PerAxis<double>& offset, std::size_t rows,
                   std::size_t columns) {
  constexpr const char* operation = "affine_transform";
  const Shape& shape = matrix.shape();
  const bool is_diagonal = shape == Shape(rows) && columns == rows;
  const bool is_homogeneous = shape == Shape{rows + 1, rows + 1} && columns == rows;
  const bool has_offset = is_homogeneous || (shape == Shape{rows, rows + 1} && columns == rows);
  if (!is_diagonal && !has_offset && shape != Shape{rows, columns})
    fail<ShapeError>("{}: a matrix of shape {} does not take {} axes of the result to {} of the input",
                     operation, to_string(shape), columns, rows);
  const std::vector<double> entries = read_reals(matrix, "the matrix", operation);
  const std::size_t width = columns + (has_offset ? 1 : 0);
  for (std::size_t column = 0; is_homogeneous && column < width; ++column) {
    if (entries[rows * width + column] != (column == columns ? 1 : 0))
      fail<ValueError>("{}: the last row of a homogeneous matrix must be zeros and a 1", operation);
  }
  Affine map(rows, columns);
  if (!has_offset) map.after = each_of(offset, rows, "offset", operation);
  for (std::size_t row = 0; row < rows; ++row) {
    if (is_diagonal) {
      map.matrix[row][row] = entries[row];
      if (entries[row] != 0) map.before[row] = std::exchange(map.after[row], 0) / entries[row];
      continue;
    }
    std::copy_n(&entries[row * width], columns, map.matrix[row].begin());
    if (has_offset) map.after[row] = entries[row * width + columns];
  }
  return map;
}

/// The cosine and the sine, which are exact at right angles.
std::pair<double, double> turned_by(double degrees) {
  int quarters = 0;
  const long double rest = std::remquo(degrees, 90.0, &quarters) * std::numbers::pi_v<long double> / 180;
  std::pair result(static_cast<double>(std::cos(rest)), static_cast<double>(std::sin(rest)));
  for (int turn = 0; turn < (quarters & 3); ++turn) result = {-result.second, result.first};
  return result;
}

}  // namespace

Array map_coordinates(Array input, Array coordinates, const SplineOptions& options) {
  constexpr const char* operation = "map_coordinates";
  require_same_device(input, coordinates, operation);
  require_real(coordinates.dtype(), "the coordinates", operation);
  if (coordinates.ndim() < 2 || coordinates.shape()[0] != input.ndim())
    fail<ShapeError>("{}: the coordinates must have shape ({}, ...), not {}", operation, input.ndim(),
                     to_string(coordinates.shape()));
  const Shape shape = std::vector(coordinates.shape().begin() + 1, coordinates.shape().end());
  require_samples(input, shape, options, operation);
  Launch launch(operation, shape);
  const Parameter places = launch.pass(std::move(coordinates));
  const auto coordinate = [&](const Position& at, std::size_t axis) {
    Position entry{Traced(tracing::constant(axis))};
    for (const Traced& index : at) entry.push_back(index);
    return astype(places[entry], float64);
  };
  return sample_spline(std::move(input), launch, 0, coordinate, options, operation);
}

Array affine_transform(Array input, const Array& matrix, const PerAxis<double>& offset,
                       const OptionalShape& output_shape, const SplineOptions& options) {
  const Shape shape = output_shape.list().value_or(input.shape());
  require_samples(input, shape, options, "affine_transform");
  const Affine map = read_affine(matrix, offset, input.shape().size(), shape.size());
  return transform(std::move(input), map, shape, 0, options, "affine_transform");
}

Array shift(Array input, const PerAxis<double>& distance, const SplineOptions& options) {
  const Shape shape = input.shape();
  Affine map(shape.size(), shape.size());
  std::ranges::transform(each_of(distance, shape.size(), "shift", "shift"), map.before.begin(),
                         std::negate());
  return transform(std::move(input), map, shape, 0, options, "shift");
}

Array zoom(Array input, const PerAxis<double>& factor, const SplineOptions& options, bool grid_mode) {
  Shape shape = input.shape();
  const std::vector<double> factors = each_of(factor, shape.size(), "zoom", "zoom");
  Affine map(shape.size(), shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto old_extent = static_cast<double>(shape[axis]);
    const double extent = std::nearbyint(old_extent * factors[axis]);
    if (!(extent >= 0 && extent < 0x1p62)) fail<ValueError>("zoom: the factor cannot be {}", factors[axis]);
    shape[axis] = static_cast<int64_t>(extent);
    const double ends = grid_mode ? 0 : 1;
    if (extent != ends) map.matrix[axis][axis] = (old_extent - ends) / (extent - ends);
    map.before[axis] = grid_mode ? 0.5 : 0;
    map.after[axis] = -map.before[axis];
  }
  return transform(std::move(input), map, shape, 0, options, "zoom");
}

Array rotate(Array input, double angle, const Rotation& rotation, const SplineOptions& options) {
  constexpr const char* operation = "rotate";
  if (rotation.axes.size() != 2)
    fail<AxisError>("{}: a plane has two axes, not {}", operation, to_string(rotation.axes));
  if (!std::isfinite(angle)) fail<ValueError>("{}: the angle cannot be {}", operation, angle);
  const Shape plane = chosen_axes(rotation.axes, input, operation);
  const auto [down, across] = std::minmax({plane[0], plane[1]});
  const auto [cosine, sine] = turned_by(angle);
  Shape shape = input.shape();
  const auto height = static_cast<double>(shape[down]);
  const auto width = static_cast<double>(shape[across]);
  if (rotation.reshape) {
    shape[down] = std::llround(std::abs(cosine * height) + std::abs(sine * width));
    shape[across] = std::llround(std::abs(sine * height) + std::abs(cosine * width));
  }
  Affine map(shape.size(), shape.size());
  map.matrix[down][down] = map.matrix[across][across] = cosine;
  map.matrix[down][across] = sine;
  map.matrix[across][down] = -sine;
  // The centres stay on each other.
  const auto centre = [](const Shape& extents, int64_t axis) {
    return static_cast<double>(extents[axis] - 1) / 2;
  };
  for (const int64_t axis : plane) {
    map.after[axis] = centre(input.shape(), axis) - (map.matrix[axis][down] * centre(shape, down) +
                                                     map.matrix[axis][across] * centre(shape, across));
  }
  const AxisSet others = ~checked_axes(plane, shape.size(), operation);
  return transform(std::move(input), map, shape, others, options, operation);
}

}  // namespace trine::ndimage
