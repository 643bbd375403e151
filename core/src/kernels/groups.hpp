// Groups: a point's lanes, and the arrays that they share.
//
// The lanes become nested loops, with the marks of support/groups.hpp. A local array becomes shared once the
// hindsight shows that lanes write it. It is then a table like an argument, so that its updates get the same
// care where lanes meet.
#pragma once

#include <array>
#include <span>

#include <trine/tracing.hpp>

#include "kernels/tracer.hpp"

namespace trine::detail {

std::array<tracing::Value, 3> begin_lanes(Tracer& tracer, const Shape& shape);

/// The trace's next local, zeroed.
tracing::Value make_shared(Tracer& tracer, const Shape& shape, DType dtype);

/// Notes an update, and tells whether no other lane of the open loop can make one of that element.
bool is_lanes_own(Tracer& tracer, const Symbol& element);
/// Makes all of the open loop's updates of the table atomic.
void mark_contended_by_lanes(Tracer& tracer, std::size_t table);

}  // namespace trine::detail
