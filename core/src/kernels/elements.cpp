// Finding and reading the elements of a kernel's arrays, whether they are arguments or locals.
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "kernels/locals.hpp"
#include "kernels/provenance.hpp"
#include "kernels/record.hpp"

namespace trine::detail::record {

using ir::Expr;

namespace {

template <class Integer>
[[noreturn]] void raise_out_of_range(const FaultSite& site, std::uint64_t value) {
  const auto index = static_cast<Integer>(value);
  const bool would_wrap = std::cmp_less(index, 0) && std::cmp_greater_equal(index, -site.extent);
  fail<IndexError>("{}: index {} is out of range for axis {} of {}, which has size {}{}{}",
                   site.context->function, index, site.axis, site.context->subject, site.extent,
                   site.context->place,
                   would_wrap ? "; only a constant counts from the end, so use % to wrap around" : "");
}

Symbol table_of(const Tracer& tracer, Value array) {
  Symbol table = tracer.entry(array);
  if (!table.is_array()) throw TypeError("a number has no elements and no shape");
  return table;
}

std::string name_of(const Tracer& tracer, const Symbol& array) {
  if (array.kind == Symbol::Kind::table) return tracer.tables.at(array.place).name;
  return tracer.locals[array.place].is_constant ? "a table of constants" : "a local array";
}

std::size_t whole_rank(const Tracer& tracer, const Symbol& array) {
  return array.kind == Symbol::Kind::table ? tracer.tables.at(array.place).form.rank
                                           : tracer.locals[array.place].shape.size();
}

/// Null for an argument, whose extents are known only to each call.
const Shape* constant_shape(const Tracer& tracer, const Symbol& array) {
  if (array.kind == Symbol::Kind::local) return &tracer.locals[array.place].shape;
  const std::optional<Shape>& shared = tracer.tables.at(array.place).shared_shape;
  return shared ? &*shared : nullptr;
}

/// Whether every point that comes here has passed this check. If not, it notes that they are about to.
bool was_checked(Tracer& tracer, Tracer::Table& table, std::size_t axis, Expr index) {
  const auto [check, is_new] =
      table.checked.try_emplace({axis, tracer.numbering.number(index)}, tracer.flow.region());
  if (!is_new && tracer.flow.is_open(check->second)) return true;
  check->second = tracer.flow.region();
  return false;
}

/// In the type of the table's strides.
Expr checked_index(Tracer& tracer, const Symbol& array, std::size_t axis, const Symbol& given) {
  const Shape* shape = constant_shape(tracer, array);
  const bool is_argument = shape == nullptr;
  const std::int64_t own_extent = is_argument ? 0 : (*shape)[axis];
  const Expr extent = is_argument ? tracer.tables[array.place].extents[axis]
                                  : tracer.builder.constant(TRINE_TYPE_i32, static_cast<double>(own_extent));
  const Expr written = tracer.integer(given, "an index");
  const bool from_end = given.constant && exact(*given.constant) < 0;
  Expr index = from_end ? written + cast(extent, TRINE_TYPE_i64) : written;
  if (extent.type == TRINE_TYPE_i32) index = tracer.builder.narrow_index(index).value_or(index);
  if (tracer.description.options.checks &&
      !tracer.builder.range_of(index).within({0, tracer.builder.range_of(extent).low - 1}) &&
      !(array.kind == Symbol::Kind::table && was_checked(tracer, tracer.tables[array.place], axis, index))) {
    // Read as unsigned, a negative index is past any extent.
    const trine_type type = index.type == TRINE_TYPE_i32 ? TRINE_TYPE_u32 : TRINE_TYPE_u64;
    const FaultSite site{
        written.type == TRINE_TYPE_u64 ? raise_out_of_range<std::uint64_t> : raise_out_of_range<std::int64_t>,
        "", static_cast<std::int64_t>(axis), own_extent};
    const Expr inside = cast(index, type) < cast(extent, type);
    tracer.check(inside, written,
                 tracer.add_site(site, name_of(tracer, array),
                                 is_argument ? std::optional(array.place) : std::nullopt));
    // A vectorized function goes on after a failed check.
    if (tracer.call.rank == 0) index = select(inside, index, 0);
  }
  return cast(index, extent.type);
}

void gather_into(Tracer& tracer, Symbol& element) {
  element.value = ir::gather(tracer.tables[element.place].operand, element.type.dtype, element.offset);
  tracer.note_access(element.value);
  note_read(tracer, element);
}

Value cell(Tracer& tracer, Symbol array, std::span<const Value> indices) {
  Expr offset = tracer.builder.constant(TRINE_TYPE_i32, 0);
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const Expr index = checked_index(tracer, array, axis, tracer.number(indices[axis]));
    offset = axis == 0 ? index : offset * static_cast<double>(tracer.locals[array.place].shape[axis]) + index;
  }
  array.kind = Symbol::Kind::cell;
  array.offset = offset;
  array.value = read_cell(tracer, array);
  return tracer.add(array);
}

}  // namespace

