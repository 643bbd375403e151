#include "base/shapes.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ostream>

#include <trine/program.h>

#include "base/fail.hpp"

namespace trine {

void Shape::spill(std::int64_t value) {
  if (!spilled_ || std::has_single_bit(size_)) spilled_ = copy_with_room(size_ + 1);
  spilled_[size_++] = value;
}

Shape::Spilled Shape::copy_with_room(std::size_t size) const {
  Spilled copy = std::make_unique_for_overwrite<std::int64_t[]>(std::bit_ceil(size));
  std::copy(begin(), end(), copy.get());
  return copy;
}

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape) { return stream << to_string(shape); }

namespace detail {

std::int64_t checked_bytes(const Shape& shape, std::int64_t itemsize, const char* operation) {
  if (shape.size() > TRINE_MAX_RANK) {
    fail<ShapeError>("{}: {} axes are more than the limit of {}", operation, shape.size(),
                     int{TRINE_MAX_RANK});
  }
  // The limit leaves room to round a size up. Empty axes count as 1, since strides must not overflow either.
  constexpr std::int64_t limit = std::int64_t{1} << 62;
  std::int64_t bytes = itemsize;
  bool is_empty = false;
  for (const std::int64_t extent : shape) {
    is_empty = is_empty || extent == 0;
    if (extent < 0) fail<ShapeError>("{}: shape {} has a negative extent", operation, to_string(shape));
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes) || bytes > limit) {
      fail<ShapeError>("{}: the size of shape {} overflows", operation, to_string(shape));
    }
  }
  return is_empty ? 0 : bytes;
}

void require_matrices(const Shape& shape, std::string_view operation) {
  if (shape.size() < 2) fail<ShapeError>("{}: shape {} has fewer than two axes", operation, to_string(shape));
}

void require_vector(const Shape& shape, std::string_view operation) {
  if (shape.size() != 1) fail<ShapeError>("{}: shape {} is not 1-d", operation, to_string(shape));
}

Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t entry : second) first.push_back(entry);
  return first;
}

Shape leading(const Shape& list, std::size_t dropped) {
  Shape result;
  for (std::size_t i = 0; i + dropped < list.size(); ++i) result.push_back(list[i]);
  return result;
}

Shape broadcast_pair(const Shape& a, const Shape& b, std::string_view operation) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t added = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[added + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      fail<ShapeError>("{}: shapes {} and {} do not broadcast", operation, to_string(a), to_string(b));
    }
  }
  return result;
}

Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target,
                        std::string_view operation) {
  Shape result = Shape::filled(target.size(), 0);
  bool possible = shape.size() <= target.size();
  for (std::size_t axis = 0; possible && axis < shape.size(); ++axis) {
    const std::size_t place = target.size() - shape.size() + axis;
    possible = shape[axis] == 1 || shape[axis] == target[place];
    if (shape[axis] != 1) result[place] = strides[axis];
  }
  if (!possible) {
    fail<ShapeError>("{}: shape {} does not broadcast to {}", operation, to_string(shape), to_string(target));
  }
  return result;
}

std::size_t checked_axis(std::int64_t axis, std::size_t rank, std::string_view operation) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail<AxisError>("{}: axis {} is out of range for a {}-d array", operation, axis, rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

AxisSet checked_axes(const Shape& axes, std::size_t rank, std::string_view operation) {
  AxisSet set = 0;
  for (const std::int64_t given : axes) {
    const std::size_t axis = checked_axis(given, rank, operation);
    if (contains(set, axis))
      fail<AxisError>("{}: axis {} is repeated in {}", operation, axis, to_string(axes));
    set |= AxisSet{1} << axis;
  }
  return set;
}

Shape reduced_list(const Shape& list, AxisSet reduced, bool keepdims) {
  Shape result;
  for (std::size_t axis = 0; axis < list.size(); ++axis) {
    if (keepdims || !contains(reduced, axis)) result.push_back(contains(reduced, axis) ? 1 : list[axis]);
  }
  return result;
}

Shape row_major_order(std::size_t rank) {
  Shape order = Shape::filled(rank, 0);
  std::int64_t axis = 0;
  for (std::int64_t& entry : order) entry = axis++;
  return order;
}

Shape column_major_order(std::size_t rank) {
  Shape order = row_major_order(rank);
  std::reverse(order.begin(), order.end());
  return order;
}

Shape memory_order(const Shape& shape, const Shape& strides) {
  const auto distance = [&](std::size_t axis) {
    return strides[axis] == 0 ? INT64_MAX : std::abs(strides[axis]);
  };
  Shape order = row_major_order(shape.size());
  Shape moving;
  bool descends = true;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= 1) continue;
    descends = descends && (moving.empty() || distance(moving[moving.size() - 1]) >= distance(axis));
    moving.push_back(static_cast<std::int64_t>(axis));
  }
  if (descends) return order;
  std::sort(moving.begin(), moving.end(), [&](std::int64_t a, std::int64_t b) {
    return distance(a) != distance(b) ? distance(a) > distance(b) : a < b;
  });
  const std::int64_t* next = moving.begin();
  for (std::size_t place = 0; place < shape.size(); ++place) {
    if (shape[place] > 1) order[place] = *next++;
  }
  return order;
}

Shape dense_strides(const Shape& shape, const Shape& order, AxisSet skipped) {
  Shape strides = Shape::filled(shape.size(), 0);
  std::int64_t stride = 1;
  for (std::size_t place = order.size(); place-- > 0;) {
    const auto axis = static_cast<std::size_t>(order[place]);
    if (contains(skipped, axis)) continue;
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Reach reach_of(const Shape& shape, const Shape& strides) {
  Reach reach;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? reach.lowest : reach.highest) += (shape[axis] - 1) * strides[axis];
  }
  return reach;
}

}  // namespace detail
}  // namespace trine
