// Users' own host memory that GPUs reach in place, over the bus. Both functions need a context to be current.
#pragma once

#include <cstddef>

namespace trine::cuda {

/// Afterwards, every GPU can use the same addresses. Throws for memory that overlaps a mapping and does not
/// lie within it: the driver cannot widen one, nor copy across two.
void map_host(void* host, std::size_t bytes, bool writable);
/// Call it once for each `map_host`, with the same address.
void unmap_host(void* host);

}  // namespace trine::cuda
