// Mutable locals, and the inference of their dtypes.
#include <algorithm>

#include "base/fail.hpp"
#include "kernels/record.hpp"
#include "kernels/weak_integers.hpp"

namespace trine::detail::record {

ValueType promoted(ValueType a, ValueType b, bool counts) {
  if (a.weak == b.weak) return {result_type(a.dtype, b.dtype), a.weak};
  if (a.weak) std::swap(a, b);
  // Otherwise `total = 0` would become a byte, and wrap, on adding the first pixel.
  if (counts && b.dtype == int64 && !is_inexact(a.dtype)) return {a.dtype == uint64 ? uint64 : int64, false};
  return {result_type(a.dtype, weak_example(b.dtype)), false};
}

namespace {

ValueType joined(ValueType a, ValueType b, bool counts) {
  ValueType type = promoted(a, b, counts);
  type.builtin = !type.weak && a.is_pythons() && b.is_pythons();
  return type;
}

/// Takes in what a weak integer variable is given. After the first pass its range grows in leaps, so that
/// the passes over a loop come to an end.
void widen_range(Tracer& tracer, Hindsight::Variable& known, const Symbol& given) {
  const ir::Range range = tracer.builder.range_of(tracer.as(given, int64).re);
  const ir::Range whole = ir::Range::of(TRINE_TYPE_i64);
  if (known.is_counter ? given.is_counter || range.within(counter_start) : range.within(known.range)) return;
  tracer.stale = true;
  if (tracer.hindsight.passes == 0) {
    known.range = {std::min(known.range.low, range.low), std::max(known.range.high, range.high)};
    return;
  }
  known.is_counter = known.range.within(counter_start) && (given.is_counter || range.within(counter_start));
  known.range = known.is_counter ? counter_range : whole;
}

}  // namespace

void refuse_shared_variable() {
  throw TypeError(
      "lanes run side by side, so they cannot assign a variable from outside their loop; add to an element "
      "of "
      "a local array instead");
}

std::uint32_t mark(Tracer& tracer) {
  Tracer::Mark& mark = tracer.marks.emplace_back();
  mark.region = tracer.flow.region();
  tracer.hindsight.marks.resize(std::max(tracer.hindsight.marks.size(), tracer.marks.size()));
  for (const Hindsight::Variable& known : tracer.hindsight.marks[tracer.marks.size() - 1]) {
    const DType dtype = known.type.value_or(ValueType{}).dtype;
    mark.variables.push_back(ir::by_component(
        dtype, [&](unsigned) { return tracer.builder.emit(TRINE_OP_variable, ir::type_of(dtype)); }));
  }
  return static_cast<std::uint32_t>(tracer.marks.size() - 1);
}

Value declare(Tracer& tracer, std::uint32_t mark, std::optional<DType> dtype, bool counts) {
  if (mark >= tracer.marks.size()) throw ValueError("there is no such mark");
  Tracer::Mark& place = tracer.marks[mark];
  Symbol variable{Symbol::Kind::variable, {}, {}, std::nullopt, place.region, place.declared++, mark};
  if (variable.place < place.variables.size()) {
    variable.value = place.variables[variable.place];
  } else {
    tracer.hindsight.marks[mark].push_back(
        {dtype ? std::optional(ValueType{*dtype}) : std::nullopt, dtype.has_value(), counts});
    tracer.stale = true;
  }
  return tracer.add(variable);
}

bool is_variable(Tracer& tracer, Value value) { return tracer.entry(value).kind == Symbol::Kind::variable; }

void assign(Tracer& tracer, Value variable, Value value) {
  const Symbol target = tracer.entry(variable);
  if (target.kind != Symbol::Kind::variable) throw TypeError("only a variable can be assigned");
  if (tracer.flow.is_around_lanes(target.region)) refuse_shared_variable();
  const Symbol given = tracer.number(value);
  Hindsight::Variable& known = tracer.hindsight.marks[target.mark][target.place];
  if (given.constant && given.type.dtype == int64) {
    tracer.pin(given);
    const Wide constant = exact(*given.constant);
    known.constants = {std::min(known.constants.low, constant), std::max(known.constants.high, constant)};
  }
  ValueType type = known.type.value_or(given.type);
  if (!known.fixed) {
    type = joined(type, given.type, known.counts);
    // As in `pixel if found else -1`.
    if (is_integer(type.dtype) && type.dtype != uint64 &&
        !known.constants.within(ir::Range::of(ir::type_of(type.dtype))))
      type.dtype = int64;
  }
  if (std::exchange(known.type, type) != type) tracer.stale = true;
  if (type == ValueType{int64, true} && tracer.description.options.checks) widen_range(tracer, known, given);
  if (tracer.stale) return;
  const ir::Value converted = tracer.as(given, type.dtype);
  tracer.builder.emit(TRINE_OP_assign, converted.re.type, target.value.re.id, converted.re.id);
  if (converted.is_complex())
    tracer.builder.emit(TRINE_OP_assign, converted.im.type, target.value.im.id, converted.im.id);
}

Value read(Tracer& tracer, Value value) {
  return is_variable(tracer, value) ? tracer.add(tracer.number(value)) : value;
}

Value rebind(Tracer& tracer, Value name, std::uint32_t home, Value value) {
  if (is_variable(tracer, name)) {
    assign(tracer, name, value);
    return name;
  }
  if (home != tracer.flow.written_region())
    throw TypeError(
        "inside if_, while_ or for_, a value from outside can be assigned only if it was made by trine::var");
  return read(tracer, value);
}

}  // namespace trine::detail::record
