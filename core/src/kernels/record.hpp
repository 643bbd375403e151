// What the functions of <trine/tracing.hpp> do while a function is traced. That header describes each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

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
Value begin_range(Tracer& tracer, Value start, Value stop, Value step);

std::optional<std::int64_t> rank_of(Tracer& tracer, Value value);
Value extent(Tracer& tracer, Value array, std::int64_t axis);
Value element(Tracer& tracer, Value array, std::span<const Value> indices);
Value reread(Tracer& tracer, Value element);

void store(Tracer& tracer, Value element, Value value);
void accumulate(Tracer& tracer, Value element, Value value, bool subtracts);
Value atomic(Tracer& tracer, tracing::Atomic update, Value element, Value value);

std::uint32_t mark(Tracer& tracer);
Value declare(Tracer& tracer, std::uint32_t mark, std::optional<DType> dtype, bool counts);
bool is_variable(Tracer& tracer, Value value);
void assign(Tracer& tracer, Value variable, Value value);
Value read(Tracer& tracer, Value value);
/// Gives what the name stands for afterwards.
Value rebind(Tracer& tracer, Value name, std::uint32_t home, Value value);

}  // namespace trine::detail::record
