#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include "backends/common/background_worker.hpp"
#include "backends/common/dependencies.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cuda/batches.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/emitter.hpp"
#include "backends/cuda/host_mappings.hpp"
#include "backends/cuda/prepared.hpp"
#include "backends/cuda/queue.hpp"
#include "backends/cuda/raw_kernel.hpp"
#include "backends/cuda/row_kernels.hpp"
#include "backends/cuda/script.hpp"
#include "backends/cuda/toolkit.hpp"
#include "backends/cuda/transfers.hpp"

namespace trine::cuda {
namespace {

using plugin::guarded;

LazyQueue& queue_of(trine_queue* queue) { return *reinterpret_cast<LazyQueue*>(queue); }

/// Runs `action(device)` with the device's context current.
template <class Action>
trine_status on_device(trine_queue* queue, const Action& action) noexcept {
  return guarded([&] {
    const Queue& device = queue_of(queue).started();
    const CurrentContext current(device.context());
    return action(device);
  });
}

/// There is nothing to wait for or give back on a GPU that has not started, nor in a forked child, which has
/// none of its parent's GPU work or memory.
template <class Action>
trine_status if_in_use(trine_queue* queue, const Action& action) noexcept {
  return inherited_cuda() || queue_of(queue).if_started() == nullptr ? TRINE_OK : on_device(queue, action);
}

std::string describe_compiler() {
  return plugin::describe_compiler([] {
    const Compiler& compiler = Compiler::instance();
    return fmt::format("{}, {}", compiler.version(), compiler.path());
  });
}

std::vector<plugin::Dependency> dependencies() {
  const auto describe = [](const ToolkitLibrary& library) {
    return plugin::text_or_reason([&] { return library.describe(); }, "none: ");
  };
  return {{"compiler", describe_compiler()},
          {"BLAS", describe(cublas)},
          {"solver", describe(cusolver)},
          {"FFT", describe(cufft)}};
}

void add_devices(trine_backend& table) {
  table.numbers_devices = 1;
  table.memory = TRINE_MEMORY_CUDA;
  table.native_stream = [](trine_queue* queue) {
    void* stream = nullptr;
    guarded([&] { stream = queue_of(queue).started().stream(); });
    return stream;
  };
  table.count_devices = [](std::int32_t* count) {
    return guarded([&] {
      try {
        check(driver().cuDeviceGetCount(count), "counting devices");
        return TRINE_OK;
      } catch (const NoGpu& reason) {
        plugin::set_last_error(reason.what());
        return TRINE_UNSUPPORTED;
      }
    });
  };
  table.open = [](std::int32_t number, trine_queue** queue) {
    return guarded([&] {
      // This loads NVRTC, which would otherwise hold up some later launch.
      describe_compiler();
      *queue = reinterpret_cast<trine_queue*>(new LazyQueue(Gpu(number)));
    });
  };
  table.describe = [](trine_queue* queue, trine_device_info* info) {
    return guarded([&] {
      const Gpu& gpu = queue_of(queue).gpu();
      plugin::set_description(*info, fmt::format("{}, sm_{}", gpu.name(), gpu.architecture()));
      info->total_bytes = gpu.total_bytes();
      return if_in_use(queue, [&](const Queue& device) {
        info->reserved_bytes = device.reserved_bytes() + device.routines.bytes_held();
      });
    });
  };
  plugin::use_dependencies<dependencies>(table);
  table.synchronize = [](trine_queue* queue) {
    return if_in_use(queue, [](const Device& device) { device.synchronize(); });
  };
}

void add_memory(trine_backend& table) {
  table.allocate = [](trine_queue* queue, std::size_t bytes, void** address) {
    const Queue* own = queue_of(queue).if_started();
    *address = own == nullptr || inherited_cuda() ? nullptr : own->spare_blocks().take(bytes, own->stream());
    if (*address != nullptr) return TRINE_OK;
    return on_device(queue, [&](const Device& device) { *address = device.allocate(bytes); });
  };
  table.deallocate = [](trine_queue* queue, void* address, std::size_t bytes) {
    const Queue& own = *queue_of(queue).if_started();
    const SpareBlocks::Unwanted unwanted = own.spare_blocks().keep({address, bytes, own.stream()});
    if (!unwanted.empty()) if_in_use(queue, [&](const Device& device) { device.free_blocks(unwanted); });
  };
  table.upload = [](trine_queue* queue, void* address, const void* host, std::size_t bytes) {
    return on_device(queue, [&](const Queue& device) { device.transfers.upload(address, host, bytes); });
  };
  table.download = [](trine_queue* queue, void* host, const void* address, std::size_t bytes) {
    return on_device(queue, [&](const Queue& device) { device.transfers.download(host, address, bytes); });
  };
  table.allocate_pinned = [](trine_queue* queue, std::size_t bytes, void** host) {
    return on_device(queue, [&](const Device& /*device*/) { *host = allocate_pinned(bytes); });
  };
  table.deallocate_pinned = [](trine_queue* queue, void* host) {
    if_in_use(queue, [&](const Device& /*device*/) { deallocate_pinned(host); });
  };
  table.map_host = [](trine_queue* queue, void* host, std::size_t bytes, std::int32_t writable) {
    return on_device(queue, [&](const Device& /*device*/) { map_host(host, bytes, writable != 0); });
  };
  table.unmap_host = [](trine_queue* queue, void* host) {
    if_in_use(queue, [&](const Device& /*device*/) { unmap_host(host); });
  };
  table.trim = [](trine_queue* queue) {
    return if_in_use(queue, [](const Queue& device) {
      device.routines.trim();
      device.transfers.trim();
      device.launcher.trim();
      device.trim();
    });
  };
}

void add_kernels(trine_backend& table) {
  table.prepare = [](trine_queue* queue, const trine_program* program, trine_prepared** prepared) {
    return on_device(queue, [&](const Device& device) {
      *prepared = reinterpret_cast<trine_prepared*>(new Prepared(device, *program));
    });
  };
  table.release = [](trine_queue* queue, trine_prepared* prepared) {
    if_in_use(queue, [&](const Device& /*device*/) { delete &prepared_of(prepared); });
  };
  table.launch = [](trine_queue* queue, trine_prepared* prepared, const trine_arguments* arguments) {
    return on_device(queue, [&](const Device& device) {
      Kernel& kernel = prepared_of(prepared).kernel;
      kernel.launch(device, *arguments);
      kernel.note_launch(*arguments);
    });
  };
  table.launch_batch = [](trine_queue* queue, trine_command* commands, std::uint32_t count,
                          std::uint32_t* started) {
    return on_device(queue, [&](const Queue& device) { launch_batch(device, {commands, count}, *started); });
  };
  table.launch_rows = [](trine_queue* queue, const trine_stage* given, std::uint32_t count) {
    return on_device(queue, [&](const Device& device) {
      std::vector<Stage> stages;
      stages.reserve(count);
      for (const trine_stage& stage : std::span(given, count))
        stages.push_back({prepared_of(stage.prepared).kernel, stage.arguments});
      return prepared_of(given[count - 1].prepared).row_kernels.launch(device, stages) ? TRINE_OK
                                                                                       : TRINE_UNSUPPORTED;
    });
  };
  table.begin_range = [](const char* name) { nvtxRangePushA(name); };
  table.end_range = [] { nvtxRangePop(); };
  table.run_routine = [](trine_queue* queue, const trine_routine_call* call) {
    return on_device(queue, [&](const Queue& device) { return device.routines.run(*call); });
  };
  plugin::use_emitter<emit_source>(table);
  plugin::use_background_compiler(table);
}

Script& script_of(trine_script* script) { return *reinterpret_cast<Script*>(script); }

void add_scripts(trine_backend& table) {
  table.prepare_script = [](trine_queue* queue, const trine_script_command* commands, std::uint32_t count,
                            std::uint32_t parameter_count, trine_script** script, std::uint64_t* bytes) {
    return on_device(queue, [&](const Queue& device) {
      *script = reinterpret_cast<trine_script*>(new Script(device, {commands, count}, parameter_count));
      *bytes = script_of(*script).bytes();
    });
  };
  table.release_script = [](trine_queue* queue, trine_script* script) {
    if_in_use(queue, [&](const Device& /*device*/) { delete &script_of(script); });
  };
  table.run_script = [](trine_queue* queue, trine_script* script, const std::uint64_t* parameters) {
    return on_device(queue, [&](const Queue& device) { script_of(script).run(device, parameters); });
  };
}

void add_raw_kernels(trine_backend& table) {
  table.compile_raw = [](trine_queue* queue, const trine_raw_source* source, trine_raw_kernel** kernel) {
    return on_device(queue, [&](const Device& device) { *kernel = new RawKernel(device, *source); });
  };
  table.release_raw = [](trine_queue* queue, trine_raw_kernel* kernel) {
    if_in_use(queue, [&](const Device& /*device*/) { delete static_cast<RawKernel*>(kernel); });
  };
  table.launch_raw = [](trine_queue* queue, trine_raw_kernel* kernel, const trine_raw_launch* launch) {
    return on_device(queue,
                     [&](const Device& device) { static_cast<RawKernel*>(kernel)->launch(device, *launch); });
  };
}

const Event& event_of(trine_event* event) { return *reinterpret_cast<const Event*>(event); }

void add_ordering(trine_backend& table) {
  table.open_another = [](trine_queue* queue, trine_queue** another) {
    return on_device(queue, [&](const Device& device) {
      *another = reinterpret_cast<trine_queue*>(new LazyQueue(device, new Queue(device.another())));
    });
  };
  table.record = [](trine_queue* queue, trine_event** event) {
    return on_device(queue, [&](const Device& device) {
      *event = reinterpret_cast<trine_event*>(new Event(device.stream(), true));
    });
  };
  table.release_event = [](trine_queue* queue, trine_event* event) {
    if_in_use(queue, [&](const Device& /*device*/) { delete &event_of(event); });
  };
  table.wait_for_event = [](trine_queue* queue, trine_event* event) {
    return on_device(queue, [&](const Device& device) { event_of(event).hold_back(device.stream()); });
  };
  table.query_event = [](trine_queue* queue, trine_event* event, std::int32_t blocking,
                         std::int32_t* reached) {
    return on_device(queue, [&](const Device& /*device*/) {
      if (blocking != 0) event_of(event).wait();
      *reached = event_of(event).reached() ? 1 : 0;
    });
  };
  table.time_between = [](trine_queue* queue, trine_event* first, trine_event* second, double* seconds) {
    return on_device(
        queue, [&](const Device& /*device*/) { *seconds = event_of(first).seconds_until(event_of(second)); });
  };
  table.wait_for_native = [](trine_queue* queue, void* stream) {
    return guarded([&] {
      const Queue& device = queue_of(queue).started();
      wait_for_native(device.context(), device.stream(), static_cast<CUstream>(stream));
    });
  };
  table.find_device = [](const void* address, std::int32_t* number) {
    return guarded([&] {
      check(driver().cuPointerGetAttribute(number, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                           reinterpret_cast<CUdeviceptr>(address)),
            "looking up the address");
    });
  };
}

}  // namespace
}  // namespace trine::cuda

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = trine::plugin::new_table(host);
  trine::cuda::add_devices(table);
  trine::cuda::add_memory(table);
  trine::cuda::add_kernels(table);
  trine::cuda::add_scripts(table);
  trine::cuda::add_raw_kernels(table);
  trine::cuda::add_ordering(table);
  table.after_fork_in_child = [] {
    trine::cuda::note_fork();
    trine::plugin::BackgroundWorker::after_fork_in_child(true);
  };
  return &table;
}
