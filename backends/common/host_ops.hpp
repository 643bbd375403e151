// Instructions as functions of one element's bits, for the CPU backends.
#pragma once

#include <cstdint>

#include <trine/program.h>

namespace trine::plugin {

/// Inputs that the instruction lacks are ignored.
using HostFunction = std::uint64_t (*)(std::uint64_t a, std::uint64_t b, std::uint64_t c);
/// For arithmetic, a cast or an fma; otherwise null.
HostFunction find_host_function(const trine_program& program, const trine_instruction& instruction);

/// Updates one component in host memory, and gives what it held.
using HostScatter = std::uint64_t (*)(void* address, std::uint64_t bits);
/// For a trine_update and a trine_type. It is atomic if the memory is `shared` between threads.
HostScatter find_host_scatter(unsigned update, unsigned type, bool shared);

/// Many such updates, in order. The lists have an entry for each.
struct ScatterLanes {
  char* origin;
  std::int64_t element_size;
  const std::int64_t* offsets;  ///< In elements.
  const char* values;
  const char* active;  ///< Bytes, or null for all. Where one is 0, nothing happens.
  char* held;          ///< Gets what the components held, unless the update is a store.
  int count;
};
using HostScatterLoop = void (*)(ScatterLanes lanes);
HostScatterLoop find_host_scatter_loop(unsigned update, unsigned type, bool shared);

/// An integer's bits, extended to 64.
std::uint64_t extended(unsigned type, std::uint64_t bits);

/// Records a fault, unless another thread has.
void report(trine_fault& fault, std::uint32_t site, std::uint64_t value);

}  // namespace trine::plugin
