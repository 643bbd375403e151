// Tiny work on the CPU runs at its call, since to queue and plan it would take longer.
#pragma once

#include <cstdint>

#include "graph/queue.hpp"

namespace trine::detail {

enum class Eagerness : std::uint8_t { automatic, always, never };
/// From TRINE_EAGER. Throws ValueError for a value that is none of the three.
Eagerness eagerness();

/// Whether a map of this many points is such work.
bool is_tiny(const DeviceState& device, std::int64_t points);
/// Whether the node, a map or a reduction, is such work.
bool is_tiny(const DeviceState& device, const Node& node);

/// Runs the operation now if it is tiny and nothing stands in its way. Otherwise it does nothing, and returns
/// false. It needs the RuntimeLock, and keeps it. Each input must be in step with the destination, or apart
/// from it.
bool run_if_tiny(const Node& node, Storage& storage, std::int64_t offset, const Shape& strides, Store store);
/// `run_if_tiny` for a plain assignment, which needs no Program. The two sides must not overlap.
bool copy_if_tiny(const View& destination, std::int64_t points, const Input& source);
/// Whether a scatter of this many points is done sooner by one thread, in order, than by a backend, which
/// must first be told the last value for each element.
bool is_short_scatter(const DeviceState& device, std::int64_t points);
/// Does such a scatter, if nothing stands in its way. `offsets` has the destination's shape. It needs the
/// RuntimeLock, and its inputs must not lie in the destination's storage.
bool scatter_in_order(const View& destination, const Input& values, const View& offsets);
void forget_tiny_kernels();

}  // namespace trine::detail
