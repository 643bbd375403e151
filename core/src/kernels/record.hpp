// What the functions of <trine/tracing.hpp> do while a function is traced. That header describes each.
// Those that vectors.hpp has too work here on single numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <trine/tracing.hpp>

#include "kernels/tracer.hpp"

namespace trine::detail::record {

using tracing::Value;

Value constant(Tracer& tracer, const Scalar& number, std::optional<DType> dtype, const void* variable);
DType dtype_of(Tracer& tracer, Value value);
bool is_weak(Tracer& tracer, Value value);
Value compute(Tracer& tracer, std::string_view function, std::span<const Value> arguments);
Value operate(Tracer& tracer, std::string_view function, std::span<const Value> arguments);
Value convert(Tracer& tracer, Value value, DType dtype, bool weak);
Value as_builtin(Tracer& tracer, Value value);

void require(Tracer& tracer, Value condition, std::string_view complaint, bool of_index);
void raise(Tracer& tracer, tracing::Thrower thrower, std::string_view complaint);
/// These two enclose the user's function. The second gives its results, whichever way it returned them.
void begin_body(Tracer& tracer);
std::vector<Value> end_body(Tracer& tracer, const std::vector<Value>& returned);
void return_early(Tracer& tracer, std::span<const Value> results);
Value begin_range(Tracer& tracer, Value start, Value stop, Value step);

std::optional<std::int64_t> rank_of(Tracer& tracer, Value value);
Value extent(Tracer& tracer, Value array, std::int64_t axis);
std::int64_t fixed(Tracer& tracer, Value integer);
Value element(Tracer& tracer, Value array, std::span<const Value> indices);
Value reread(Tracer& tracer, Value element);

void store(Tracer& tracer, Value element, Value value);
Value accumulate(Tracer& tracer, Value element, Value value, bool subtracts);
Value atomic(Tracer& tracer, tracing::Atomic update, Value element, Value value);

/// Throws unless the element's dtype can take an update by this number.
void require_same_kind(const Symbol& element, const Symbol& given);

/// The value of a generator argument.
Value begin_stream(Tracer& tracer, std::size_t argument);
Value draw(Tracer& tracer, Value generator, tracing::Distribution distribution,
           std::span<const Value> parameters, const Shape& shape, DType dtype);

/// The type that suits both. For `counts`, see `tracing::declare`.
ValueType promoted(ValueType a, ValueType b, bool counts);
[[noreturn]] void refuse_shared_variable();
std::uint32_t mark(Tracer& tracer);
Value declare(Tracer& tracer, std::uint32_t mark, std::optional<DType> dtype, bool counts);
bool is_variable(Tracer& tracer, Value value);
void assign(Tracer& tracer, Value variable, Value value);
Value read(Tracer& tracer, Value value);
/// Gives what the name stands for afterwards.
Value rebind(Tracer& tracer, Value name, std::uint32_t home, Value value);

}  // namespace trine::detail::record
