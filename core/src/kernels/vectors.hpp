// Small arrays as values: rows of arguments, locals, and what is computed from them. Each operation is
// unrolled into those of record.hpp, so an array's shape is compiled in. Numbers go straight through.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <trine/tracing.hpp>

#include "kernels/tracer.hpp"

namespace trine::detail::vectors {

using tracing::Value;

/// What a small array holds now, in row-major order. A number has no axes, and one item.
struct Items {
  Shape shape;
  std::vector<Value> values;

  /// The item at this place of a shape to which the array is broadcast.
  Value at(const Shape& whole, std::int64_t place) const;
};

/// Throws if the array is not small.
Shape shape_of(Tracer& tracer, Value value);
Items items_of(Tracer& tracer, Value value);
/// Throws unless an array of this shape is small. Gives its size.
std::int64_t small_size(const Shape& shape);
/// A small array of these items in their common dtype, or without axes, the one item.
Value from_items(Tracer& tracer, Items items);

Value compute(Tracer& tracer, std::string_view function, std::span<const Value> arguments);
Value operate(Tracer& tracer, std::string_view function, std::span<const Value> arguments);
Value convert(Tracer& tracer, Value value, DType dtype, bool weak);
Value pack(Tracer& tracer, std::span<const Value> items, const Shape& shape);

void store(Tracer& tracer, Value target, Value value);
Value accumulate(Tracer& tracer, Value target, Value value, bool subtracts);
Value atomic(Tracer& tracer, tracing::Atomic update, Value element, Value value);

Value declare_array(Tracer& tracer, Value array, std::optional<DType> dtype);
Value read(Tracer& tracer, Value value);
Value rebind(Tracer& tracer, Value name, std::uint32_t home, Value value);

/// A reduction or a product; nothing if the function is none of those.
std::optional<Value> contract(Tracer& tracer, std::string_view function, std::span<const Value> arguments);

}  // namespace trine::detail::vectors
