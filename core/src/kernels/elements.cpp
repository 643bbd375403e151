// Finding and reading the elements of a kernel's arrays.
#include <tuple>
#include <utility>

#include "base/fail.hpp"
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

Entry table_of(const Tracer& tracer, Value array) {
  Entry table = tracer.entry(array);
  if (table.kind != Entry::Kind::table) throw TypeError("a number has no elements and no shape");
  return table;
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

void gather_into(Tracer& tracer, Entry& element) {
  element.value = ir::gather(tracer.tables[element.place].operand, element.type.dtype, element.offset);
  note_read(tracer, element);
}

}  // namespace

std::optional<std::int64_t> rank_of(Tracer& tracer, Value value) {
  const Entry found = tracer.entry(value);
  if (found.kind != Entry::Kind::table) return std::nullopt;
  return tracer.call.parameters[found.place].rank;
}

Value extent(Tracer& tracer, Value array, std::int64_t axis) {
  const std::vector<Expr>& extents = tracer.tables[table_of(tracer, array).place].extents;
  return tracer.add(cast(extents[checked_axis(axis, extents.size(), "shape")], TRINE_TYPE_i64),
                    {int64, true});
}

Value element(Tracer& tracer, Value array, std::span<const Value> indices) {
  Entry result = table_of(tracer, array);
  const Tracer::Table& table = tracer.tables[result.place];
  if (indices.size() != table.extents.size()) {
    fail<IndexError>("{} has {} axes, but is given {} indices", tracer.description.parameter(result.place),
                     table.extents.size(), indices.size());
  }
  result.owners.resize(tracer.coordinates.size());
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
    if (given.constant) continue;
    if (const std::optional<std::size_t> own = tracer.numbering.axis(given.value.re))
      result.owners[*own] = {axis, tracer.numbering.number(given.value.re)};
  }
  result.kind = Entry::Kind::element;
  result.offset =
      tracer.builder.widened_offset(sum ? *sum : tracer.builder.constant(TRINE_TYPE_i32, 0), constant_part);
  gather_into(tracer, result);
  return tracer.add(result);
}

Value reread(Tracer& tracer, Value element) {
  Entry now = tracer.element(element);
  const Expr before = now.value.re;
  gather_into(tracer, now);
  return tracer.numbering.number(now.value.re) == tracer.numbering.number(before) ? element : tracer.add(now);
}

}  // namespace trine::detail::record
