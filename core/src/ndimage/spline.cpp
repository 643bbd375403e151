#include "ndimage/spline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numbers>
#include <utility>

#include <trine/creation.hpp>

#include "array/state.hpp"
#include "ndimage/filters.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

constexpr int64_t highest_order = 5;
/// The modes that do not repeat the input extend it by this much, before its coefficients are found.
constexpr int64_t margin_of_padding = 12;
/// From this far outside an axis, no tap reaches it. No tap then lies over twice as far outside.
constexpr int64_t out_of_reach = 4;
constexpr double most_unrolled_taps = 64;

/// The B-splines that are not zero at `t` past a knot, by the recurrence of Cox and de Boor.
template <class Number>
std::vector<Number> basis_at(const Number& t, int64_t order) {
  std::vector<Number> values{1 - t, t};
  double factorial = 1;
  for (int64_t degree = 2; degree <= order; ++degree) {
    std::vector<Number> next{(1 - t) * values[0]};
    for (int64_t j = 1; j < degree; ++j)
      next.push_back((t + (degree - j)) * values[j - 1] + ((j + 1) - t) * values[j]);
    next.push_back(t * values.back());
    values.swap(next);
    factorial *= static_cast<double>(degree);
  }
  if (order > 1) {
    for (Number& value : values) value = value * (1 / factorial);
  }
  return values;
}

/// The filter that turns samples into coefficients is usually run as a recursion. But its response dies away
/// so quickly that a short window has it to the last bit, and then every element is independent.
Weights inverse_of_basis(int64_t order) {
  constexpr int frequencies = 128;
  constexpr long double turn = 2 * std::numbers::pi_v<long double> / frequencies;
  const std::vector basis = basis_at(order % 2 == 0 ? 0.5L : 0.0L, order);
  const int64_t middle = order / 2;
  long double total = 0;
  for (const long double value : basis) total += value;
  std::array<long double, frequencies> gains{};
  for (int f = 0; f < frequencies; ++f) {
    for (int64_t j = 0; j <= order; ++j) gains.at(f) += basis[j] / total * std::cos(turn * f * (j - middle));
  }
  Weights weights;
  for (int lag = 0; lag < frequencies / 2; ++lag) {
    long double sum = 0;
    for (int f = 0; f < frequencies; ++f) sum += std::cos(turn * (f * lag % frequencies)) / gains.at(f);
    const auto weight = static_cast<double>(sum / frequencies);
    if (std::abs(weight) < 0x1p-53) break;
    weights.emplace_back(weight);
    if (lag > 0) weights.emplace(weights.begin(), weight);
  }
  return weights;
}

/// How the coefficients go on beyond the edges.
Mode mode_of_taps(Mode mode) { return mode == Mode::constant || mode == Mode::wrap ? Mode::mirror : mode; }

int64_t margin_for(const SplineOptions& options) {
  const bool is_padded = options.mode == Mode::nearest || options.mode == Mode::grid_constant;
  return options.prefilter && options.order > 1 && is_padded ? margin_of_padding : 0;
}

Array coefficients_of(Array x, AxisSet kept, const SplineOptions& options, const char* operation) {
  if (!options.prefilter || options.order < 2) return x;
  static const auto& filters =
      *new std::array{inverse_of_basis(2), inverse_of_basis(3), inverse_of_basis(4), inverse_of_basis(5)};
  const Weights& weights = filters.at(options.order - 2);
  const Precision precision(x.dtype(), false, result_type(x.dtype(), float64), 0, operation);
  const std::size_t rank = x.shape().size();
  Mode mode = mode_of_taps(options.mode);
  if (const int64_t margin = margin_for(options); margin > 0) {
    std::vector<Span> spans(rank);
    for (std::size_t axis = 0; axis < rank; ++axis)
      spans[axis] = contains(kept, axis) ? Span{} : Span{margin, margin};
    x = with_borders(in_dtype(std::move(x), precision.working), spans, mode, options.cval);
    mode = mode == Mode::nearest ? Mode::reflect : Mode::mirror;
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (contains(kept, axis)) continue;
    Window line = line_window(x, axis, std::ssize(weights), 0, operation);
    line.weights = weights;
    x = correlate_line(std::move(x), std::move(line), {{mode}}, precision);
  }
  return x;
}

/// For the modes that repeat the axis: brings a coordinate from outside it to within a step of it.
Traced folded(const Traced& place, const Traced& length, Mode mode) {
  const auto modulo = [](const Traced& a, const Traced& period) { return a - period * floor(a / period); };
  if (mode == Mode::grid_wrap) return modulo(place, length);
  if (mode == Mode::wrap) {
    const Traced period = length - 1;
    return where(place < 0, period - modulo(-place, period), modulo(place, period));
  }
  if (mode == Mode::mirror) {
    const Traced phase = modulo(abs(place), 2 * length - 2);
    return where(phase >= where(place < 0, length - 1, length), 2 * length - 2 - phase, phase);
  }
  const Traced phase = modulo(place, 2 * length);
  return where(phase >= length, 2 * length - 1 - phase, phase);
}

Traced rounded_to(const Traced& value, DType dtype) {
  return is_integer(dtype) ? astype(value + copysign(0.5, value), dtype) : wrapped_to(value, dtype);
}

/// The spline's value at one point.
class Sample {
 public:
  struct Setting {
    Parameter coefficients;
    Parameter cval;
    int64_t order;
    Mode mode;
    DType working;
    DType index_dtype;
    bool is_near;  ///< Whether all the sampled axes are longer than a tap can lie outside them.
  };

