#pragma once

#include <cstdint>

namespace trine::plugin {

/// Updates one component in host memory, atomically, from a value's bits.
using HostScatter = void (*)(void* address, std::uint64_t bits);
/// For a trine_sink_kind that scatters, and a trine_type.
HostScatter find_host_scatter(unsigned kind, unsigned type);

}  // namespace trine::plugin
