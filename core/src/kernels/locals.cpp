#include "kernels/locals.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "base/fail.hpp"
#include "kernels/groups.hpp"
#include "kernels/record.hpp"

namespace trine::detail {
namespace {

using ir::Expr;
using tracing::Value;

/// In a kernel, more constants than this are quicker to gather than to select among.
constexpr std::int64_t most_selected = 4;

Value add_local(Tracer& tracer, Local local) {
  Symbol array{Symbol::Kind::local, local.type, {}};
  array.place = tracer.locals.size();
  local.region = tracer.flow.region();
  tracer.locals.push_back(std::move(local));
  return tracer.add(array);
}

std::int64_t checked_size(const Shape& shape) {
  if (shape.empty()) throw ValueError("a local array needs at least one axis; use a variable for one number");
  const std::int64_t size = checked_bytes(shape, 1, "a local array");
  if (size < 1 || size >= small_limit)
    fail<ValueError>("shape {} is empty or too large for a local array; pass an array instead",
                     to_string(shape));
  return size;
}

ir::Value held_by(const ir::Value& variable, DType dtype) {
  return ir::by_component(dtype, [&](unsigned part) {
    const Expr own = part == 0 ? variable.re : variable.im;
    return own.builder->emit(TRINE_OP_read, own.type, own.id);
  });
}

void set(const ir::Value& variable, const ir::Value& value) {
  ir::Builder& builder = *variable.re.builder;
  builder.emit(TRINE_OP_assign, value.re.type, variable.re.id, value.re.id);
  if (value.is_complex()) builder.emit(TRINE_OP_assign, value.im.type, variable.im.id, value.im.id);
}

bool is_next_shared(const Tracer& tracer) {
  return !tracer.flow.in_lanes() && tracer.hindsight.shared_locals.contains(tracer.locals.size());
}

/// The places that an offset can have once its indices are checked: the first, and one past the last.
std::pair<std::size_t, std::size_t> candidates(const Tracer& tracer, const Local& local, Expr offset) {
  const ir::Range range = tracer.builder.range_of(offset);
  const Wide size = element_count(local.shape);
  return {static_cast<std::size_t>(std::clamp<Wide>(range.low, 0, size)),
          static_cast<std::size_t>(std::clamp<Wide>(range.high + 1, 0, size))};
}

Expr offset_in_operand(const Local& local, Expr offset) {
  const Expr wide = cast(offset, TRINE_TYPE_i64);
  return local.is_constant ? wide : local.base + wide * interleaved_points;
}

ir::Value constant_at(Tracer& tracer, std::string_view bytes, DType dtype, std::int64_t place) {
  const std::int64_t width = itemsize(component_of(dtype));
  return ir::by_component(dtype, [&](unsigned part) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data() + place * itemsize(dtype) + part * width,
                static_cast<std::size_t>(width));
    return tracer.builder.bits(ir::type_of(dtype), dtype == bool_ ? std::uint64_t{bits != 0} : bits);
  });
}

ir::Range range_of_integers(std::string_view bytes) {
  std::vector<std::int64_t> integers(bytes.size() / sizeof(std::int64_t));
  std::memcpy(integers.data(), bytes.data(), bytes.size());
  const auto [least, greatest] = std::ranges::minmax(integers);
  return {least, greatest};
}

/// Each use of the same constants shares one operand.
std::uint32_t operand_of_constants(Tracer& tracer, std::string_view bytes, DType dtype, std::int64_t size) {
  const Trace& trace = *tracer.trace;
  const std::size_t first = tracer.call.parameters.size();
  for (std::uint32_t operand = 0; operand < trace.operands.size(); ++operand) {
    const Origin& origin = trace.operands[operand];
    if (origin.part != Origin::Part::value || origin.argument < first) continue;
    const HiddenArgument& hidden = trace.hidden[origin.argument - first];
    if (hidden.dtype == dtype && hidden.bytes == bytes) return operand;
  }
  return tracer.add_table_operand(
      tracer.add_hidden({HiddenArgument::Kind::constants, dtype, size, std::string(bytes)}), dtype);
}

}  // namespace

Value whole_number(Tracer& tracer, std::int64_t value) {
  return tracer.add({Symbol::Kind::number, {int64, true}, {}, Scalar(value)});
}

Value make_small(Tracer& tracer, const Shape& shape, ValueType type, std::vector<Value> items) {
  if (is_next_shared(tracer)) {
    const Value array = make_shared(tracer, shape, type.dtype);
    const std::uint32_t operand = tracer.tables[tracer.entry(array).place].operand;
    for (std::size_t place = 0; place < items.size(); ++place) {
      ir::scatter(operand, tracer.builder.constant(TRINE_TYPE_i64, static_cast<double>(place)),
                  tracer.as(tracer.number(items[place]), type.dtype), TRINE_UPDATE_STORE);
    }
    return array;
  }
  Local local{shape, type};
  if (!tracer.hindsight.written_locals.contains(tracer.locals.size())) {
    local.items = std::move(items);
    return add_local(tracer, std::move(local));
  }
  for (const Value item : items) {
    local.variables.push_back(ir::by_component(type.dtype, [&](unsigned) {
      return tracer.builder.emit(TRINE_OP_variable, ir::type_of(type.dtype));
    }));
    set(local.variables.back(), tracer.as(tracer.number(item), type.dtype));
  }
  return add_local(tracer, std::move(local));
}

