// Copies of arrays with parts added or left out.
#include <algorithm>
#include <span>

#include <trine/arrangement.hpp>
#include <trine/creation.hpp>
#include <trine/manipulation.hpp>
#include <trine/sorting.hpp>

#include "array/orders.hpp"
#include "ops/assign.hpp"
#include "ops/axis_views.hpp"
#include "ops/index_ranges.hpp"

namespace trine {

using namespace detail;

namespace {

Array with_rank(Array x, std::int64_t rank) {
  while (x.ndim() < rank) x = x[newaxis];
  return x;
}

/// The array that is edited, and the axis along which.
struct Edited {
  Edited(Array x, std::optional<std::int64_t> given, const char* operation)
      : array(given ? std::move(x) : ravel(std::move(x))),
        axis(checked_axis(given.value_or(0), array.shape().size(), operation)),
        extent(array.shape()[axis]) {}

  Shape shape_with(std::int64_t length) const {
    Shape shape = array.shape();
    shape[axis] = length;
    return shape;
  }
  std::vector<Selector> at(Array positions) const {
    std::vector<Selector> subscript(axis, Slice{});
    subscript.emplace_back(std::move(positions));
    return subscript;
  }
  Array part(Slice slice) const { return along(array, axis, slice); }

  Array array;
  std::size_t axis;
  std::int64_t extent;
};

/// With `leading`, the first axis of the values counts what is inserted, and otherwise the edited axis does.
Array insert_run(const Edited& x, std::int64_t position, Operand values, bool leading) {
  if (position < -x.extent || position > x.extent)
    fail<IndexError>("insert: index {} is out of range for axis {} of size {}", position, x.axis, x.extent);
  const Shape own = Access::scalar(values) ? Shape() : Access::array(values).shape();
  Array added = with_rank(values_for(x.array, own, values, "insert"), x.array.ndim());
  if (leading) added = moveaxis(std::move(added), 0, x.axis);
  const Shape shape = x.shape_with(added.shape()[x.axis]);
  Operand run = std::move(added);
  return concat({x.part({0, position}), broadcast_to(values_for(x.array, shape, run, "insert"), shape),
                 x.part({position})},
                x.axis);
}

Array kept_by(const Edited& x, Array mask) { return row_major(copy_at(x.array, x.at(std::move(mask)))); }

/// Part of the result of `block`, and the number of lists that are around each of its arrays.
struct Assembled {
  Array array;
  std::int64_t depth;
};

Assembled assembled_from(std::span<const Assembled> items) {
  const std::int64_t depth = items[0].depth + 1;
  std::int64_t rank = depth;
  for (const Assembled& item : items) {
    if (item.depth != items[0].depth) throw ValueError("block: the lists differ in depth");
    rank = std::max(rank, item.array.ndim());
  }
  std::vector<Array> pieces;
  pieces.reserve(items.size());
  for (const Assembled& item : items) pieces.push_back(with_rank(item.array, rank));
  return {concat(std::move(pieces), -depth), depth};
}

}  // namespace

Array append(Array x, Array values, std::optional<std::int64_t> axis) {
  return concat({consume(x), consume(values)}, axis);
}

Array dstack(std::vector<Array> arrays) {
  for (Array& array : arrays) array = atleast_3d(std::move(array));
  return concat(std::move(arrays), 2);
}

Blocks::Blocks(const std::vector<Blocks>& list) {
  for (const Blocks& item : list) {
    arrays.insert(arrays.end(), item.arrays.begin(), item.arrays.end());
    lengths.insert(lengths.end(), item.lengths.begin(), item.lengths.end());
    if (item.lengths.empty()) lengths.push_back(0);
  }
  lengths.push_back(std::ssize(list));
}

Array block(const Blocks& blocks) {
  constexpr const char* malformed = "block: a list is empty, or lacks some of its items";
  std::vector<Assembled> waiting;
  auto next = blocks.arrays.begin();
  for (const std::int64_t length : blocks.lengths) {
    if (length < 0 && next != blocks.arrays.end()) {
      waiting.push_back({*next++, 0});
      continue;
    }
    if (length <= 0 || length > std::ssize(waiting)) throw ValueError(malformed);
    const auto first = waiting.end() - length;
    *first = assembled_from({first, waiting.end()});
    waiting.erase(first + 1, waiting.end());
  }
  if (waiting.size() != 1) throw ValueError(malformed);
  return waiting[0].depth == 0 ? copy(waiting[0].array) : waiting[0].array;
}

Array insert(Array x, std::int64_t position, Operand values, std::optional<std::int64_t> axis) {
  return insert_run({std::move(x), axis, "insert"}, position, std::move(values), true);
}

Array insert(Array x, Array positions, Operand values, std::optional<std::int64_t> axis) {
  const Edited old(std::move(x), axis, "insert");
  require_same_device(old.array, positions, "insert");
  require_integers(positions, "insert");
  if (positions.ndim() != 0 || positions.dtype() == bool_) require_vector(positions.shape(), "insert");
  const Array given = positions.dtype() == bool_ ? nonzero(consume(positions))[0] : consume(positions);
  const std::int64_t count = given.size();
  if (count == 1) return insert_run(old, given.item<std::int64_t>(), std::move(values), given.ndim() == 0);
  const Array wide = in_dtype(given, int64);
  if (!all_between(wide, -old.extent, old.extent))
    fail<IndexError>("insert: an index is out of range for axis {} of size {}", old.axis, old.extent);
  const Array before = where(wide < 0, wide + old.extent, wide);
  // Each new element moves up by the number of those that come before it.
  const Array targets = before + argsort(argsort(before));
  const Array is_old = ones(old.extent + count, bool_, given.device());
  assign_at(is_old, {targets}, false);
  Array result = empty(old.shape_with(old.extent + count), old.array.dtype(), given.device());
  assign_at(result, old.at(targets), std::move(values));
  assign_at(result, old.at(is_old), old.array);
  return result;
}

Array delete_(Array x, Index positions, std::optional<std::int64_t> axis) {
  const Edited old(std::move(x), axis, "delete");
  if (positions.kind() == Index::Kind::integer) {
    const std::int64_t given = positions.position();
    if (given < -old.extent || given >= old.extent)
      fail<IndexError>("delete: index {} is out of range for axis {} of size {}", given, old.axis,
                       old.extent);
    positions = Slice{given, given == -1 ? old.extent : given + 1};
  }
  if (positions.kind() != Index::Kind::slice) throw IndexError("delete: give an integer or a slice");
  if (const Slice& run = positions.slice(); run.step == 1) {
    const Array head = old.part({0, run.start.value_or(0)});
    return concat({head, old.part({head.shape()[old.axis] + old.part(run).shape()[old.axis]})}, old.axis);
  }
  const Array kept = ones(old.extent, bool_, old.array.device());
  kept[positions] = false;
  return kept_by(old, kept);
}

Array delete_(Array x, Array positions, std::optional<std::int64_t> axis) {
  const Edited old(std::move(x), axis, "delete");
  if (positions.dtype() == bool_) {
    if (positions.shape() != Shape(old.extent)) {
      fail<ShapeError>("delete: a mask of shape {} does not fit an axis of size {}",
                       to_string(positions.shape()), old.extent);
    }
    return kept_by(old, !consume(positions));
  }
  const Array kept = ones(old.extent, bool_, old.array.device());
  assign_at(kept, {consume(positions)}, false);
  return kept_by(old, kept);
}

Array resize(Array x, const Shape& shape) {
  const Array flat = ravel(std::move(x));
  const std::int64_t count = checked_bytes(shape, 1, "resize");
  if (flat.size() == 0 || count == 0) return zeros(shape, flat.dtype(), flat.device());
  const Array whole = tile(flat[Slice{0, count}], (count - 1) / flat.size() + 1);
  return reshape(whole[Slice{0, count}], shape);
}

}  // namespace trine
