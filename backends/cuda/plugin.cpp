#include <fmt/core.h>

#include "backends/common/background_worker.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/kernel.hpp"
#include "backends/cuda/routines/routines.hpp"

namespace trine::cuda {
namespace {

using plugin::guarded;

struct Queue : Device {
  using Device::Device;
  mutable Routines routines{*this};
};

/// Runs `action(device)` with the device's context current.
template <class Action>
trine_status on_device(trine_queue* queue, const Action& action) noexcept {
  return guarded([&] {
    const Queue& device = *reinterpret_cast<const Queue*>(queue);
    const CurrentContext current(device.context());
    return action(device);
  });
}

/// A forked child has none of its parent's GPU work or memory, so it has nothing to wait for or give back.
template <class Action>
trine_status unless_inherited(trine_queue* queue, const Action& action) noexcept {
  return inherited_cuda() ? TRINE_OK : on_device(queue, action);
}

std::string describe_tiers() {
  try {
    return jit_mode() == JitMode::never ? "no compiler: TRINE_JIT is never" : Compiler::instance().version();
  } catch (const std::runtime_error& reason) {
    return fmt::format("no compiler: {}", reason.what());
  }
}

void add_devices(trine_backend& table) {
  table.numbers_devices = 1;
  table.memory = TRINE_MEMORY_CUDA;
  table.native_stream = [](trine_queue* queue) -> void* {
    return reinterpret_cast<const Queue*>(queue)->stream();
  };
  table.count_devices = [](std::int32_t* count) {
    return guarded([&] { check(driver().cuDeviceGetCount(count), "counting devices"); });
  };
  table.open = [](std::int32_t number, trine_queue** queue) {
    return guarded([&] { *queue = reinterpret_cast<trine_queue*>(new Queue(number)); });
  };
  table.describe = [](trine_queue* queue, trine_device_info* info) {
    return on_device(queue, [&](const Queue& device) {
      plugin::set_description(
          *info, fmt::format("{}, sm_{}, {}", device.name(), device.architecture(), describe_tiers()));
      info->total_bytes = device.total_bytes();
      info->reserved_bytes = device.reserved_bytes() + device.routines.bytes_held();
    });
  };
  table.synchronize = [](trine_queue* queue) {
    return unless_inherited(queue, [](const Device& device) { device.synchronize(); });
  };
}

void add_memory(trine_backend& table) {
  table.allocate = [](trine_queue* queue, std::size_t bytes, void** address) {
    return on_device(queue, [&](const Device& device) { *address = device.allocate(bytes); });
  };
  table.deallocate = [](trine_queue* queue, void* address, std::size_t /*bytes*/) {
    unless_inherited(queue, [&](const Device& device) { device.deallocate(address); });
  };
  table.upload = [](trine_queue* queue, void* address, const void* host, std::size_t bytes) {
    return on_device(queue, [&](const Device& device) {
      device.start_upload(address, host, bytes);
      device.synchronize();
    });
  };
  table.download = [](trine_queue* queue, void* host, const void* address, std::size_t bytes) {
    return on_device(queue, [&](const Device& device) { device.download(host, address, bytes); });
  };
  table.trim = [](trine_queue* queue) {
    return unless_inherited(queue, [](const Queue& device) {
      device.routines.trim();
      device.trim();
    });
  };
}

void add_kernels(trine_backend& table) {
  table.prepare = [](trine_queue* queue, const trine_program* program, trine_prepared** prepared) {
    return on_device(queue, [&](const Device& device) {
      *prepared = reinterpret_cast<trine_prepared*>(new Kernel(device, *program));
    });
  };
  table.release = [](trine_queue* queue, trine_prepared* prepared) {
    unless_inherited(queue, [&](const Device& /*device*/) { delete reinterpret_cast<Kernel*>(prepared); });
  };
  table.launch = [](trine_queue* queue, trine_prepared* prepared, const trine_arguments* arguments) {
    return on_device(
        queue, [&](const Device& /*device*/) { reinterpret_cast<Kernel*>(prepared)->launch(*arguments); });
  };
  table.run_routine = [](trine_queue* queue, const trine_routine_call* call) {
    return on_device(queue, [&](const Queue& device) { return device.routines.run(*call); });
  };
  table.finish_compiling = [](trine_queue* /*queue*/) {
    return guarded([] { plugin::BackgroundWorker::instance().wait_until_idle(); });
  };
}

}  // namespace
}  // namespace trine::cuda

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = trine::plugin::new_table(host);
  trine::cuda::add_devices(table);
  trine::cuda::add_memory(table);
  trine::cuda::add_kernels(table);
  table.before_exit = trine::plugin::BackgroundWorker::stop;
  table.after_fork_in_child = [] {
    trine::cuda::note_fork();
    trine::plugin::BackgroundWorker::after_fork_in_child();
  };
  return &table;
}
