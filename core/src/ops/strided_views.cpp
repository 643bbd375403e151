// Views with strides or a dtype of the caller's choice, and whether two views meet.
#include <algorithm>
#include <climits>
#include <cstdlib>

#include <trine/arrangement.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/sharing.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "graph/regions.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine {

using namespace detail;

namespace {

bool lies_in_storage(const View& view) {
  const std::int64_t size = itemsize(view.dtype);
  std::int64_t lowest = view.offset;
  std::int64_t highest = view.offset;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    std::int64_t reach = 0;
    std::int64_t& end = view.strides[axis] < 0 ? lowest : highest;
    if (__builtin_mul_overflow((view.shape[axis] - 1) * size, view.strides[axis], &reach) ||
        __builtin_add_overflow(end, reach, &end))
      return false;
  }
  return lowest >= 0 && highest <= view.storage->bytes - size;
}

/// The points of one write run in any order, so a view that fails this test must not be written.
bool has_distinct_elements(const View& view) {
  std::vector<std::pair<std::int64_t, std::int64_t>> steps;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) steps.emplace_back(std::abs(view.strides[axis]), view.shape[axis]);
  }
  std::ranges::sort(steps);
  std::int64_t covered = 0;
  for (const auto& [stride, extent] : steps) {
    if (stride <= covered) return false;
    covered += stride * (extent - 1);
  }
  return true;
}

bool meet(const Array& a, const Array& b, int steps) {
  const View& first = state_of(a);
  const View& second = state_of(b);
  if (a.size() == 0 || b.size() == 0) return false;
  const RuntimeLock lock;
  return may_overlap(first, second, steps);
}

}  // namespace

Array ascontiguousarray(Array x) {
  Array source = atleast_1d(std::move(x));
  return is_row_major(source.shape(), source.strides()) ? source : copy(std::move(source));
}

Array asfortranarray(Array x) { return transpose(ascontiguousarray(transpose(std::move(x)))); }

Array asarray_chkfinite(Array x) {
  if (is_inexact(x.dtype()) && !all(isfinite(x)).item<bool>())
    throw ValueError("asarray_chkfinite: the array has NaN or an infinity");
  return consume(x);
}

Array sliding_window_view(Array x, const Shape& window, const Axes& axes) {
  constexpr const char* operation = "sliding_window_view";
  View view = state_of(x);
  const std::size_t rank = view.shape.size();
  const Shape listed = axes.list().value_or(row_major_order(rank));
  if (listed.size() != window.size())
    fail<ValueError>("{}: window {} does not match axes {}", operation, to_string(window), to_string(listed));
  for (std::size_t i = 0; i < window.size(); ++i) {
    const std::size_t axis = checked_axis(listed[i], rank, operation);
    if (window[i] < 0 || window[i] > view.shape[axis])
      fail<ValueError>("{}: window {} does not fit shape {}", operation, to_string(window),
                       to_string(x.shape()));
    view.shape[axis] -= window[i] - 1;
    view.shape.push_back(window[i]);
    view.strides.push_back(view.strides[axis]);
  }
  checked_bytes(view.shape, itemsize(view.dtype), operation);
  return make_view(consume(x), std::move(view), false);
}

Array as_strided(Array x, const Shape& shape, const Shape& strides, bool writable) {
  if (shape.size() != strides.size())
    fail<ValueError>("as_strided: strides {} do not match shape {}", to_string(strides), to_string(shape));
  const View& old = state_of(x);
  const bool is_empty = checked_bytes(shape, itemsize(old.dtype), "as_strided") == 0;
  View view{old.storage, old.offset, shape, strides, old.dtype};
  // Strides that are never taken escape the check, and could overflow in later arithmetic.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (is_empty || shape[axis] == 1) view.strides[axis] = 0;
  }
  if (!is_empty && !lies_in_storage(view)) {
    fail<ValueError>("as_strided: shape {} with strides of {} elements reaches outside the array's memory",
                     to_string(shape), to_string(strides));
  }
  const bool can_write = writable && (is_empty || has_distinct_elements(view));
  return make_view(consume(x), std::move(view), can_write);
}

Array view_as(Array x, DType dtype) {
  View view = state_of(x);
  const std::int64_t old_size = itemsize(view.dtype);
  const std::int64_t size = itemsize(dtype);
  const auto rescale = [&](std::int64_t& count) {
    if (count * old_size % size != 0)
      fail<ValueError>("view: shape {} with strides {} does not divide into elements of {}",
                       to_string(x.shape()), to_string(x.strides()), name(dtype));
    count = count * old_size / size;
  };
  if (size != old_size) {
    if (view.shape.empty()) throw ValueError("view: a 0-d array cannot change the size of its element");
    const std::size_t last = view.shape.size() - 1;
    if (x.size() > 0 && view.shape[last] > 1 && view.strides[last] != 1)
      throw ValueError("view: to change the size of the elements, the last axis must have no gaps");
    for (std::size_t axis = 0; axis < last; ++axis) {
      if (x.size() == 0 || view.shape[axis] == 1) view.strides[axis] = 0;
      rescale(view.strides[axis]);
    }
    rescale(view.shape[last]);
    view.strides[last] = 1;
  }
  // Through the other view, a bool may come to be any byte, as it may in memory that has once been shared.
  if ((view.dtype == bool_) != (dtype == bool_) && x.size() > 0) share(x);
  if (std::exchange(view.dtype, dtype) != dtype && x.size() > 0) {
    // Pending work gives values of its own dtype, and no bytes.
    RuntimeLock lock;
    evaluate(lock, *view.storage);
    const auto address = reinterpret_cast<std::uintptr_t>(view.storage->address(view.offset));
    if (address % static_cast<std::uintptr_t>(size) != 0)
      fail<ValueError>("view: the first element is not aligned for {}; take a copy first", name(dtype));
  }
  return make_view(consume(x), std::move(view));
}

bool shares_memory(const Array& a, const Array& b) { return meet(a, b, INT_MAX); }
bool may_share_memory(const Array& a, const Array& b) { return meet(a, b, quick_search); }

}  // namespace trine
