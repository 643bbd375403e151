// Views of parts of an array, and of the whole in another orientation.
#include <algorithm>

#include <trine/arrangement.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "ops/axis_views.hpp"

namespace trine {

using namespace detail;

namespace {

void require_axes(const Array& x, std::int64_t count, const char* operation) {
  if (x.ndim() < count)
    fail<ShapeError>("{}: shape {} must have {} or more axes", operation, to_string(x.shape()), count);
}

std::vector<Array> parts_of(const Array& x, const Sections& sections, std::int64_t given_axis, bool evenly,
                            const char* operation) {
  const std::size_t axis = checked_axis(given_axis, x.shape().size(), operation);
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t count = sections.count.value_or(std::ssize(sections.cuts) + 1);
  if (count <= 0) fail<ValueError>("{}: the number of parts must be positive, not {}", operation, count);
  if (evenly && sections.count && extent % count != 0)
    fail<ValueError>("{}: an axis of size {} has no {} equal parts", operation, extent, count);
  std::vector<Array> parts;
  std::int64_t start = 0;
  for (std::int64_t part = 1; part <= count; ++part) {
    const std::int64_t stop = part == count    ? extent
                              : sections.count ? part * (extent / count) + std::min(part, extent % count)
                                               : sections.cuts[part - 1];
    parts.push_back(along(x, axis, Slice{start, stop}));
    start = stop;
  }
  return parts;
}

}  // namespace

std::vector<Array> array_split(const Array& x, const Sections& sections, std::int64_t axis) {
  return parts_of(x, sections, axis, false, "array_split");
}

std::vector<Array> split(const Array& x, const Sections& sections, std::int64_t axis) {
  return parts_of(x, sections, axis, true, "split");
}

std::vector<Array> vsplit(const Array& x, const Sections& sections) {
  require_axes(x, 2, "vsplit");
  return parts_of(x, sections, 0, true, "vsplit");
}

std::vector<Array> hsplit(const Array& x, const Sections& sections) {
  require_axes(x, 1, "hsplit");
  return parts_of(x, sections, x.ndim() > 1 ? 1 : 0, true, "hsplit");
}

std::vector<Array> dsplit(const Array& x, const Sections& sections) {
  require_axes(x, 3, "dsplit");
  return parts_of(x, sections, 2, true, "dsplit");
}

Array atleast_1d(Array x) { return x.ndim() < 1 ? consume(x)[newaxis] : consume(x); }

Array atleast_2d(Array x) { return x.ndim() < 2 ? atleast_1d(std::move(x))[newaxis] : consume(x); }

Array atleast_3d(Array x) {
  Array result = atleast_2d(std::move(x));
  return result.ndim() == 2 ? result[{ellipsis, newaxis}] : result;
}

Array fliplr(Array x) {
  require_axes(x, 2, "fliplr");
  return flip(std::move(x), 1);
}

Array flipud(Array x) {
  require_axes(x, 1, "flipud");
  return flip(std::move(x), 0);
}

Array rot90(Array x, std::int64_t turns, const Shape& axes) {
  if (axes.size() != 2) fail<ValueError>("rot90: there must be two axes, not {}", to_string(axes));
  checked_axes(axes, x.shape().size(), "rot90");
  const std::int64_t quarters = turns & 3;
  if (quarters % 2 == 0) return flip(std::move(x), quarters == 0 ? Shape() : axes);
  return swapaxes(flip(std::move(x), axes[quarters == 1 ? 1 : 0]), axes[0], axes[1]);
}

Array rollaxis(Array x, std::int64_t axis, std::int64_t start) {
  const std::int64_t rank = x.ndim();
  const auto moved = static_cast<std::int64_t>(checked_axis(axis, x.shape().size(), "rollaxis"));
  if (start < -rank || start > rank)
    fail<AxisError>("rollaxis: the start {} is out of range for {} axes", start, rank);
  const std::int64_t before = start < 0 ? start + rank : start;
  return moveaxis(std::move(x), moved, moved < before ? before - 1 : before);
}

Array trim_zeros(const Array& x, Trim trim, const Axes& axes) {
  const std::size_t rank = x.shape().size();
  const AxisSet trimmed = axes.list() ? checked_axes(*axes.list(), rank, "trim_zeros") : ~AxisSet{0};
  std::vector<Index> kept(rank, Slice{});
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!contains(trimmed, axis)) continue;
    const Shape others = reduced_list(row_major_order(rank), AxisSet{1} << axis, false);
    const Array used = nonzero(rank == 1 ? x : any(x, Axes(others)))[0];
    Slice span{0, 0};
    if (used.size() > 0) {
      span.start = trim == Trim::back ? 0 : used[0].item<std::int64_t>();
      span.stop = trim == Trim::front ? x.shape()[axis] : used[-1].item<std::int64_t>() + 1;
    }
    kept[axis] = span;
  }
  return x[kept];
}

}  // namespace trine
