// Picking elements by conditions.
#include <trine/creation.hpp>
#include <trine/indexing.hpp>
#include <trine/manipulation.hpp>
#include <trine/sorting.hpp>

#include "ops/axis_views.hpp"
#include "ops/index_ranges.hpp"

namespace trine {

using namespace detail;

namespace {

/// Arrays of one dtype. Plain numbers are weak.
std::vector<Array> promoted(std::vector<Operand> choices, Device device) {
  std::vector<DType> dtypes;
  for (Operand& choice : choices) {
    if (!Access::scalar(choice)) dtypes.push_back(Access::array(choice).dtype());
  }
  DType dtype = dtypes.empty() ? bool_ : common_dtype(dtypes);
  for (const Operand& choice : choices) {
    if (const std::optional<Scalar>& scalar = Access::scalar(choice)) dtype = result_type(dtype, *scalar);
  }
  std::vector<Array> arrays;
  arrays.reserve(choices.size());
  for (Operand& choice : choices) {
    const std::optional<Scalar>& scalar = Access::scalar(choice);
    arrays.push_back(scalar ? full({}, *scalar, dtype, device)
                            : in_dtype(consume(Access::array(choice)), dtype));
  }
  return arrays;
}

}  // namespace

Array flatnonzero(Array x) { return nonzero(ravel(std::move(x)))[0]; }

Array argwhere(Array x) {
  if (x.ndim() == 0) return empty({flatnonzero(x).size(), 0}, int64, x.device());
  return stack(nonzero(std::move(x)), 1);
}

Array compress(Array condition, Array x, std::optional<std::int64_t> axis) {
  require_vector(condition.shape(), "compress");
  const Array source = axis ? consume(x) : ravel(std::move(x));
  const std::size_t picked = checked_axis(axis.value_or(0), source.shape().size(), "compress");
  const std::int64_t extent = source.shape()[picked];
  Array mask = in_dtype(std::move(condition), bool_);
  if (mask.size() > extent) {
    if (any(mask[Slice{extent}]).item<bool>())
      fail<IndexError>("compress: the condition is true beyond axis {} of size {}", picked, extent);
    mask = mask[Slice{0, extent}];
  }
  const Array covered = along(source, picked, Slice{0, mask.size()});
  if (covered.ndim() == 1) return copy_at(covered, {std::move(mask)});
  return take(covered, nonzero(std::move(mask))[0], picked);
}

Array extract(Array condition, Array x) { return compress(ravel(std::move(condition)), std::move(x)); }

Array choose(Array numbers, std::vector<Operand> choices, IndexMode mode) {
  if (choices.empty()) throw ValueError("choose: there must be at least one choice");
  std::vector<Array> arrays = promoted(std::move(choices), numbers.device());
  const Array chosen = within_range(std::move(numbers), std::ssize(arrays), mode, "choose");
  // A single choice is chosen against itself, so that it is broadcast and copied too.
  Array result = arrays[0];
  for (std::int64_t i = arrays.size() > 1 ? 1 : 0; i < std::ssize(arrays); ++i)
    result = where(chosen == i, std::move(arrays[i]), std::move(result));
  return result;
}

Array select(std::vector<Array> conditions, std::vector<Operand> choices, Operand otherwise) {
  if (conditions.empty() || conditions.size() != choices.size()) {
    fail<ValueError>("select: {} conditions and {} choices must be equally many, and at least one",
                     conditions.size(), choices.size());
  }
  choices.push_back(std::move(otherwise));
  std::vector<Array> arrays = promoted(std::move(choices), conditions[0].device());
  Array result = consume(arrays.back());
  for (std::size_t i = conditions.size(); i-- > 0;) {
    if (conditions[i].dtype() != bool_)
      fail<TypeError>("select: condition {} is {}, not bool", i, name(conditions[i].dtype()));
    result = where(std::move(conditions[i]), std::move(arrays[i]), std::move(result));
  }
  return result;
}

bool array_equiv(Array a, Array b) {
  try {
    broadcast_pair(a.shape(), b.shape(), "array_equiv");
  } catch (const ShapeError&) {
    return false;
  }
  return all(consume(a) == consume(b)).item<bool>();
}

Array take(Array x, Array indices, std::optional<std::int64_t> axis, IndexMode mode) {
  const std::int64_t extent = axis ? x.shape()[checked_axis(*axis, x.shape().size(), "take")] : x.size();
  if (mode != IndexMode::raise && extent > 0)
    indices = within_range(std::move(indices), extent, mode, "take");
  return take(std::move(x), std::move(indices), axis);
}

}  // namespace trine
