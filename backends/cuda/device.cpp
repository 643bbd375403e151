#include "backends/cuda/device.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "backends/common/plugin_support.hpp"
#include "backends/cuda/embedded.hpp"
#include "backends/cuda/schedule.hpp"
#include "backends/cuda/sequence.hpp"

namespace trine::cuda {

void Deallocate::operator()(void* address) const {
  plugin::guarded([&] {
    device->free_blocks(device->spare_blocks().keep({address, bytes, device->stream()}));
  });
}

Device::Device(const Gpu& gpu) : Gpu(gpu), spare_blocks_(std::make_shared<SpareBlocks>(total_bytes())) {
  check(driver().cuDevicePrimaryCtxRetain(&context_, handle()), "opening the device's primary context");
  try {
    const CurrentContext current(context_);
    load_interpreter();
    sequence_kernels_ = std::make_shared<SequenceKernels>(context_);
    allocator_ = std::make_shared<Allocator>(gpu);
    create_stream();
  } catch (const std::exception&) {
    // The context would keep its memory on a GPU that this process does not use.
    driver().cuDevicePrimaryCtxRelease(handle());
    throw;
  }
}

Device Device::another() const {
  Device queue = *this;
  queue.create_stream();
  return queue;
}

void Device::create_stream() {
  check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "creating a stream");
  constexpr std::size_t ticket_bytes = most_split_blocks * sizeof(unsigned);
  partials_ = allocate(most_partials * most_accumulators * sizeof(u64));
  tickets_ = allocate(ticket_bytes);
  check(driver().cuMemsetD8Async(to_driver(tickets_), 0, ticket_bytes, stream_), "clearing memory");
}

void Device::load_interpreter() {
  CUmodule module = nullptr;
  const std::string action = "loading kernels for sm_" + std::to_string(architecture()) +
                             " (see the build option gpu_architectures)";
  check(driver().cuModuleLoadData(&module, interpreter_image()), action.c_str());
  slot_room_ = SIZE_MAX;
  const auto load = [&](const char* name) {
    CUfunction kernel = nullptr;
    check(driver().cuModuleGetFunction(&kernel, module, name), action.c_str());
    int fixed_bytes = 0;
    check(driver().cuFuncGetAttribute(&fixed_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel),
          action.c_str());
    const int room = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - fixed_bytes;
    check(driver().cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, room),
          action.c_str());
    slot_room_ = std::min(slot_room_, static_cast<std::size_t>(room));
    return kernel;
  };
  general_interpreter_ = load("trine_interpret");
  CUfunction map = load("trine_interpret_map");
  interpreters_ = {map, map, load("trine_interpret_rows"), load("trine_interpret_columns")};
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it asks the current context
std::size_t Device::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "querying the device");
  return free;
}

void* Device::allocate(std::size_t bytes) const {
  if (bytes > SpareBlocks::most_medium_bytes) free_blocks(spare_blocks_->take_all_large());
  return allocator_->allocate(SpareBlocks::capacity_for(bytes), stream_);
}

void Device::free_blocks(const SpareBlocks::Unwanted& unwanted) const {
  if (unwanted.block.address != nullptr) free_blocks(std::span(&unwanted.block, 1));
  free_blocks(unwanted.others);
}

void Device::free_blocks(std::span<const SpareBlocks::Block> blocks) const {
  for (auto [address, bytes, stream] : blocks)
    allocator_->deallocate(address, SpareBlocks::capacity_for(bytes), stream);
}

DeviceBlock Device::workspace(std::size_t bytes) const {
  DeviceBlock block(spare_blocks_->take(bytes, stream_), {this, bytes});
  if (!block && bytes > 0) with_room([&] { block.reset(allocate(bytes)); });
  return block;
}

void Device::copy(void* destination, const void* source, std::size_t bytes) const {
  check(driver().cuMemcpyDtoDAsync(to_driver(destination), to_driver(source), bytes, stream_), "copying");
}

void Device::pack_rows(void* destination, const void* source, std::size_t bytes, std::size_t source_pitch,
                       std::size_t rows) const {
  CUDA_MEMCPY2D rectangle{};
  rectangle.srcMemoryType = rectangle.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  rectangle.srcDevice = to_driver(source);
  rectangle.srcPitch = source_pitch;
  rectangle.dstDevice = to_driver(destination);
  rectangle.dstPitch = rectangle.WidthInBytes = bytes;
  rectangle.Height = rows;
  check(driver().cuMemcpy2DAsync(&rectangle, stream_), "copying");
}

void Device::start_upload(void* address, const void* host, std::size_t bytes) const {
  check(driver().cuMemcpyHtoDAsync(to_driver(address), host, bytes, stream_), "copying to the device");
}

void Device::start_download(void* host, const void* address, std::size_t bytes) const {
  check(driver().cuMemcpyDtoHAsync(host, to_driver(address), bytes, stream_), "copying from the device");
}

void Device::download(void* host, const void* address, std::size_t bytes) const {
  start_download(host, address, bytes);
  synchronize();
}

void Device::synchronize() const { check(driver().cuStreamSynchronize(stream_), "waiting for the device"); }

void Device::trim() const {
  const SpareBlocks::List spare = spare_blocks_->take_all();
  free_blocks(spare);
  // A block counts as free only once its stream has passed its release.
  CUstream previous = nullptr;
  for (const SpareBlocks::Block& block : spare) {
    if (std::exchange(previous, block.stream) != block.stream)
      check(driver().cuStreamSynchronize(block.stream), "waiting for the device");
  }
  synchronize();
  allocator_->trim();
}

void Device::lend_scratch(Geometry& geometry) const {
  geometry.partials = static_cast<u64*>(partials_);
  geometry.tickets = static_cast<unsigned*>(tickets_);
}

void Device::launch(const KernelLaunch& kernel) const {
  void* parameter = const_cast<std::byte*>(kernel.parameter.data());
  launch(kernel.function, kernel.grid, kernel.block, kernel.shared_bytes, &parameter);
}

void Device::launch(CUfunction kernel, Extents grid, Extents block, std::size_t shared_bytes,
                    void** parameters) const {
  check(driver().cuLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                static_cast<unsigned>(shared_bytes), stream_, parameters, nullptr),
        "launching a kernel");
}

void Device::launch(CUfunction kernel, std::int64_t blocks, std::size_t shared_bytes,
                    void** parameters) const {
  launch(kernel, grid_of(blocks), {block_threads, 1, 1}, shared_bytes, parameters);
}

}  // namespace trine::cuda
