#include "ndimage/neighbourhood.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <trine/creation.hpp>

#include "array/orders.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

constexpr std::size_t most_unrolled_reads = 66;
/// A shorter row would leave most of a vector, or of a warp, idle.
constexpr int64_t shortest_row = 32;

Traced constant(int64_t number) { return Traced(tracing::constant(number)); }

Traced index_of(const Tap& tap) { return tap.counter.value_or(constant(static_cast<int64_t>(tap.number))); }

/// As a float, it needs no other trace for another sign or size.
Scalar cval_for(const Scalar& cval, DType working) {
  return is_inexact(working) && !is_complex(cval.dtype()) ? Scalar(cval.value().real()) : cval;
}

}  // namespace

Traced source_index(const Traced& index, const Traced& extent, Mode mode, bool is_near) {
  if (mode == Mode::nearest || is_constant(mode)) return clip(index, 0, extent - 1);
  if (mode == Mode::wrap || mode == Mode::grid_wrap) {
    if (!is_near) return index % extent;
    return where(index < 0, index + extent, where(index >= extent, index - extent, index));
  }
  // An index and its image in the far mirror have this sum.
  const bool repeats_edge = mode != Mode::mirror;
  const Traced sum = 2 * extent - (repeats_edge ? 1 : 2);
  const Traced phase = is_near ? maximum(index, (repeats_edge ? -1 : 0) - index)
                               : index % (repeats_edge ? sum + 1 : maximum(sum, 1));
  return minimum(phase, sum - phase);
}

DType index_dtype_for(int64_t elements) { return elements < int64_t{1} << 29 ? int32 : int64; }

Traced wrapped_to(const Traced& value, DType dtype) {
  if (is_inexact(dtype) || !is_inexact(value.dtype())) return astype(value, dtype);
  const Traced whole = astype(astype(value, itemsize(dtype) < 4 ? int32 : int64), dtype);
  if (dtype != uint64) return whole;
  return where(value < 0, whole, astype(where(value < 0x1p64, value, 0), uint64));
}

Traced Neighbours::weight(const Tap& tap) const {
  return around_.offset_table_ ? around_.weights_[0][{index_of(tap)}] : *around_.weights_[tap.number];
}

Traced Neighbours::fold(const Traced& first,
                        const std::function<Traced(const Traced&, const Tap&)>& step) const {
  if (around_.offset_table_) {
    Traced total = var(first, first.dtype());
    for_(1, around_.offset_table_->extent(0), [&](const Traced& tap) { total = step(total, {0, tap}); });
    return Traced(tracing::read(total.handle()));
  }
  Traced total = first;
  for (std::size_t tap = 1; tap < around_.window_.offsets.size(); ++tap) total = step(total, {tap});
  return total;
}

Traced Neighbours::read(const Tap& tap, bool is_opposite) const {
  Position place = at_;
  std::optional<Traced> is_outside;
  for (int64_t column = 0; const Neighbourhood::Bounds& bounds : around_.bounds_) {
    const Neighbourhood::Axis& axis = around_.axes_[bounds.axis];
    const auto offset_of = [&](const Tap& each) {
      return around_.offset_table_ ? (*around_.offset_table_)[{index_of(each), constant(column)}]
                                   : constant(around_.window_.offsets[each.number][axis.source]);
    };
    const Traced offset = is_opposite ? 2 * offset_of({}) - offset_of(tap) : offset_of(tap);
    ++column;
    const Traced& own = at_[bounds.axis];
    if (is_inside_) {
      place[bounds.axis] = own + offset * axis.inner;
      continue;
    }
    const DType dtype = around_.index_dtype_;
    const Traced index =
        astype(axis.inner == 1 ? own : floor_divide(own, axis.inner), dtype) + astype(offset, dtype);
    const Traced source = source_index(index, *bounds.extent, bounds.mode, bounds.is_near);
    place[bounds.axis] = axis.inner == 1 ? source : source * axis.inner + own % axis.inner;
    if (is_constant(bounds.mode)) is_outside = is_outside ? *is_outside || source != index : source != index;
  }
  const Traced element = astype(around_.x_[place], around_.working_);
  return is_outside ? where(*is_outside, astype(*around_.cval_, around_.working_), element) : element;
}

