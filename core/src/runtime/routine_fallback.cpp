// Runs a routine on its device, or on the host if the device lacks it.
#include "runtime/routines.hpp"

#include <memory>
#include <vector>

#include "base/fail.hpp"
#include "runtime/counters.hpp"
#include "runtime/log.hpp"
#include "runtime/registry.hpp"

namespace trine::detail {
namespace {

bool try_run(DeviceState& device, trine_routine_call call, std::span<const RoutineBuffer> buffers,
             std::string_view operation) {
  const std::vector<void*> data = addresses_of(buffers);
  call.data = data.data();
  return device.run_routine(call, operation);
}

}  // namespace

std::vector<void*> addresses_of(std::span<const RoutineBuffer> buffers) {
  std::vector<void*> addresses;
  for (const RoutineBuffer& buffer : buffers)
    addresses.push_back(static_cast<char*>(buffer.block) + buffer.offset);
  return addresses;
}

void run_on_device_or_host(DeviceState& device, trine_routine_call call,
                           std::span<const RoutineBuffer> buffers, std::string_view operation) {
  if (try_run(device, call, buffers, operation)) return;
  log(fmt::format("{}: {} has no such routine, so it runs on the host, through copies", operation,
                  device.name()));
  DeviceState& host = open_device("serial", operation);
  std::vector<RoutineBuffer> copies(buffers.begin(), buffers.end());
  std::vector<std::shared_ptr<void>> blocks;
  for (RoutineBuffer& copy : copies) {
    if (copy.block == nullptr) continue;
    std::shared_ptr<void> block = host.temporary(copy.bytes, operation);
    device.download(block.get(), copy.block, copy.bytes);
    counters.bytes_downloaded += copy.bytes;
    copy.block = blocks.emplace_back(std::move(block)).get();
  }
  if (!try_run(host, call, copies, operation))
    fail<BackendError>("{}: neither {} nor {} can do this", operation, device.name(), host.name());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].written || buffers[i].block == nullptr) continue;
    device.upload(buffers[i].block, copies[i].block, buffers[i].bytes);
    counters.bytes_uploaded += buffers[i].bytes;
  }
}

}  // namespace trine::detail
