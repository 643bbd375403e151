#include "kernels/vectors.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "array/state.hpp"
#include "base/fail.hpp"
#include "kernels/locals.hpp"
#include "kernels/record.hpp"

namespace trine::detail::vectors {
namespace {

bool is_array(const Tracer& tracer, Value value) { return tracer.entry(value).is_array(); }

Value element_at(Tracer& tracer, Value array, const Shape& shape, std::int64_t place) {
  std::vector<Value> indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; place /= shape[axis])
    indices[axis] = whole_number(tracer, place % shape[axis]);
  return record::element(tracer, array, indices);
}

/// Applies a function of numbers to the arguments' items, broadcast together.
template <class Function>
Value mapped(Tracer& tracer, std::span<const Value> arguments, const Function& function) {
  if (std::ranges::none_of(arguments, [&](Value each) { return is_array(tracer, each); }))
    return function(arguments);
  std::vector<Items> inputs;
  Items result;
  for (const Value argument : arguments) {
    inputs.push_back(items_of(tracer, argument));
    result.shape = broadcast_pair(result.shape, inputs.back().shape, "small arrays");
  }
  std::vector<Value> numbers(inputs.size());
  for (std::int64_t place = 0, size = small_size(result.shape); place < size; ++place) {
    std::ranges::transform(inputs, numbers.begin(),
                           [&](const Items& input) { return input.at(result.shape, place); });
    result.values.push_back(function(numbers));
  }
  return from_items(tracer, std::move(result));
}

/// What is stored in an array of this shape. It is read before anything is written, as in NumPy.
Items source_for(Tracer& tracer, const Shape& shape, Value value) {
  Items source = items_of(tracer, value);
  if (source.shape.size() > shape.size() || broadcast_pair(shape, source.shape, "an assignment") != shape)
    fail<ShapeError>("shape {} cannot be assigned to shape {}", to_string(source.shape), to_string(shape));
  return source;
}

/// The element as the value has read it, if the value is one operation on what it holds now. Storing through
/// that keeps the store an update, although the row's earlier elements are written in between.
Value as_read_by(Tracer& tracer, Value element, Value value) {
  const Symbol target = tracer.entry(element);
  const Symbol given = tracer.entry(value);
  if (target.kind != Symbol::Kind::element || given.function.empty()) return element;
  for (const Value operand : given.operands) {
    const Symbol read = tracer.entry(operand);
    if (read.kind == Symbol::Kind::element &&
        tracer.numbering.number(read.value.re) == tracer.numbering.number(target.value.re))
      return operand;
  }
  return element;
}

/// Whether the cell is of a variable that needs a wider dtype for this value. The next pass gives it that.
bool outgrows(Tracer& tracer, const Symbol& cell, Value value) {
  const auto known = tracer.hindsight.inferred_locals.find(cell.place);
  if (known == tracer.hindsight.inferred_locals.end()) return false;
  known->second = record::promoted({known->second}, tracer.number(value).type, false).dtype;
  const bool is_wider = known->second != cell.type.dtype;
  tracer.stale |= is_wider;
  return is_wider;
}

void store_one(Tracer& tracer, Value element, Value value) {
  const Symbol target = tracer.entry(element);
  if (target.kind != Symbol::Kind::cell) return record::store(tracer, element, value);
  if (!outgrows(tracer, target, value)) write_cell(tracer, target, tracer.number(value));
}

Value accumulate_one(Tracer& tracer, Value element, Value value, bool subtracts) {
  const Symbol target = tracer.entry(element);
  if (target.kind != Symbol::Kind::cell) return record::accumulate(tracer, element, value, subtracts);
  if (!outgrows(tracer, target, value)) record::require_same_kind(target, tracer.number(value));
  store_one(tracer, element,
            record::compute(tracer, subtracts ? "subtract" : "add", std::array{element, value}));
  return tracer.add(target.value, target.type);
}

}  // namespace

Value Items::at(const Shape& whole, std::int64_t place) const {
  std::int64_t offset = 0;
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const std::int64_t extent = shape[shape.size() - back];
    if (extent > 1) offset += place % extent * stride;
    stride *= extent;
    place /= whole[whole.size() - back];
  }
  return values[static_cast<std::size_t>(offset)];
}

std::int64_t small_size(const Shape& shape) {
  const std::int64_t size = checked_bytes(shape, 1, "a small array");
  if (size < 1 || size > most_small_elements) {
    fail<ValueError>(
        "whole arrays and rows can be computed with if they have 1 to {} elements, but this has shape {}; "
        "index it in a loop",
        most_small_elements, to_string(shape));
  }
  return size;
}

Shape shape_of(Tracer& tracer, Value value) {
  Shape shape;
  for (std::int64_t axis = 0; axis < record::rank_of(tracer, value).value_or(0); ++axis)
    shape.push_back(record::fixed(tracer, record::extent(tracer, value, axis)));
  small_size(shape);
  return shape;
}

Items items_of(Tracer& tracer, Value value) {
  const Symbol array = tracer.entry(value);
  if (!array.is_array()) return {{}, {record::read(tracer, value)}};
  Items items{shape_of(tracer, value), {}};
  // These remember the elements that they were computed from.
  if (array.kind == Symbol::Kind::local && array.leading.empty())
    items.values = tracer.locals[array.place].items;
  for (auto place = std::ssize(items.values); place < element_count(items.shape); ++place)
    items.values.push_back(element_at(tracer, value, items.shape, place));
  return items;
}

