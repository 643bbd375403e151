// All the use of CUB, whose templates are slow to compile.
#include <cub/device/device_radix_sort.cuh>

#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

template <class Key>
void sort_rows(const Device& device, const Key* keys, Key* sorted, const std::int64_t* unsorted_positions,
               std::int64_t* positions, const trine_sort_sizes& sizes) {
  std::size_t bytes = 0;
  const auto sort_row = [&](void* workspace, std::int64_t start) {
    check_runtime(positions == nullptr
                      ? cub::DeviceRadixSort::SortKeys(workspace, bytes, keys + start, sorted + start,
                                                       sizes.length, 0, sizes.key_bits, device.stream())
                      : cub::DeviceRadixSort::SortPairs(workspace, bytes, keys + start, sorted + start,
                                                        unsorted_positions, positions + start, sizes.length,
                                                        0, sizes.key_bits, device.stream()));
  };
  sort_row(nullptr, 0);
  const DeviceBlock workspace = device.workspace(bytes);
  for (std::int64_t row = 0; row < sizes.rows; ++row) sort_row(workspace.get(), row * sizes.length);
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