Value make_zeroed(Tracer& tracer, const Shape& shape, DType dtype) {
  const std::int64_t size = checked_size(shape);
  if (is_next_shared(tracer)) return make_shared(tracer, shape, dtype);
  const ir::Value zero = tracer.zero(dtype);
  if (size <= most_small_elements) {
    return make_small(tracer, shape, {dtype},
                      std::vector(static_cast<std::size_t>(size), tracer.add(zero, {dtype})));
  }
  if (tracer.call.rank == 0) {
    fail<ValueError>("in a vectorized function, a local array has at most {} elements, not {}; use a kernel",
                     most_small_elements, size);
  }
  Local local{shape, {dtype}};
  const std::int64_t total = tracer.flow.in_lanes() ? size * element_count(tracer.lanes.shape) : size;
  local.operand =
      tracer.add_table_operand(tracer.add_hidden({HiddenArgument::Kind::scratch, dtype, total}), dtype);
  const Expr point = tracer.point();
  const Expr neighbour = bit_and(point, interleaved_points - 1);
  local.base = (point - neighbour) * static_cast<double>(total) + neighbour;
  if (tracer.flow.in_lanes())
    local.base =
        offset_in_operand(local, cast(tracer.lanes.place, TRINE_TYPE_i64) * static_cast<double>(size));
  const Value counter = record::begin_range(tracer, whole_number(tracer, 0), whole_number(tracer, size),
                                            whole_number(tracer, 1));
  ir::scatter(*local.operand, offset_in_operand(local, tracer.number(counter).value.re), zero,
              TRINE_UPDATE_STORE);
  tracer.flow.end();
  return add_local(tracer, std::move(local));
}

Value make_constants(Tracer& tracer, std::string_view bytes, const Shape& shape, DType dtype, bool weak) {
  const std::int64_t size = checked_size(shape);
  if (std::ssize(bytes) != size * itemsize(dtype)) throw ValueError("a table's bytes do not fill its shape");
  if (weak && weak_example(dtype).dtype() != dtype) fail<TypeError>("{} cannot be weak", name(dtype));
  Local local{shape, {dtype, weak}};
  local.is_constant = true;
  // A vectorized function that gathers cannot be fused.
  if (size > (tracer.call.rank == 0 ? most_small_elements : most_selected)) {
    local.operand = operand_of_constants(tracer, bytes, dtype, size);
    if (local.type == ValueType{int64, true}) local.range = range_of_integers(bytes);
    return add_local(tracer, std::move(local));
  }
  for (std::int64_t place = 0; place < size; ++place)
    local.items.push_back(tracer.add(constant_at(tracer, bytes, dtype, place), local.type));
  return add_local(tracer, std::move(local));
}

ir::Value read_cell(Tracer& tracer, const Symbol& cell) {
  const Local& local = tracer.locals[cell.place];
  const DType dtype = local.type.dtype;
  if (local.operand) {
    const ir::Value value = ir::gather(*local.operand, dtype, offset_in_operand(local, cell.offset));
    return local.range ? tracer.builder.assume(value.re, *local.range) : value;
  }
  const auto [first, end] = candidates(tracer, local, cell.offset);
  if (first >= end) return tracer.zero(dtype);
  std::vector<ir::Value> values;
  for (std::size_t place = first; place < end; ++place) {
    values.push_back(local.variables.empty() ? tracer.as(tracer.number(local.items[place]), dtype)
                                             : held_by(local.variables[place], dtype));
  }
  // Each bit of the offset halves the candidates.
  const Expr distance =
      first == 0 || values.size() == 1 ? cell.offset : cell.offset - static_cast<double>(first);
  for (double bit = 1; values.size() > 1; bit *= 2) {
    const Expr is_set = bit_and(distance, bit) != 0;
    for (std::size_t place = 0; place < values.size(); place += 2) {
      values[place / 2] =
          place + 1 < values.size() ? ir::choose(is_set, values[place + 1], values[place]) : values[place];
    }
    values.resize((values.size() + 1) / 2);
  }
  return values[0];
}

void write_cell(Tracer& tracer, const Symbol& cell, const Symbol& number) {
  const Local& local = tracer.locals[cell.place];
  if (local.is_constant) throw TypeError("a table of constants cannot be written; pass it as an argument");
  if (tracer.flow.is_around_lanes(local.region)) {
    if (local.is_variable) record::refuse_shared_variable();
    tracer.hindsight.shared_locals.insert(cell.place);
    tracer.stale = true;
    return;
  }
  const ir::Value value = tracer.as(number, local.type.dtype);
  if (local.operand) {
    ir::scatter(*local.operand, offset_in_operand(local, cell.offset), value, TRINE_UPDATE_STORE);
    return;
  }
  if (tracer.hindsight.written_locals.insert(cell.place).second) tracer.stale = true;
  if (tracer.stale) return;
  const auto [first, end] = candidates(tracer, local, cell.offset);
  for (std::size_t place = first; place < end; ++place) {
    const ir::Value& variable = local.variables[place];
    set(variable, end - first == 1 ? value
                                   : ir::choose(cell.offset == static_cast<double>(place), value,
                                                held_by(variable, local.type.dtype)));
  }
}

}  // namespace trine::detail
