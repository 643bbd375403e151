#include "backends/common/host_scatter.hpp"

#include <atomic>

#include "backends/common/dispatch.hpp"

namespace trine::plugin {
namespace {

using namespace scalar;

template <class T>
void replace(void* address, std::uint64_t bits) {
  std::atomic_ref(*static_cast<T*>(address)).store(from_bits<T>(bits), std::memory_order_relaxed);
}

template <class Operation, class T>
void update(void* address, std::uint64_t bits) {
  const std::atomic_ref element(*static_cast<T*>(address));
  T old = element.load(std::memory_order_relaxed);
  while (!element.compare_exchange_weak(old, Operation::apply(old, from_bits<T>(bits)),
                                        std::memory_order_relaxed)) {
  }
}

}  // namespace

HostScatter find_host_scatter(unsigned kind, unsigned type) {
  HostScatter found = nullptr;
  visit_type(type, [&]<class T>(Tag<T>) {
    if (kind == TRINE_SINK_SCATTER) found = replace<T>;
    if (kind == TRINE_SINK_SCATTER_ADD) found = update<operation::add, T>;
    if (kind == TRINE_SINK_SCATTER_MAXIMUM) found = update<operation::maximum, T>;
  });
  return found;
}

}  // namespace trine::plugin