Value from_items(Tracer& tracer, Items items) {
  if (items.shape.empty()) return items.values[0];
  std::vector<DType> dtypes;
  dtypes.reserve(items.values.size());
  for (const Value item : items.values) dtypes.push_back(tracer.number(item).type.dtype);
  const ValueType type{common_dtype(dtypes)};
  for (Value& item : items.values) {
    const Symbol number = tracer.number(item);
    if (number.type != type) item = tracer.add(tracer.as(number, type.dtype), type);
  }
  return make_small(tracer, items.shape, type, std::move(items.values));
}

Value compute(Tracer& tracer, std::string_view function, std::span<const Value> arguments) {
  if (const std::optional<Value> result = contract(tracer, function, arguments)) return *result;
  return mapped(tracer, arguments,
                [&](std::span<const Value> numbers) { return record::compute(tracer, function, numbers); });
}

Value operate(Tracer& tracer, std::string_view function, std::span<const Value> arguments) {
  return mapped(tracer, arguments,
                [&](std::span<const Value> numbers) { return record::operate(tracer, function, numbers); });
}

Value convert(Tracer& tracer, Value value, DType dtype, bool weak) {
  if (weak) return record::convert(tracer, value, dtype, weak);
  return mapped(tracer, std::array{value}, [&](std::span<const Value> numbers) {
    return record::convert(tracer, numbers[0], dtype, false);
  });
}

Value pack(Tracer& tracer, std::span<const Value> items, const Shape& shape) {
  if (std::ssize(items) != small_size(shape)) throw ValueError("the items of an array do not fill its shape");
  const Shape inner = shape_of(tracer, items[0]);
  Items all{shape, {}};
  for (const std::int64_t extent : inner) all.shape.push_back(extent);
  small_size(all.shape);
  for (const Value item : items) {
    const Items row = items_of(tracer, item);
    if (row.shape != inner) throw ShapeError("the rows of an array must have one shape");
    all.values.insert(all.values.end(), row.values.begin(), row.values.end());
  }
  return from_items(tracer, std::move(all));
}

void store(Tracer& tracer, Value target, Value value) {
  if (!is_array(tracer, target)) return store_one(tracer, target, value);
  const Shape shape = shape_of(tracer, target);
  const Items source = source_for(tracer, shape, value);
  std::vector<Value> elements;
  elements.reserve(static_cast<std::size_t>(element_count(shape)));
  for (std::int64_t place = 0; place < element_count(shape); ++place)
    elements.push_back(as_read_by(tracer, element_at(tracer, target, shape, place), source.at(shape, place)));
  std::int64_t place = 0;
  for (const Value element : elements) store_one(tracer, element, source.at(shape, place++));
}

Value accumulate(Tracer& tracer, Value target, Value value, bool subtracts) {
  if (!is_array(tracer, target)) return accumulate_one(tracer, target, value, subtracts);
  Items before{shape_of(tracer, target), {}};
  const Items source = source_for(tracer, before.shape, value);
  for (std::int64_t place = 0; place < element_count(before.shape); ++place) {
    before.values.push_back(accumulate_one(tracer, element_at(tracer, target, before.shape, place),
                                           source.at(before.shape, place), subtracts));
  }
  return from_items(tracer, std::move(before));
}

Value atomic(Tracer& tracer, tracing::Atomic update, Value element, Value value) {
  const Symbol target = tracer.entry(element);
  if (target.kind != Symbol::Kind::cell) return record::atomic(tracer, update, element, value);
  // No other point or lane has this array, or else the write makes it a shared one in the next pass.
  record::require_same_kind(target, tracer.number(value));
  Value result = tracer.add(tracer.as(tracer.number(value), target.type.dtype), target.type);
  constexpr std::array<std::string_view, 4> functions{"", "add", "minimum", "maximum"};
  if (update != tracing::Atomic::exchange)
    result =
        record::compute(tracer, functions.at(static_cast<std::size_t>(update)), std::array{element, result});
  store_one(tracer, element, result);
  return tracer.add(target.value, target.type);
}

Value declare_array(Tracer& tracer, Value array, std::optional<DType> dtype) {
  if (!is_array(tracer, array)) throw TypeError("a number has no elements and no shape");
  const std::size_t place = tracer.locals.size();
  if (!dtype) {
    const DType given = record::dtype_of(tracer, array);
    DType& known = tracer.hindsight.inferred_locals.try_emplace(place, given).first->second;
    dtype = known = result_type(known, given);
  }
  const Value copy = convert(tracer, array, *dtype, false);
  tracer.locals[place].is_variable = true;
  return copy;
}

Value read(Tracer& tracer, Value value) {
  return is_array(tracer, value) ? from_items(tracer, items_of(tracer, value)) : record::read(tracer, value);
}

Value rebind(Tracer& tracer, Value name, std::uint32_t home, Value value) {
  const Symbol named = tracer.entry(name);
  if (named.kind == Symbol::Kind::local && tracer.locals[named.place].is_variable) {
    store(tracer, name, value);
    return name;
  }
  if (named.kind == Symbol::Kind::variable && is_array(tracer, value))
    throw TypeError("a variable that began as a number cannot take a row; begin it with a row, as from pack");
  const Value copy = read(tracer, value);
  if (named.kind == Symbol::Kind::local) tracer.locals[named.place].is_replaced = true;
  return record::rebind(tracer, name, home, copy);
}

}  // namespace trine::detail::vectors