Neighbourhood::Neighbourhood(const char* name, Array x, const Window& window, const Border& border,
                             DType working)
    : window_(window),
      working_(working),
      index_dtype_(index_dtype_for(x.size())),
      shape_(x.shape()),
      axes_(axes_of(shape_, window)),
      launch_(name, merged_shape()),
      x_(launch_.pass(reshape(row_major(x), merged_shape()))),
      cval_(launch_.pass(cval_for(border.cval, working))) {
  launch_.specialise(working, index_dtype_, window.is_paired);
  for (std::size_t number = 0; number < axes_.size(); ++number) {
    const auto& [source, span, extent, inner] = axes_[number];
    launch_.specialise(axes_[number].is_filtered());
    if (!axes_[number].is_filtered()) continue;
    const Mode mode = border.mode_of(source);
    const bool is_near = std::max(span.before, span.after) < extent;
    launch_.specialise(mode, is_near, inner);
    bounds_.push_back({number, mode, is_near, launch_.pass(extent), launch_.pass(span.before * inner),
                       launch_.pass(std::max<int64_t>(extent - span.after, 0) * inner)});
  }
  pass_taps(consume(x).device());
}

std::vector<Neighbourhood::Axis> Neighbourhood::axes_of(const Shape& shape, const Window& window) {
  std::vector<Axis> axes;
  for (std::size_t source = 0; source < shape.size(); ++source) {
    const Axis axis{source, window.span(source), shape[source]};
    if (axes.empty() || axis.is_filtered() || axes.back().is_filtered()) {
      axes.push_back(axis);
    } else {
      axes.back().extent *= axis.extent;
    }
  }
  if (axes.empty()) return {{0, {}, 1}};
  const Axis last = axes.back();
  if (axes.size() > 1 && !last.is_filtered() && last.extent > 0 && last.extent < shortest_row) {
    axes.pop_back();
    axes.back().inner = last.extent;
  }
  return axes;
}

Shape Neighbourhood::merged_shape() const {
  Shape shape;
  for (const Axis& axis : axes_) shape.push_back(axis.extent * axis.inner);
  return shape;
}

void Neighbourhood::pass_taps(Device device) {
  std::vector<int64_t> steps;
  for (const Shape& offset : window_.offsets) {
    for (const Bounds& bounds : bounds_) steps.push_back(offset[axes_[bounds.axis].source]);
  }
  const std::size_t count = window_.offsets.size();
  const bool is_unrolled = count * (window_.is_paired ? 2 : 1) <= most_unrolled_reads;
  const bool is_real = std::ranges::all_of(window_.weights, [](auto weight) { return weight.imag() == 0; });
  launch_.specialise(is_unrolled ? count : 0, window_.weights.empty());
  if (is_unrolled) {
    for (const int64_t step : steps) launch_.specialise(step);
    for (const std::complex<double> weight : window_.weights)
      weights_.push_back(launch_.pass(is_real ? Scalar(weight.real()) : Scalar(weight)));
    return;
  }
  offset_table_ = launch_.pass(asarray(steps.data(), {count, bounds_.size()}, device));
  if (window_.weights.empty()) return;
  const Array table = asarray(window_.weights.data(), count, device);
  weights_.push_back(launch_.pass(is_real ? real(table) : table));
}

Values Neighbourhood::gather(const Position& at, const std::vector<DType>& dtypes,
                             const std::function<Values(const Neighbours&)>& reader) const {
  if (bounds_.empty()) return reader({*this, at, true});
  // A vector would copy its variables when it grew, and a copy is only a value.
  std::deque<Traced> results;
  for (const DType dtype : dtypes) results.emplace_back(var(false, dtype).handle());
  const auto branch = [&](bool is_inside) {
    const Values values = reader({*this, at, is_inside});
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = values[i];
  };
  std::optional<Traced> is_inside;
  for (const Bounds& bounds : bounds_) {
    const Traced fits = at[bounds.axis] >= *bounds.first && at[bounds.axis] < *bounds.stop;
    is_inside = is_inside ? *is_inside && fits : fits;
  }
  if_(
      *is_inside, [&] { branch(true); }, [&] { branch(false); });
  return {results.begin(), results.end()};
}

Values Neighbourhood::gather_all(const Position& at) const {
  return gather(at, std::vector(window_.offsets.size(), working_), [&](const Neighbours& neighbours) {
    Values values;
    for (std::size_t tap = 0; tap < window_.offsets.size(); ++tap) values.push_back(neighbours.value({tap}));
    return values;
  });
}

Traced Neighbourhood::flat_index(const Position& at) const {
  Traced index = astype(at[0], index_dtype_);
  for (std::size_t axis = 1; axis < at.size(); ++axis)
    index = index * x_.extent(static_cast<int64_t>(axis)) + at[axis];
  return index;
}

Array Neighbourhood::map(const std::function<Traced(const Position&)>& body) {
  return reshape(launch_.run([&](const Position& at) { return Values{body(at)}; })[0], shape_);
}

Array Neighbourhood::map(const std::function<Traced(const Neighbours&)>& reader,
                         const std::function<Traced(const Traced&)>& finish) {
  return map([&](const Position& at) {
    return finish(gather(at, {working_}, [&](const Neighbours& each) { return Values{reader(each)}; })[0]);
  });
}

}  // namespace trine::ndimage
