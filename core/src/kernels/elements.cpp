// Reading and writing a kernel's arrays.
#include <algorithm>

#include "base/fail.hpp"
#include "kernels/tracer.hpp"

namespace trine::tracing {

using namespace detail;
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

Entry table_of(const Tracer& tracer, Value array) {
  Entry table = tracer.entry(array);
  if (table.kind != Entry::Kind::table) throw TypeError("a number has no elements and no shape");
  return table;
}

Entry element_of(const Tracer& tracer, Value element) {
  Entry found = tracer.entry(element);
  if (found.kind != Entry::Kind::element) throw TypeError("only an element of an array can be written");
  return found;
}

/// In the type of the table's strides.
Expr checked_index(Tracer& tracer, std::size_t argument, std::size_t axis, const Entry& given) {
  const Expr extent = tracer.tables[argument].extents[axis];
  const Expr written = tracer.integer(given, "an index");
  const bool from_end = given.constant && exact(*given.constant) < 0;
  Expr index = from_end ? written + cast(extent, TRINE_TYPE_i64) : written;
  if (extent.type == TRINE_TYPE_i32) index = tracer.builder.narrow_index(index).value_or(index);
  if (tracer.description.options.checks) {
    // Read as unsigned, a negative index is past any extent.
    const trine_type type = index.type == TRINE_TYPE_i32 ? TRINE_TYPE_u32 : TRINE_TYPE_u64;
    const FaultSite site{
        written.type == TRINE_TYPE_u64 ? raise_out_of_range<std::uint64_t> : raise_out_of_range<std::int64_t>,
        "", static_cast<std::int64_t>(axis)};
    tracer.check(cast(index, type) < cast(extent, type), written,
                 tracer.add_site(site, tracer.description.parameter(argument), argument));
  }
  return cast(index, extent.type);
}

ir::Value write(Tracer& tracer, const Entry& element, const ir::Value& value, trine_update update) {
  tracer.trace->writes[element.place] = true;
  return ir::scatter(tracer.tables[element.place].operand, element.offset, value, update);
}

void require_same_kind(const Entry& element, const Entry& given) {
  const DType dtype = element.type.dtype;
  const DType kind = given.type.weak ? result_type(dtype, weak_example(given.type.dtype)) : given.type.dtype;
  if (kind_of(kind) > kind_of(dtype) && !(is_integer(kind) && is_integer(dtype)))
    fail<TypeError>("an element of {} cannot be updated with {}", name(dtype), name(kind));
}

ir::Value update_atomically(Tracer& tracer, const Entry& element, const ir::Value& value, Atomic update) {
  const DType dtype = element.type.dtype;
  if ((dtype == float16 && update != Atomic::exchange) || (is_complex(dtype) && update != Atomic::add))
    fail<TypeError>("this atomic update is not defined for {}", name(dtype));
  constexpr std::array updates{TRINE_UPDATE_EXCHANGE, TRINE_UPDATE_ADD, TRINE_UPDATE_MINIMUM,
                               TRINE_UPDATE_MAXIMUM};
  if (dtype != bool_) return write(tracer, element, value, updates.at(static_cast<std::size_t>(update)));
  const Atomic logical = update == Atomic::add ? Atomic::maximum : update;
  return write(tracer, element, value, updates.at(static_cast<std::size_t>(logical))).re != 0;
}

}  // namespace

std::optional<std::int64_t> rank_of(Value value) {
  const Tracer& tracer = Tracer::current();
  const Entry found = tracer.entry(value);
  if (found.kind != Entry::Kind::table) return std::nullopt;
  return tracer.call.parameters[found.place].rank;
}

Value extent(Value array, std::int64_t axis) {
  Tracer& tracer = Tracer::current();
  const std::vector<Expr>& extents = tracer.tables[table_of(tracer, array).place].extents;
  return tracer.add(cast(extents[checked_axis(axis, extents.size(), "shape")], TRINE_TYPE_i64),
                    {int64, true});
}

Value element(Value array, std::span<const Value> indices) {
  Tracer& tracer = Tracer::current();
  Entry result = table_of(tracer, array);
  const Tracer::Table& table = tracer.tables[result.place];
  if (indices.size() != table.extents.size()) {
    fail<IndexError>("{} has {} axes, but is given {} indices", tracer.description.parameter(result.place),
                     table.extents.size(), indices.size());
  }
  result.owner_axes = Shape::filled(tracer.coordinates.size(), -1);
  std::optional<Expr> sum;
  std::int64_t constant_part = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const Entry given = tracer.number(indices[axis]);
    std::optional<Expr> term = checked_index(tracer, result.place, axis, given);
    if (axis == tracer.call.parameters[result.place].unit_axis) {
      std::tie(term, constant_part) = tracer.builder.split_constant(*term);
    } else {
      term = *term * table.strides[axis];
    }
    if (term) sum = sum ? *sum + *term : *term;
    for (std::size_t own = 0; own < tracer.coordinates.size() && !given.constant; ++own) {
      if (tracer.coordinates[own].id == given.value.re.id)
        result.owner_axes[own] = static_cast<std::int64_t>(axis);
    }
  }
  result.kind = Entry::Kind::element;
  result.offset =
      tracer.builder.widened_offset(sum ? *sum : tracer.builder.constant(TRINE_TYPE_i32, 0), constant_part);
  result.value = ir::gather(table.operand, result.type.dtype, result.offset);
  return tracer.add(result);
}

void store(Value element, Value value) {
  Tracer& tracer = Tracer::current();
  const Entry target = element_of(tracer, element);
  write(tracer, target, tracer.as(tracer.number(value), target.type.dtype), TRINE_UPDATE_STORE);
}

void accumulate(Value element, Value value, bool subtracts) {
  Tracer& tracer = Tracer::current();
  const Entry target = element_of(tracer, element);
  const Entry given = tracer.number(value);
  require_same_kind(target, given);
  Hindsight::Table& known = tracer.hindsight.tables[target.place];
  const bool own = std::ranges::find(target.owner_axes, -1) == target.owner_axes.end() &&
                   known.owner_axes.value_or(target.owner_axes) == target.owner_axes;
  if (!own && !std::exchange(known.contended, true) && known.owner_axes) tracer.stale = true;
  if (!known.contended) {
    known.owner_axes = target.owner_axes;
    Entry now = target;
    now.value = ir::gather(tracer.tables[target.place].operand, target.type.dtype, target.offset);
    return store(element, compute(subtracts ? "subtract" : "add", std::array{tracer.add(now), value}));
  }
  Value amount = tracer.add(tracer.as(given, target.type.dtype), target.type);
  if (subtracts) amount = compute("negative", std::array{amount});
  update_atomically(tracer, target, tracer.number(amount).value, Atomic::add);
}

Value atomic(Atomic update, Value element, Value value) {
  Tracer& tracer = Tracer::current();
  const Entry target = element_of(tracer, element);
  const Entry given = tracer.number(value);
  require_same_kind(target, given);
  // A plain `+=` on the same array would race with this.
  Hindsight::Table& known = tracer.hindsight.tables[target.place];
  if (!std::exchange(known.contended, true) && known.owner_axes) tracer.stale = true;
  return tracer.add(update_atomically(tracer, target, tracer.as(given, target.type.dtype), update),
                    target.type);
}

}  // namespace trine::tracing
