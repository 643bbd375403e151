#include <algorithm>
#include <optional>
#include <utility>

#include <trine/manipulation.hpp>

#include <trine/program.h>
#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

namespace {

View without_axes(const View& view) { return {view.storage, view.offset, {}, {}, view.dtype}; }

void append_axis(View& view, std::int64_t extent, std::int64_t stride) {
  view.shape.push_back(extent);
  view.strides.push_back(stride);
}

/// Returns the first position, or 0 if there is none.
std::int64_t append_slice(View& view, const Slice& slice, std::int64_t extent, std::int64_t stride) {
  if (slice.step == 0) throw ValueError("index: a slice's step cannot be 0");
  const bool forward = slice.step > 0;
  const std::int64_t first = forward ? 0 : -1;
  const std::int64_t last = forward ? extent : extent - 1;
  const auto place = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, first, last) : otherwise;
  };
  const std::int64_t start = place(slice.start, forward ? first : last);
  const std::int64_t distance = place(slice.stop, forward ? last : first) - start;
  const bool any = forward ? distance > 0 : distance < 0;
  // Most slices need no division, which costs as much as all the rest.
  const std::int64_t count =
      !any ? 0 : (slice.step == 1 ? distance : (distance - (forward ? 1 : -1)) / slice.step + 1);
  append_axis(view, count, count > 1 ? stride * slice.step : stride);
  return any ? start : 0;
}

}  // namespace

View detail::subscripted(const View& old, std::span<const Index> indices) {
  std::size_t used = 0;
  std::size_t ellipses = 0;
  for (const Index& index : indices) {
    used += index.kind() == Index::Kind::integer || index.kind() == Index::Kind::slice ? 1 : 0;
    ellipses += index.kind() == Index::Kind::remaining_axes ? 1 : 0;
  }
  const std::size_t rank = old.shape.size();
  if (used > rank)
    fail<IndexError>("index: {} indices are too many for shape {}", used, to_string(old.shape));
  if (ellipses > 1) throw IndexError("index: there can be only one ellipsis");

  View view = without_axes(old);
  const std::int64_t* const extents = old.shape.begin();
  const std::int64_t* const strides = old.strides.begin();
  std::int64_t skipped = 0;
  std::size_t axis = 0;
  const auto keep_axes_until = [&](std::size_t end) {
    for (; axis < end; ++axis) append_axis(view, extents[axis], strides[axis]);
  };
  for (const Index& index : indices) {
    switch (index.kind()) {
      case Index::Kind::integer: {
        const std::int64_t position = index.position();
        if (position < -extents[axis] || position >= extents[axis])
          fail<IndexError>("index: {} is out of range for axis {} of size {}", position, axis, extents[axis]);
        skipped += (position < 0 ? position + extents[axis] : position) * strides[axis];
        ++axis;
        break;
      }
      case Index::Kind::slice:
        skipped += append_slice(view, index.slice(), extents[axis], strides[axis]) * strides[axis];
        ++axis;
        break;
      case Index::Kind::new_axis: append_axis(view, 1, 0); break;
      case Index::Kind::remaining_axes: keep_axes_until(axis + rank - used); break;
    }
  }
  keep_axes_until(rank);
  view.offset += skipped * itemsize(old.dtype);
  // No extent has grown, so only the number of axes can be too large.
  if (view.shape.size() > TRINE_MAX_RANK) checked_bytes(view.shape, 1, "index");
  return view;
}

namespace {

Shape with_extent_worked_out(const Shape& old_shape, const Shape& given, std::int64_t itemsize) {
  Shape shape = given;
  std::int64_t* unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::find(shape.begin(), shape.end(), -1) != shape.end()) {
    fail<ShapeError>("reshape: only one extent of {} can be -1", to_string(given));
  }
  const std::int64_t known = checked_bytes(shape, itemsize, "reshape") / itemsize;
  if (unknown != shape.end() && known > 0) *unknown = element_count(old_shape) / known;
  if (element_count(shape) != element_count(old_shape) || (unknown != shape.end() && known == 0)) {
    fail<ShapeError>("reshape: shape {} cannot become {}", to_string(old_shape), to_string(given));
  }
  return shape;
}

