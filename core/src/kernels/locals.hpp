// Arrays of constant shape that are no arguments: a point's own, and tables of constants.
//
// A Program has no arrays of its own. So a small one is a list of values, or of variables once the hindsight
// shows that it is written, and an index that is known only at run time selects among them. A large one lies
// in a hidden argument.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <trine/tracing.hpp>

#include "kernels/tracer.hpp"

namespace trine::detail {

/// The most elements that an array can have, and still be computed with as a whole.
constexpr std::int64_t most_small_elements = 64;

/// A weak constant that is compiled in.
tracing::Value whole_number(Tracer& tracer, std::int64_t value);

/// From its elements in row-major order, which have this type.
tracing::Value make_small(Tracer& tracer, const Shape& shape, ValueType type,
                          std::vector<tracing::Value> items);
tracing::Value make_zeroed(Tracer& tracer, const Shape& shape, DType dtype);
tracing::Value make_constants(Tracer& tracer, std::string_view bytes, const Shape& shape, DType dtype,
                              bool weak);

ir::Value read_cell(Tracer& tracer, const Symbol& cell);
void write_cell(Tracer& tracer, const Symbol& cell, const Symbol& number);

}  // namespace trine::detail
