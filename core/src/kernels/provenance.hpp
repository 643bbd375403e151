// Which elements of an array a value that is stored in it was computed from.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/tracer.hpp"

namespace trine::detail {

// A watch keeps what a read found until the point itself writes that element. Its variables outlive the
// branch or loop of the read.
void declare_watches(Tracer& tracer, std::size_t table);
void note_read(Tracer& tracer, const Symbol& element);
void note_write(Tracer& tracer, const Symbol& element);
/// Empties all the watches.
void forget_reads(Tracer& tracer);

/// The places of the table's reads that lead to the value, in order. None, unless one is of that element.
std::vector<std::size_t> sources_of(Tracer& tracer, const Symbol& element, const Symbol& value);

/// Notes a store, and tells whether it is one of two that each take in the other's element, as in a sorting
/// network or a butterfly. Such a pair has a meaning only where the point has both elements to itself.
/// `is_update` tells that the store is one operation on what the element holds now.
bool is_paired(Tracer& tracer, const Symbol& element, std::span<const std::size_t> sources, bool is_update);

/// What the element must hold if no other point has written it since the sources were read.
ir::Value expected_in(Tracer& tracer, const Symbol& element, std::span<const std::size_t> sources);

}  // namespace trine::detail
