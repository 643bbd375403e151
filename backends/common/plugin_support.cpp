#include "backends/common/plugin_support.hpp"

#include <cstdint>
#include <cstring>

namespace trine::plugin {
namespace {

const trine_host* host_services = nullptr;
// Plain bytes, so that an error can still be reported while a thread's objects are being destroyed.
thread_local char last_error[8192];

template <std::size_t size>
void copy_text(char (&destination)[size], std::string_view text) {
  destination[text.copy(destination, size - 1)] = '\0';
}

trine_status copy_bytes(trine_queue* /*queue*/, void* destination, const void* source, std::size_t bytes) {
  std::memcpy(destination, source, bytes);
  return TRINE_OK;
}

}  // namespace

const trine_host& host() { return *host_services; }
bool interrupted() { return host_services != nullptr && host_services->interrupted() != 0; }

void set_last_error(const char* message) noexcept { copy_text(last_error, message); }
void set_description(trine_device_info& info, std::string_view text) { copy_text(info.description, text); }

void describe_host(trine_device_info& info, std::string_view text, int threads) {
  set_description(info, text);
  host().measure_host(&info.total_bytes, &info.reserved_bytes);
  info.threads = threads;
}

trine_backend new_table(const trine_host* services) {
  host_services = services;
  trine_backend table{};
  table.size = sizeof table;
  table.abi_version = TRINE_ABI_VERSION;
  table.last_error = []() -> const char* { return last_error; };
  return table;
}

trine_backend new_host_table(const trine_host* services) {
  trine_backend table = new_table(services);
  table.memory = TRINE_MEMORY_HOST;
  table.count_devices = [](std::int32_t* count) {
    *count = 1;
    return TRINE_OK;
  };
  // Launches finish before they return, so there is no queue to keep.
  table.open = [](std::int32_t /*device*/, trine_queue** queue) {
    *queue = nullptr;
    return TRINE_OK;
  };
  table.allocate = [](trine_queue* /*queue*/, std::size_t bytes, void** address) {
    *address = host().allocate_host(bytes);
    return *address != nullptr ? TRINE_OK : TRINE_OUT_OF_MEMORY;
  };
  table.deallocate = [](trine_queue* /*queue*/, void* address, std::size_t bytes) {
    host().deallocate_host(address, bytes);
  };
  table.upload = copy_bytes;
  table.download = copy_bytes;
  table.trim = [](trine_queue* /*queue*/) {
    host().trim_host();
    return TRINE_OK;
  };
  return table;
}

}  // namespace trine::plugin