  explicit Sample(const Setting& setting) : setting_(setting), is_defined_(astype(true, bool_)) {}

  void keep_axis(const Traced& index) { axes_.push_back({index, {}, true}); }

  void sample_axis(const Traced& coordinate) {
    const auto& [coefficients, cval, order, mode, working, index_dtype, is_near] = setting_;
    const Traced length = astype(coefficients.extent(std::ssize(axes_)), float64);
    const Traced is_inside = coordinate >= 0 && coordinate <= length - 1;
    Traced place = var(coordinate, float64);
    if (mode != Mode::nearest && !is_constant(mode))
      if_(!is_inside, [&] { place = where(length == 1, place * 0, folded(place, length, mode)); });
    is_defined_ = is_defined_ && (mode == Mode::constant ? is_inside : !isnan(place));
    // This keeps every index in range, whatever the coordinate. NaN gives 0.
    const Traced near =
        mode == Mode::constant ? place : clip(place, -out_of_reach, length - 1 + out_of_reach);
    const Traced past_knot = order % 2 == 0 ? near + 0.5 : near;
    const Traced knot = floor(past_knot);
    axes_.push_back({astype(knot, index_dtype) - order / 2,
                     order == 0 ? Values{} : basis_at(past_knot - knot, order), false});
  }

  Traced value() const {
    Traced result = var(astype(*setting_.cval, setting_.working), setting_.working);
    if_(is_defined_, [&] { result = blend({}); });
    return Traced(tracing::read(result.handle()));
  }

 private:
  struct Axis {
    Traced first;
    Values weights;  ///< None for a single tap.
    bool is_kept;
  };

  // NOLINTBEGIN(misc-no-recursion): it goes one level for each axis.
  /// The sum over the axes that follow those for which there is an index.
  Traced blend(const Position& earlier) const {
    if (earlier.size() == axes_.size()) return astype(setting_.coefficients[earlier], setting_.working);
    const Axis& axis = axes_[earlier.size()];
    const auto tap = [&](const Traced& index) {
      Position place = earlier;
      const Traced extent = setting_.coefficients.extent(std::ssize(earlier));
      place.push_back(
          axis.is_kept ? index : source_index(index, extent, mode_of_taps(setting_.mode), setting_.is_near));
      if (axis.is_kept || setting_.mode != Mode::grid_constant) return blend(place);
      return where(place.back() == index, blend(place), astype(*setting_.cval, setting_.working));
    };
    if (axis.weights.empty()) return tap(axis.first);
    double taps = 1;
    for (std::size_t later = earlier.size(); later < axes_.size(); ++later)
      taps *= std::max(1.0, static_cast<double>(axes_[later].weights.size()));
    if (taps > most_unrolled_taps) {
      const Traced weights(tracing::pack(handles_of(axis.weights), axis.weights.size()));
      Traced total = var(0.0, setting_.working);
      const std::function<void(const Traced&)> turn = [&](const Traced& k) {
        total += tap(axis.first + k) * weights(k);
      };
      for_(axis.weights.size(), turn);
      return Traced(tracing::read(total.handle()));
    }
    Traced total = tap(axis.first) * axis.weights[0];
    for (int64_t k = 1; k < std::ssize(axis.weights); ++k) total += tap(axis.first + k) * axis.weights[k];
    return total;
  }
  // NOLINTEND(misc-no-recursion)

  const Setting& setting_;
  Traced is_defined_;
  std::deque<Axis> axes_;
};

}  // namespace

void require_samples(const Array& input, const Shape& result, const SplineOptions& options,
                     const char* operation) {
  if (options.order < 0 || options.order > highest_order)
    fail<ValueError>("{}: the order must be from 0 to {}, not {}", operation, highest_order, options.order);
  if (input.ndim() == 0 || result.empty())
    fail<ShapeError>("{}: the input and the result must each have at least one axis", operation);
  if (checked_bytes(result, 1, operation) > 0 && input.size() == 0)
    fail<ShapeError>("{}: an input of shape {} has nothing to sample", operation, to_string(input.shape()));
}

Array sample_spline(Array x, Launch& launch, AxisSet kept,
                    const std::function<Traced(const Position&, std::size_t)>& coordinate,
                    const SplineOptions& options, const char* operation) {
  const Precision precision(x.dtype(), false, options.output, options.cval, operation);
  if (x.size() > 0) x = coefficients_of(std::move(x), kept, options, operation);
  const Shape shape = x.shape();
  bool is_near = true;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    is_near = is_near && (contains(kept, axis) || shape[axis] >= 2 * out_of_reach);
  const DType index_dtype = index_dtype_for(x.size());
  const Sample::Setting setting{launch.pass(std::move(x)),
                                launch.pass(options.cval),
                                options.order,
                                options.mode,
                                precision.working,
                                index_dtype,
                                is_near};
  const int64_t margin = margin_for(options);
  launch.specialise(kept, options.order, options.mode, precision.output, index_dtype, is_near, margin);
  return launch.run([&](const Position& at) {
    Sample sample(setting);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (contains(kept, axis)) {
        sample.keep_axis(at[axis]);
      } else {
        sample.sample_axis(margin == 0 ? coordinate(at, axis) : coordinate(at, axis) + margin);
      }
    }
    return Values{rounded_to(sample.value(), precision.output)};
  })[0];
}

}  // namespace trine::ndimage
