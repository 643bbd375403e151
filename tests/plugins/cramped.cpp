// A plug-in whose device has only 8 MiB of memory, and a little for totals.
#include <atomic>
#include <cstddef>

#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"

using namespace trine::plugin;

const trine_backend* trine_backend_entry(const trine_host* host) {
  constexpr std::size_t capacity = (std::size_t{8} << 20U) + 4096;
  static std::atomic<std::size_t> used{0};
  static trine_backend table = new_host_table(host);
  use_prepared_class<ReferenceInterpreter>(table);
  table.describe = [](trine_queue* /*queue*/, trine_device_info* /*info*/) { return TRINE_OK; };
  table.allocate = [](trine_queue* /*queue*/, std::size_t bytes, void** address) {
    *address = (used += bytes) <= capacity ? trine::plugin::host().allocate_host(bytes) : nullptr;
    if (*address != nullptr) return TRINE_OK;
    used -= bytes;
    return TRINE_OUT_OF_MEMORY;
  };
  table.deallocate = [](trine_queue* /*queue*/, void* address, std::size_t bytes) {
    trine::plugin::host().deallocate_host(address, bytes);
    used -= bytes;
  };
  return &table;
}
