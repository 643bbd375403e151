#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>

#include "backends/cuda/allocator.hpp"
#include "backends/cuda/device/launch.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/gpu.hpp"
#include "backends/cuda/kernel_launch.hpp"
#include "backends/cuda/spare_blocks.hpp"

namespace trine::cuda {

class Device;
class SequenceKernels;

/// Frees a block of device memory in stream order.
struct Deallocate {
  const Device* device = nullptr;
  std::size_t bytes = 0;
  void operator()(void* address) const;
};
using DeviceBlock = std::unique_ptr<void, Deallocate>;

/// One queue of a GPU, which is used through its primary context with streams and a memory pool of our own.
/// It is never closed. Apart from the constructor and `spare_blocks`, its functions need the context to be
/// current.
class Device : public Gpu {
 public:
  explicit Device(const Gpu& gpu);
  /// Another queue of the same GPU.
  Device another() const;

  CUcontext context() const { return context_; }
  CUstream stream() const { return stream_; }
  std::size_t free_bytes() const;
  std::uint64_t reserved_bytes() const { return allocator_->reserved_bytes(); }

  /// From the pool, so the spare blocks are to be tried first.
  void* allocate(std::size_t bytes) const;
  /// Returns each block to the pool in the order of its stream.
  void free_blocks(std::span<const SpareBlocks::Block> blocks) const;
  void free_blocks(const SpareBlocks::Unwanted& unwanted) const;
  SpareBlocks& spare_blocks() const { return *spare_blocks_; }
  /// Null for no bytes.
  DeviceBlock workspace(std::size_t bytes) const;
  /// Tries again after trimming the pool. Libraries report a lack of memory in many ways, so any failure
  /// counts.
  template <class Action>
  void with_room(const Action& action) const {
    try {
      action();
    } catch (const std::exception&) {
      trim();
      action();
    }
  }

  void copy(void* destination, const void* source, std::size_t bytes) const;
  /// Copies the first `bytes` of each of the source's rows, and leaves no gaps.
  void pack_rows(void* destination, const void* source, std::size_t bytes, std::size_t source_pitch,
                 std::size_t rows) const;
  /// These two do not wait if the host memory is pinned.
  void start_upload(void* address, const void* host, std::size_t bytes) const;
  void start_download(void* host, const void* address, std::size_t bytes) const;
  void download(void* host, const void* address, std::size_t bytes) const;
  void synchronize() const;
  void trim() const;

  /// Points the geometry to scratch memory. A queue's launches run one after another, so all can share it.
  void lend_scratch(Geometry& geometry) const;
  using Extents = std::array<unsigned, 3>;
  void launch(const KernelLaunch& kernel) const;
  void launch(CUfunction kernel, Extents grid, Extents block, std::size_t shared_bytes,
              void** parameters) const;
  /// For the kernels that loop over whatever work their grid does not cover.
  void launch(CUfunction kernel, std::int64_t blocks, std::size_t shared_bytes, void** parameters) const;

  CUfunction general_interpreter() const { return general_interpreter_; }
  /// Quicker, but only for 32-bit indices, few accumulators that combine one by one, and slots in shared
  /// memory.
  CUfunction interpreter(Schedule schedule) const {
    return interpreters_.at(static_cast<std::size_t>(schedule));
  }
  SequenceKernels& sequence_kernels() const { return *sequence_kernels_; }
  /// The shared memory that the interpreter has for slots.
  std::size_t slot_room() const { return slot_room_; }

 private:
  void create_stream();
  void load_interpreter();

  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  CUfunction general_interpreter_ = nullptr;
  std::array<CUfunction, 4> interpreters_{};
  std::size_t slot_room_ = 0;
  std::shared_ptr<SequenceKernels> sequence_kernels_;
  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<SpareBlocks> spare_blocks_;
  void* partials_ = nullptr;
  void* tickets_ = nullptr;
};

}  // namespace trine::cuda