std::optional<std::int64_t> rank_of(Tracer& tracer, Value value) {
  const Symbol found = tracer.entry(value);
  if (!found.is_array()) return std::nullopt;
  return static_cast<std::int64_t>(whole_rank(tracer, found) - found.leading.size());
}

Value extent(Tracer& tracer, Value array, std::int64_t axis) {
  const Symbol found = table_of(tracer, array);
  const std::size_t own =
      found.leading.size() + checked_axis(axis, whole_rank(tracer, found) - found.leading.size(), "shape");
  if (const Shape* shape = constant_shape(tracer, found)) return whole_number(tracer, (*shape)[own]);
  Symbol result{
      Symbol::Kind::number, {int64, true}, cast(tracer.tables[found.place].extents[own], TRINE_TYPE_i64)};
  result.extent_of = {found.place, own};
  return tracer.add(result);
}

std::int64_t fixed(Tracer& tracer, Value integer) {
  const Symbol given = tracer.number(integer);
  if (given.constant && given.type.dtype == int64) {
    tracer.pin(given);
    return static_cast<std::int64_t>(exact(*given.constant));
  }
  if (!given.extent_of) {
    throw TypeError(
        "the size of a local array or a group must be a constant, a global or the extent of an array; it "
        "cannot be computed from an argument");
  }
  const auto [argument, axis] = *given.extent_of;
  const std::int64_t extent = Access::array(tracer.arguments[argument].value).shape()[axis];
  const Expr held = tracer.tables[argument].extents[axis];
  if (!tracer.builder.range_of(held).within({extent, extent})) {
    tracer.builder.assume(held, {extent, extent});
    tracer.trace->fixed_extents.push_back({argument, axis, extent});
  }
  return extent;
}

Value element(Tracer& tracer, Value array, std::span<const Value> last_indices) {
  Symbol result = table_of(tracer, array);
  std::vector<Value> indices = std::exchange(result.leading, {});
  for (const Value index : last_indices) indices.push_back(read(tracer, index));
  const std::size_t rank = whole_rank(tracer, result);
  if (indices.size() > rank)
    fail<IndexError>("{} has {} axes, but is given {} indices", name_of(tracer, result), rank,
                     indices.size());
  if (indices.size() < rank) {
    for (std::size_t axis = indices.size() - last_indices.size(); axis < indices.size(); ++axis)
      checked_index(tracer, result, axis, tracer.number(indices[axis]));
    result.leading = std::move(indices);
    return tracer.add(result);
  }
  if (result.kind == Symbol::Kind::local) return cell(tracer, result, indices);
  const Tracer::Table& table = tracer.tables[result.place];
  result.owners.resize(tracer.coordinates.size());
  result.lane_owners.resize(tracer.flow.in_lanes() ? tracer.lanes.shape.size() : 0);
  std::optional<Expr> sum;
  std::int64_t constant_part = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const Symbol given = tracer.number(indices[axis]);
    std::optional<Expr> term = checked_index(tracer, result, axis, given);
    if (axis == table.form.unit_axis) {
      std::tie(term, constant_part) = tracer.builder.split_constant(*term);
    } else {
      term = *term * table.strides[axis];
    }
    if (term) sum = sum ? *sum + *term : *term;
    if (given.constant) continue;
    const std::pair owner(axis, tracer.numbering.number(given.value.re));
    if (const std::optional<std::size_t> own = tracer.numbering.axis(given.value.re))
      result.owners[*own] = owner;
    // A stale pass may use a lane's index after its loop.
    if (const std::optional<std::size_t> own = tracer.numbering.lane_axis(given.value.re);
        own && *own < result.lane_owners.size())
      result.lane_owners[*own] = owner;
  }
  result.kind = Symbol::Kind::element;
  result.offset =
      tracer.builder.widened_offset(sum ? *sum : tracer.builder.constant(TRINE_TYPE_i32, 0), constant_part);
  gather_into(tracer, result);
  return tracer.add(result);
}

Value reread(Tracer& tracer, Value element) {
  Symbol now = tracer.entry(element);
  if ((now.kind == Symbol::Kind::local || now.kind == Symbol::Kind::cell) &&
      tracer.locals[now.place].is_replaced) {
    throw TypeError(
        "a reference to part of a small array is used after the whole was assigned; make the array with "
        "trine::var");
  }
  if (now.is_array()) return element;
  if (now.kind == Symbol::Kind::cell) {
    now.value = read_cell(tracer, now);
    return tracer.add(now);
  }
  now = tracer.element(element);
  const Expr before = now.value.re;
  gather_into(tracer, now);
  return tracer.numbering.number(now.value.re) == tracer.numbering.number(before) ? element : tracer.add(now);
}

}  // namespace trine::detail::record
