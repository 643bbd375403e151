// All the use of CUB, whose templates are slow to compile.
#include <deque>
#include <memory>

#include <cub/device/device_radix_sort.cuh>

#include "backends/cuda/events.hpp"
#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

/// Runs beside a queue: after all that the queue has been given, and before what it is given later.
class SideStream {
 public:
  explicit SideStream(const Device& queue) : queue_(queue) {
    cudaStream_t stream = nullptr;
    check_runtime(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);
    Event(queue.stream()).hold_back(stream);
  }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() {
    try {
      Event(get()).hold_back(queue_.stream());
    } catch (const std::exception&) {
      cudaStreamSynchronize(get());
    }
  }

  cudaStream_t get() const { return stream_.get(); }

 private:
  const Device& queue_;
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_{nullptr, cudaStreamDestroy};
};

template <class Key>
void sort_rows(const Device& device, const Key* keys, Key* sorted, const std::int64_t* unsorted_positions,
               std::int64_t* positions, const trine_sort_sizes& sizes) {
  std::size_t bytes = 0;
  const auto sort_row = [&](void* workspace, std::int64_t start, cudaStream_t stream) {
    check_runtime(positions == nullptr
                      ? cub::DeviceRadixSort::SortKeys(workspace, bytes, keys + start, sorted + start,
                                                       sizes.length, 0, sizes.key_bits, stream)
                      : cub::DeviceRadixSort::SortPairs(workspace, bytes, keys + start, sorted + start,
                                                        unsorted_positions, positions + start, sizes.length,
                                                        0, sizes.key_bits, stream));
  };
  sort_row(nullptr, 0, device.stream());
  // A row of under a few million keys does not fill a GPU, so several are sorted side by side.
  const std::int64_t lanes = std::min<std::int64_t>(sizes.rows, sizes.length < 4'000'000 ? 3 : 1);
  const std::size_t pitch = (bytes + 255) / 256 * 256;
  const DeviceBlock workspace = device.workspace(lanes * pitch);
  std::deque<SideStream> sides;
  while (std::ssize(sides) < lanes - 1) sides.emplace_back(device);
  for (std::int64_t row = 0; row < sizes.rows; ++row) {
    const std::int64_t lane = row % lanes;
    sort_row(static_cast<char*>(workspace.get()) + lane * pitch, row * sizes.length,
             lane == 0 ? device.stream() : sides[lane - 1].get());
  }
}

}  // namespace

void radix_sort(const Device& device, const std::uint32_t* keys, std::uint32_t* sorted,
                const std::int64_t* unsorted_positions, std::int64_t* positions,
                const trine_sort_sizes& sizes) {
  sort_rows(device, keys, sorted, unsorted_positions, positions, sizes);
}

void radix_sort(const Device& device, const std::uint64_t* keys, std::uint64_t* sorted,
                const std::int64_t* unsorted_positions, std::int64_t* positions,
                const trine_sort_sizes& sizes) {
  sort_rows(device, keys, sorted, unsorted_positions, positions, sizes);
}

}  // namespace trine::cuda
