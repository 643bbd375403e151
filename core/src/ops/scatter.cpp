#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sorting.hpp>

#include "base/fail.hpp"
#include "graph/eager.hpp"
#include "graph/evaluate.hpp"
#include "graph/loans.hpp"
#include "graph/regions.hpp"
#include "ops/assign.hpp"
#include "ops/axis_views.hpp"
#include "ops/masked_values.hpp"
#include "ops/offsets.hpp"
#include "ops/selection.hpp"

namespace trine {

using namespace detail;

namespace {

/// Whether a table of bytes shows that no two picks meet, which costs far less than to find the last of each.
bool are_distinct(const Array& slots, std::int64_t slot_count, const char* operation) {
  constexpr std::int64_t least_picks = 1 << 16;
  // The answer would differ between the replays of a recording.
  if (slots.size() < least_picks || slots.size() > slot_count || slot_count / 32 > slots.size() ||
      recording::is_on())
    return false;
  const Array picked = zeros(slot_count, bool_, slots.device());
  scatter_at(picked, slots, ones({}, bool_, slots.device()), TRINE_UPDATE_STORE, operation);
  return count_nonzero(picked).item<std::int64_t>() == slots.size();
}

/// For each pick, the number of the last pick of the same element.
Array last_picks(const Selection& selection, const Array& slots, const char* operation) {
  if (selection.slot_count() / 8 > slots.size()) {
    // A table of all the elements would be far larger than the picks.
    const Array order = argsort(ravel(slots));
    return gather_at(order, searchsorted(gather_at(ravel(slots), order, operation), slots, Side::right) - 1,
                     operation);
  }
  // A narrow table stays in the cache for longer.
  const DType numbers = slots.size() <= INT32_MAX ? int32 : int64;
  const Array table = zeros(selection.slot_count(), numbers, slots.device());
  scatter_at(table, slots, reshape(arange(slots.size(), numbers, slots.device()), slots.shape()),
             TRINE_UPDATE_MAXIMUM, operation);
  return gather_at(table, slots, operation);
}

/// Gives every pick of an element the value of the last such pick. Then the order of the writes cannot
/// matter.
Array last_values(const Selection& selection, const Array& values, const char* operation) {
  const Shape& shape = selection.origins().shape;
  const View spread = broadcast_view(values, shape, operation);
  const auto first = static_cast<std::ptrdiff_t>(selection.place());
  const auto end = first + std::ssize(selection.picks());
  Shape merged;
  bool varies = false;
  for (std::ptrdiff_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_pick = axis >= first && axis < end;
    varies = varies || (is_pick && shape[axis] > 1 && spread.strides[axis] != 0);
    if (!is_pick || axis == first) merged.push_back(is_pick ? element_count(selection.picks()) : shape[axis]);
  }
  if (!varies || element_count(shape) == 0) return values;

  const Array slots = selection.slots();
  if (are_distinct(slots, selection.slot_count(), operation)) return values;
  const Array all = reshape(broadcast_to(values, shape), merged);
  Array last = last_picks(selection, slots, operation);
  return all.ndim() == 1 ? gather_at(all, std::move(last), operation) : take(all, std::move(last), first);
}

/// Returns false, and stores nothing, if this is not work for one thread of the host.
bool store_in_order(const Selection& selection, const Array& values, const char* operation) {
  const View& origins = selection.origins();
  Storage& target = *origins.storage;
  if (!is_short_scatter(target.device, element_count(origins.shape)) || may_fail(*state_of(values).storage))
    return false;
  const Array offsets = selection.offsets();
  eval(offsets, values);
  if (may_fail(*state_of(offsets).storage)) check_now(offsets);
  const Input source = broadcast_input(values, origins.shape, origins.dtype, operation);
  const View picks = selection.spread(offsets);
  RuntimeLock lock;
  if (may_share_memory(target, *source.storage) || may_share_memory(target, *picks.storage)) return false;
  Loan::before_write(lock, target);
  return scatter_in_order(origins, source, picks);
}

/// Stores to each picked element the value at its own place. This needs no positions, and so no wait for
/// their number.
void store_where(const Array& x, Array mask, Operand values, const char* operation) {
  require_same_device(x, mask, operation);
  const View& target = state_of(x);
  if (may_overlap(whole_of(*target.storage), state_of(mask))) mask = astype(std::move(mask), bool_);
  overwrite(target, values_for(x, target.shape, values, operation), operation,
            Scatter{TRINE_UPDATE_STORE, state_of(mask)});
}

}  // namespace

void detail::scatter(const Selection& selection, trine_update kind, Array values, const char* operation) {
  // Stored offsets carry their errors, which are then raised before anything is written.
  const Array offsets = selection.offsets();
  eval(offsets);
  if (element_count(selection.origins().shape) == 0) check_now(offsets);
  overwrite(selection.origins(), std::move(values), operation, Scatter{kind, selection.spread(offsets)});
}

void copyto(Array destination, Array result, Array mask) {
  constexpr const char* operation = "copyto";
  const Array target = consume(destination);
  require_writable(target, operation);
  require_same_kind(target, result.dtype(), operation);
  store_where(target, mask_over(target, std::move(mask), operation), std::move(result), operation);
}

void assign_at(Array x, std::vector<Selector> subscript, Operand values) {
  assign_selected(consume(x), std::move(subscript), std::move(values), "assign_at");
}

void detail::assign_selected(Array x, std::vector<Selector> subscript, Operand values,
                             const char* operation) {
  require_writable(x, operation);
  if (is_whole_mask(subscript, x)) {
    Array& mask = Access::array(subscript[0]);
    if (Access::scalar(values) || Access::array(values).ndim() == 0 ||
        expand_over(mask, Access::array(values)))
      return store_where(x, consume(mask), std::move(values), operation);
  }
  const Selection selection(consume(x), std::move(subscript), operation);
  Array source = values_for(selection.base(), selection.origins().shape, values, operation);
  if (store_in_order(selection, source, operation)) return;
  if (selection.may_repeat()) source = last_values(selection, source, operation);
  scatter(selection, TRINE_UPDATE_STORE, std::move(source), operation);
}

void add_at(Array x, std::vector<Selector> subscript, Operand values) {
  constexpr const char* operation = "add_at";
  require_writable(x, operation);
  const std::optional<Scalar>& scalar = Access::scalar(values);
  require_same_kind(x, scalar ? result_type(x.dtype(), *scalar) : Access::array(values).dtype(), operation);
  if (x.dtype() == float16) throw TypeError("add_at: not defined for float16; add in float32");
  const trine_update kind = x.dtype() == bool_ ? TRINE_UPDATE_MAXIMUM : TRINE_UPDATE_ADD;
  const Selection selection(consume(x), std::move(subscript), operation);
  scatter(selection, kind, values_for(selection.base(), selection.origins().shape, values, operation),
          operation);
}

}  // namespace trine