/// From the innermost axis outward, splits each evenly spaced run of the old axes among the new ones.
std::optional<Shape> reshaped_strides(const View& view, const Shape& shape) {
  Shape strides = row_major_strides(shape);
  if (element_count(shape) == 0) return strides;
  std::size_t old_axis = view.shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (run % shape[axis] != 0) {
      --old_axis;
      if (view.shape[old_axis] == 1) continue;
      if (run == 1) stride = view.strides[old_axis];
      if (view.strides[old_axis] != stride * run) return std::nullopt;
      run *= view.shape[old_axis];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return strides;
}

Array complex_part(const Array& x, std::int64_t part) {
  View view = state_of(x);
  view.dtype = component_of(view.dtype);
  view.offset += part * itemsize(view.dtype);
  for (std::int64_t& stride : view.strides) stride *= 2;
  return make_view(x, std::move(view));
}

}  // namespace

Array Array::operator[](std::span<const Index> indices) const {
  return make_view(*this, subscripted(state_of(*this), indices));
}

Array reshape(Array x, const Shape& shape, std::optional<bool> copy) {
  Array source = consume(x);
  Shape new_shape = with_extent_worked_out(source.shape(), shape, itemsize(source.dtype()));
  std::optional<Shape> strides = reshaped_strides(state_of(source), new_shape);
  if (!strides && copy == false) {
    fail<ValueError>("reshape: shape {} with strides {} cannot become {} without a copy",
                     to_string(source.shape()), to_string(source.strides()), to_string(shape));
  }
  if (!strides || copy == true) {
    source = trine::copy(source);
    strides = reshaped_strides(state_of(source), new_shape);
  }
  const View& old = state_of(source);
  return make_view(source,
                   {old.storage, old.offset, std::move(new_shape), std::move(strides).value(), old.dtype});
}

Array ravel(Array x) {
  const bool has_gaps = !same_mapping(x.shape(), x.strides(), row_major_strides(x.shape()));
  return reshape(std::move(x), -1, has_gaps);
}

Array permute_dims(Array x, const Shape& axes) {
  const View& old = state_of(x);
  checked_axes(axes, old.shape.size(), "permute_dims");
  if (axes.size() != old.shape.size()) {
    fail<AxisError>("permute_dims: axes {} do not list all of shape {}", to_string(axes),
                    to_string(old.shape));
  }
  View view = without_axes(old);
  for (const std::int64_t given : axes) {
    const std::size_t axis = checked_axis(given, axes.size(), "permute_dims");
    append_axis(view, old.shape[axis], old.strides[axis]);
  }
  return make_view(consume(x), std::move(view));
}

Array transpose(Array x) {
  View view = state_of(x);
  std::ranges::reverse(view.shape);
  std::ranges::reverse(view.strides);
  return make_view(consume(x), std::move(view));
}

Array broadcast_to(Array x, const Shape& shape) {
  checked_bytes(shape, itemsize(x.dtype()), "broadcast_to");
  View view = broadcast_view(x, shape, "broadcast_to");
  return make_view(consume(x), std::move(view), false);
}

Array real(Array x) { return is_complex(x.dtype()) ? complex_part(consume(x), 0) : consume(x); }

Array imag(Array x) {
  if (is_complex(x.dtype())) return complex_part(consume(x), 1);
  const Array zeros = make_filled(x.shape(), 0, x.dtype(), Access::state(x.device()), "imag");
  return make_view(zeros, state_of(zeros), false);
}

Array copy(Array x) {
  const Array source = consume(x);
  return convert(source, source.dtype(), row_major_order(source.shape().size()), "copy");
}

Array astype(Array x, DType dtype) {
  const Array source = consume(x);
  if (DeferredState* deferred = deferred_of(source)) {
    if (std::optional<Array> cast = deferred->cast(dtype)) return *std::move(cast);
  }
  return convert(source, dtype, order_of(source), "astype");
}

}  // namespace trine
