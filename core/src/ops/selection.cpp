#include "ops/selection.hpp"

#include <algorithm>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>

#include "array/launch.hpp"
#include "base/fail.hpp"
#include "ops/masks.hpp"
#include "ops/offsets.hpp"

namespace trine::detail {
namespace {

template <class IndexType>
void raise_out_of_range(const FaultSite& site, std::uint64_t value) {
  fail<IndexError>("{}: index {} is out of range for axis {} of size {}", site.operation,
                   static_cast<IndexType>(value), site.axis, site.extent);
}

/// The inputs are the index, the extent and, unless it is 1, the stride.
ir::Value lower_offsets(const Call& call) {
  const ir::Expr index =
      call.builder.emit(TRINE_OP_check_index, TRINE_TYPE_i64, call[0].re.id, call[1].re.id, call.site);
  return call.inputs.size() > 2 ? index * call[2].re : index;
}

/// `list` with `inserted` put in before its entry at `place`.
Shape spliced(const Shape& list, std::size_t place, const Shape& inserted) {
  Shape result;
  for (std::size_t i = 0; i < list.size() + inserted.size(); ++i) {
    result.push_back(i < place
                         ? list[i]
                         : (i < place + inserted.size() ? inserted[i - place] : list[i - inserted.size()]));
  }
  return result;
}

bool is(const Selector& selector, Index::Kind kind) {
  return Access::index(selector) && Access::index(selector)->kind() == kind;
}

/// Beside arrays, NumPy counts integers as arrays too.
bool is_advanced(const Selector& selector) {
  return !Access::index(selector) || is(selector, Index::Kind::integer);
}

std::size_t axes_used_by(Selector& selector) {
  if (Access::index(selector))
    return is(selector, Index::Kind::integer) || is(selector, Index::Kind::slice) ? 1 : 0;
  const Array& array = Access::array(selector);
  return array.dtype() == bool_ ? array.shape().size() : 1;
}

/// The `count` entries from `first` on.
Shape part_of(const Shape& list, std::size_t first, std::size_t count) {
  Shape part;
  for (std::size_t i = first; i < first + count; ++i) part.push_back(list[i]);
  return part;
}

}  // namespace

Array checked_offsets(const Array& indices, std::size_t axis, std::int64_t extent, std::int64_t stride,
                      const char* operation) {
  const View& index = state_of(indices);
  if (!is_integer(index.dtype))
    fail<TypeError>("{}: indices must be integers, not {}", operation, name(index.dtype));
  if (extent == 0 && indices.size() > 0)
    fail<IndexError>("{}: axis {} has size 0, so no index is in range", operation, axis);
  const bool is_unsigned = index.dtype == uint64;
  Node node(operation, lower_offsets, int64, {index.shape, order_of(indices)});
  node.site = {is_unsigned ? raise_out_of_range<std::uint64_t> : raise_out_of_range<std::int64_t>, operation,
               static_cast<std::int64_t>(axis), extent};
  node.inputs = {read_input(index, index.strides, is_unsigned ? uint64 : int64),
                 Input::scalar(extent, int64, operation)};
  if (stride != 1) node.inputs.push_back(Input::scalar(stride, int64, operation));
  return make_pending(std::move(node), index.storage->device);
}

bool is_whole_mask(std::vector<Selector>& subscript, const Array& x) {
  if (subscript.size() != 1 || Access::index(subscript[0])) return false;
  return Access::array(subscript[0]).dtype() == bool_ && Access::array(subscript[0]).shape() == x.shape();
}

void check_now(const Array& offsets) {
  // Any job raises the failures of its arrays.
  const ArrayUse use{offsets, false};
  run_job(Access::state(offsets.device()), {&use, 1}, "index check",
          {[](const Job::Arguments& /*given*/) {}});
}

Selection::Selection(const Array& x, std::vector<Selector> subscript, const char* operation)
    : operation_(operation) {
  base_ = x[split(x, subscript)];
  const auto first = std::find_if(subscript.begin(), subscript.end(), is_advanced);
  const bool together =
      std::none_of(std::find_if_not(first, subscript.end(), is_advanced), subscript.end(), is_advanced);
  place_ = together && !indexed_.empty() ? indexed_[0].axis : 0;
  for (const Indexed& entry : indexed_) {
    try {
      picks_ = broadcast_pair(picks_, entry.indices.shape(), operation);
    } catch (const ShapeError& mismatch) {
      throw IndexError(mismatch.what());
    }
    for (std::size_t i = 0; i < entry.rank; ++i) indexed_axes_ |= AxisSet{1} << (entry.axis + i);
  }
  origins_ = state_of(base_);
  origins_.shape = spliced(reduced_list(origins_.shape, indexed_axes_, false), place_, picks_);
  origins_.strides =
      spliced(reduced_list(origins_.strides, indexed_axes_, false), place_, Shape::filled(picks_.size(), 0));
  checked_bytes(origins_.shape, itemsize(origins_.dtype), operation);
}

/// Notes the arrays, and returns the subscript with whole slices in their places.
std::vector<Index> Selection::split(const Array& x, std::vector<Selector>& subscript) {
  std::size_t used = 0;
  for (Selector& selector : subscript) used += axes_used_by(selector);
  if (used > x.shape().size())
    fail<IndexError>("{}: {} indices are too many for shape {}", operation_, used, to_string(x.shape()));
  if (std::count_if(subscript.begin(), subscript.end(),
                    [](const Selector& entry) { return is(entry, Index::Kind::remaining_axes); }) > 1) {
    fail<IndexError>("{}: there can be only one ellipsis", operation_);
  }
  std::vector<Index> basic;
  std::size_t given_axis = 0;
  std::size_t axis = 0;
  for (Selector& selector : subscript) {
    const std::size_t covered =
        is(selector, Index::Kind::remaining_axes) ? x.shape().size() - used : axes_used_by(selector);
    if (const std::optional<Index>& index = Access::index(selector)) {
      basic.push_back(*index);
    } else {
      Array array = consume(Access::array(selector));
      require_same_device(x, array, operation_);
      basic.insert(basic.end(), std::max<std::size_t>(covered, 1), covered == 0 ? newaxis : Index(Slice{}));
      if (array.dtype() == bool_) {
        add_mask(x, array, given_axis, axis);
      } else {
        indexed_.push_back({std::move(array), axis, given_axis});
        may_repeat_ = true;
      }
    }
    given_axis += covered;
    if (!is(selector, Index::Kind::integer))
      axis += is(selector, Index::Kind::remaining_axes) ? covered : std::max<std::size_t>(covered, 1);
  }
  return basic;
}

void Selection::add_mask(const Array& x, const Array& mask, std::size_t given_axis, std::size_t axis) {
  const auto matches = [](std::int64_t of_mask, std::int64_t of_array) {
    return of_mask == of_array || of_mask == 0;
  };
  if (!std::equal(mask.shape().begin(), mask.shape().end(), x.shape().begin() + given_axis, matches)) {
    fail<IndexError>("{}: a mask of shape {} does not match shape {} from axis {}", operation_,
                     to_string(mask.shape()), to_string(x.shape()), given_axis);
  }
  // A mask without axes picks from a new axis of extent 1.
  const std::size_t rank = std::max<std::size_t>(mask.shape().size(), 1);
  indexed_.push_back({positions_of(mask, facts_of(mask)), axis, given_axis, rank, true});
}

Array Selection::sum_of_offsets(const Shape& strides) const {
  if (indexed_.empty()) return zeros({}, int64, base_.device());
  Array total;
  for (const Indexed& entry : indexed_) {
    Array term = entry.from_mask ? offsets_at(entry.indices, part_of(base_.shape(), entry.axis, entry.rank),
                                              part_of(strides, entry.axis, entry.rank))
                                 : checked_offsets(entry.indices, entry.given_axis, base_.shape()[entry.axis],
                                                   strides[entry.axis], operation_);
    total = &entry == indexed_.data() ? std::move(term) : total + std::move(term);
  }
  return total;
}

Array Selection::offsets() const {
  if (!offsets_) offsets_ = sum_of_offsets(base_.strides());
  return *offsets_;
}

Array Selection::slots() const {
  const Shape dense = dense_strides(base_.shape(), row_major_order(base_.shape().size()), ~indexed_axes_);
  return dense == base_.strides() ? offsets() : sum_of_offsets(dense);
}

std::int64_t Selection::slot_count() const {
  return element_count(reduced_list(base_.shape(), ~indexed_axes_, false));
}

View Selection::spread(const Array& over_picks) const {
  View view = state_of(over_picks);
  view.shape = origins_.shape;
  view.strides = spliced(Shape::filled(view.shape.size() - picks_.size(), 0), place_, view.strides);
  return view;
}

}  // namespace trine::detail
