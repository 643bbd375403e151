// Only the borders are computed, so the signal between them is a plain copy.
#include "signal/extension.hpp"

#include <trine/elementwise.hpp>

#include "array/state.hpp"
#include "ops/excerpts.hpp"

namespace trine::detail {

using signal::Extension;
using std::int64_t;

Array border_before(const Array& x, std::size_t axis, int64_t count, Extension mode, const Scalar& value) {
  const int64_t length = x.shape()[axis];
  Shape shape = x.shape();
  shape[axis] = count;
  const auto sample = [&](int64_t place) { return along(x, axis, Slice{place, place + 1}); };
  const auto distances = [&] { return laid_along(arange(count, 0, -1, int64, x.device()), x, axis); };
  // A border that is longer than the signal repeats it, which a slice cannot do.
  const auto repeated = [&](PadMode how, bool odd = false) {
    std::vector<PadWidth> widths(shape.size(), {0, 0});
    widths[axis].before = count;
    return along(pad(x, widths, {.mode = how, .odd = odd}), axis, Slice{0, count});
  };
  const auto mirrored = [&](PadMode how) {
    const int64_t first = how == PadMode::reflect ? 1 : 0;
    return first + count > length ? repeated(how) : flip(along(x, axis, Slice{first, first + count}), axis);
  };
  const auto line_to = [&](int64_t place) {
    if (length == 1) return broadcast_to(x, shape);
    return sample(0) + in_dtype(distances(), x.dtype()) * ((sample(0) - sample(place)) / place);
  };
  switch (mode) {
    case Extension::edge: return broadcast_to(sample(0), shape);
    case Extension::wrap:
      return count > length ? repeated(PadMode::wrap) : along(x, axis, Slice{length - count});
    case Extension::symmetric: return mirrored(PadMode::symmetric);
    case Extension::reflect: return mirrored(PadMode::reflect);
    case Extension::antisymmetric: {
      const Array image = mirrored(PadMode::symmetric);
      return where((distances() - 1) % (2 * length) < length, -image, image);
    }
    case Extension::antireflect:
      return count >= length ? repeated(PadMode::reflect, true) : 2 * sample(0) - mirrored(PadMode::reflect);
    case Extension::smooth: return line_to(1);
    case Extension::line: return line_to(length - 1);
    default: return full(shape, value, x.dtype(), x.device());
  }
}

Array border_after(const Array& x, std::size_t axis, int64_t count, Extension mode, const Scalar& value) {
  return flip(border_before(flip(x, axis), axis, count, mode, value), axis);
}

Array extended(const Array& x, std::size_t axis, PadWidth width, Extension mode, const Scalar& value) {
  std::vector<Array> pieces;
  if (width.before > 0) pieces.push_back(border_before(x, axis, width.before, mode, value));
  pieces.push_back(x);
  if (width.after > 0) pieces.push_back(border_after(x, axis, width.after, mode, value));
  return pieces.size() == 1 ? x : concat(std::move(pieces), axis);
}

}  // namespace trine::detail
